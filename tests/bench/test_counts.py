import sys

import pandas as pd
import pytest
import torch

from bench import counts
from bench.__main__ import main
from bench.counts import methods, tasks
from examples import pendulum_video


def test_no_test_task_shares_a_seed_with_tuning():
    for suite in tasks.SUITES.values():
        assert not {task.seed for task in suite(True)} & {task.seed for task in suite(False)}


@pytest.mark.parametrize("dimension", [2, 4])
def test_a_lift_keeps_its_dimension(dimension):
    task = tasks.Task("", lambda seed: tasks.lifted(dimension, seed), dimension, 0, 0, 0)
    assert methods.levina_bickel(task, 0)[10] == dimension


def test_noise_gets_no_low_count():
    noise = torch.randn(3000, 64, generator=torch.Generator().manual_seed(0))
    task = tasks.Task("", lambda seed: noise, 64, 32, 600, 0)
    assert methods.bottleneck(task, 0)[0] > 12
    assert methods.levina_bickel(task, 0)[10] >= 20


def test_the_summary_counts_misses_beside_a_constant():
    runs = pd.DataFrame({"task": [*"abcd"], "truth": [2, 4, 12, 16], "count": [2, 5, 9, 24]})
    runs = runs.assign(method="one", batch=16, miss=(runs["count"] - runs.truth).abs())
    one, constant = counts.summaries(runs)[1].to_dict("records")
    assert (one["exact"], one["within one"]) == ("33%", "67%")
    assert (constant["method"], constant["mean miss"]) == ("always 4", pytest.approx(10 / 3))


@pytest.mark.parametrize("tune", [[], ["--tune"]])
def test_every_method_runs(monkeypatch, capsys, tune):
    monkeypatch.setattr(pendulum_video, "CLIPS", 10)
    video = tasks.systems(False)[-1]._replace(steps=2)
    monkeypatch.setitem(tasks.SUITES, "systems", lambda tuning: [video])
    main(["counts", "--suite=systems", "--jobs=1", *tune])
    printed = capsys.readouterr().out
    assert all(name in printed for name in methods.METHODS)


def test_the_video_example_runs(monkeypatch, capsys):
    monkeypatch.setattr(pendulum_video, "CLIPS", 10)
    monkeypatch.setattr(sys, "argv", ["pendulum_video.py", "--steps=2"])
    pendulum_video.main()
    assert "active units: 24; the pendulum has 4 state" in capsys.readouterr().out
