from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from bench import paper
from bench.__main__ import main
from bench.controls import FixedWeights
from bench.paper import classification, models
from bench.paper.attractors import attractor_task, mean_quality
from bench.paper.fits import Setup

pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded", "ignore:the windows have rank")


@pytest.fixture
def run_paper(tmp_path, monkeypatch):
    monkeypatch.delenv("FNNFAST_DATA", raising=False)
    monkeypatch.setattr(models, "QUICK_STEPS", 3)
    monkeypatch.setattr(Setup, "rows", 170)
    return lambda *options: main(["paper", "--quick", "--jobs=1", f"--out={tmp_path}", *options])


def test_simulated_experiments_write_their_tables_and_figures(run_paper, tmp_path, capsys):
    run_paper()
    assert "Skipped recordings" in capsys.readouterr().out
    assert {path.stem for path in tmp_path.glob("*.md")} == set(paper.EXPERIMENTS) - {"recordings"}
    figures = {"attractors", *(f"figure-s{number}" for number in range(3, 9))}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures
    assert "nan" not in "".join(path.read_text("utf-8") for path in tmp_path.glob("*.md"))


def test_recordings_are_read_from_the_data_folder(run_paper, tmp_path, data_dir):
    run_paper("--only=recordings", f"--data={data_dir}")
    assert (tmp_path / "recordings.md").read_text("utf-8").count("| geyser") == 3


def test_a_second_run_redoes_only_the_missing_fit(run_paper, tmp_path):
    run_paper("--only=widths")
    table = (tmp_path / "widths.md").read_bytes()
    lost, *kept = (tmp_path / "fits").iterdir()
    inodes = [path.stat().st_ino for path in kept]
    lost.unlink()
    run_paper("--only=widths")
    assert [path.stat().st_ino for path in kept] == inodes
    assert (tmp_path / "widths.md").read_bytes() == table


def test_only_equal_fits_share_a_file(tmp_path):
    setup = Setup(tmp_path)

    def files(model, system="torus", **options):
        fits = models.replicates(setup, attractor_task(system, setup), model, **options)
        return {fit.path(setup) for fit in fits}

    assert files("LSTM") == files("LSTM-FNN", strength=0) == files("LSTM-L1", strength=0)
    assert files("MLP-FNN") < files("MLP-FNN", count=20)
    distinct = [files(model) for model in ("MLP", "LSTM", "MLP-FNN", "MLP-L1", "MLP-fixed", "tanh")]
    distinct += [files("MLP-FNN", strength=0.3), files("MLP", n_latent=20), files("MLP", "Rossler")]
    assert len(set().union(*distinct)) == 3 * len(distinct)


def test_classification_reads_both_layouts_and_separates_frequencies(tmp_path):
    labels = np.array([1, 2, 1, 2])
    x = np.sin(np.outer(labels, np.linspace(0, 20, 80)) + 0.2 * np.arange(4)[:, None])
    np.savetxt(tmp_path / "Tones_TRAIN.tsv", np.c_[labels, x][:2], delimiter="\t")
    np.savetxt(tmp_path / "Tones_TEST.tsv", np.c_[labels, x][2:], delimiter="\t")
    np.savez(
        tmp_path / "Swapped", X_train=x[..., None], y_train=labels, X_test=x, y_test=3 - labels
    )
    sets = classification.read_sets(tmp_path)
    found = {name: classification.classify(None, *a, *b)["accuracy"] for name, a, b in sets}
    assert found == {"Tones": 1, "Swapped": 0}


def test_the_papers_table_gives_its_known_mean_quality():
    table = pd.read_csv(Path(paper.__file__).with_name("table_s3.csv"), comment="#")
    means = table.groupby("score")[["MLP-FNN", "LSTM-FNN"]].mean()
    assert list(mean_quality(means.loc)) == pytest.approx([0.44, 0.45], abs=0.005)


def test_fixed_weights_spare_two_units_and_a_dead_one():
    z = torch.tensor([[9.0, 9, 3, 0], [9, 9, -3, 0]], requires_grad=True)
    loss = FixedWeights(0.5)(z)
    loss.backward()
    assert loss.item() == pytest.approx(1.5)
    torch.testing.assert_close(z.grad, torch.tensor([[0, 0, 0.25, 0], [0, 0, -0.25, 0]]))


def test_the_score_benchmark_prints_every_row(capsys):
    main(["scores", "--rows", "200", "--budget", "0", "--steps", "3"])
    printed = capsys.readouterr().out
    assert printed.count("_score ") == 7
    assert "full distance matrix" in printed
