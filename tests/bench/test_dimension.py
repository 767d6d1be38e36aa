import numpy as np
import pandas as pd
import pytest

import fnnfast
from bench import ladder
from bench.__main__ import main
from bench.dimension import tables
from bench.dimension.methods import levina_bickel
from bench.orbits import Orbit, follow
from bench.shape import ShortETD, shape

QUICK = ["--steps=5", "--jobs=1"]


@pytest.mark.parametrize(
    ("suite", "system", "runs"),
    [("systems", "torus(2, 0)", 1), ("maps", "Hénon", 1), ("ablations", "Chen", 8)],
)
def test_each_suite_runs(suite, system, runs, tmp_path, capsys):
    if suite == "ablations":
        pytest.importorskip("dysts")
    options = [f"--suite={suite}", f"--system={system}", f"--out={tmp_path}", "--noise=0.05"]
    main(["dimension", *options, *QUICK])
    results = pd.read_csv(tmp_path / f"{suite}.csv")
    assert len(results) == runs
    assert (results.intrinsic - results.dimension).abs().max() < 0.5
    assert capsys.readouterr().out.count("|") > 10


def test_noise_is_given_no_dimension(tmp_path):
    main(["dimension", "--suite=noise", f"--out={tmp_path}", "--system=random walk", *QUICK])
    assert pd.read_csv(tmp_path / "noise.csv")["count"].tolist() == [0] * 3


def test_no_count_is_a_miss_and_is_never_too_small():
    same = {"model": "FNNEmbedding", "dimension": 2.1, "low": 3, "high": 4, "noise": 0}
    runs = pd.DataFrame({"count": [0, 2, 3, 4, 5], "kennel": 0, "levina_bickel": 2.2} | same)
    rows = {row["method"]: row for row in tables.count_rows(runs)}
    assert [rows["FNNEmbedding"][name] for name in ("2 to 3", "too small")] == ["40%", "25%"]
    assert (rows["always 3"]["2 to 3"], rows["Kennel's test at 10%"]["2 to 3"]) == ("100%", "0%")


def test_the_spectrum_gives_henons_dimension():
    def henon(rows):
        return np.c_[1 - 1.4 * rows[:, 0] ** 2 + rows[:, 1], 0.3 * rows[:, 0]]

    orbit = follow(henon, np.zeros(2), 2)
    assert orbit.spectrum == pytest.approx([0.419, np.log(0.3) - 0.419], abs=0.01)
    assert orbit.kaplan_yorke == pytest.approx(1.258, abs=0.01)
    assert Orbit(orbit.states, np.array([-1e-5, -1])).kaplan_yorke == 1


def test_the_halves_share_no_system():
    assert not ladder.HALVES["tuning"].keys() & ladder.HALVES["untouched"].keys()


def test_the_peers_and_the_shape_know_lorenz_from_noise():
    x = fnnfast.datasets.lorenz(4000).observed
    z = ShortETD(3).fit_transform(x)
    assert levina_bickel(x) == pytest.approx(2.06, abs=0.2)
    assert shape(x, z, 23) > 0.95
    assert abs(shape(x, np.random.default_rng(0).normal(size=z.shape), 23)) < 0.05


def test_recordings_are_scored_and_drawn(tmp_path, capsys):
    np.savetxt(tmp_path / "geyser_train_test.csv.gz", fnnfast.datasets.van_der_pol(1500).observed)
    main(["recordings", f"--data={tmp_path}", f"--out={tmp_path}", *QUICK])
    assert "with wander" in capsys.readouterr().out
    assert (tmp_path / "tuning.png").stat().st_size > 10_000
