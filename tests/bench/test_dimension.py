import numpy as np
import pandas as pd
import pytest

import fnnfast
from bench.__main__ import main
from bench.dimension import _summary
from bench.recordings import hole, roughness

QUICK = ["--steps=5", "--jobs=1"]


@pytest.mark.parametrize(
    ("suite", "runs"), [("baselines", 3), ("ablations", 6), ("forms", 3), ("flows", 1)]
)
def test_each_suite_runs(suite, runs, tmp_path, capsys):
    if suite == "flows":
        pytest.importorskip("dysts")
    system = "--system=Chen" if suite == "flows" else "--system=Lorenz"
    main(["dimension", f"--suite={suite}", f"--out={tmp_path}", "--noise=0.05", system, *QUICK])
    results = pd.read_csv(tmp_path / f"{suite}.csv")
    assert len(results) == runs
    assert results.skill.between(0.3, 1).all()
    assert "within one" in capsys.readouterr().out


def test_noise_is_given_no_dimension(tmp_path):
    main(["dimension", "--suite=noise", f"--out={tmp_path}", "--system=random walk", *QUICK])
    assert pd.read_csv(tmp_path / "noise.csv").found.tolist() == [False] * 3


def test_the_shares_count_runs_by_their_distance_from_the_range():
    runs = pd.DataFrame({"count": [1, 2, 3, 4, 5], "low": 3, "high": 4, "skill": 0.5})
    shares = {"in range": "40%", "within one": "80%", "two for more": 2}
    assert _summary(runs) == {"runs": 5, **shares, "skill": "0.500"}


@pytest.mark.parametrize(
    ("options", "picture"), [([], "recordings.png"), (["--ablations"], "ablations.png")]
)
def test_recordings_are_scored_and_drawn(options, picture, tmp_path, capsys):
    cycle = fnnfast.datasets.van_der_pol(1500).observed
    np.savetxt(tmp_path / "geyser_train_test.csv.gz", cycle)
    main(["recordings", f"--data={tmp_path}", f"--out={tmp_path}", *options, *QUICK])
    assert "FNNEmbedding, with wander" in capsys.readouterr().out
    assert (tmp_path / picture).stat().st_size > 10_000


def test_a_circle_is_smooth_and_hollow_and_noise_is_neither():
    phase = 2 * np.pi * np.arange(4000) / 400
    circle = np.c_[np.cos(phase), np.sin(phase)]
    noise = np.random.default_rng(0).normal(size=circle.shape)
    assert (roughness(circle, 400), hole(circle)) == pytest.approx((0.0628, 1), rel=0.01)
    assert (roughness(noise, 400), hole(noise)) == pytest.approx((3**0.5, 0.39), rel=0.1)
