from collections import Counter

from bench.__main__ import main
from bench.bottleneck import cost, runs, summarize


def test_a_sample_is_balanced_and_extends_a_smaller_one():
    sample = runs.sample_settings(39, 0)
    assert sample[:13] == runs.sample_settings(13, 0) != runs.sample_settings(13, 1)
    assert set(Counter(setting.system.name for setting in sample).values()) == {3}
    assert set(Counter(setting.encoder for setting in sample).values()) == {13}


def test_each_target_can_be_missed():
    sample = runs.sample_settings(1, 0) * 4
    most = sample[0].system.accepted[1]
    outcomes = [(most, 0.01, 0.01), (most + 2, 0.01, 0.01), (most, 0.1, 0.1), (most, 0.01, 0.02)]
    shares = list(summarize(sample, outcomes).values())
    assert shares[:6] == [4, "75%", "75%", "75%", "75%", "25%"]


def test_the_commands_run(monkeypatch, capsys):
    monkeypatch.setattr(runs, "POINTS", 1500)
    monkeypatch.setattr(cost, "TRAINING_STEPS", 2)
    main(["bottleneck", "--runs=3", "--steps=2", "--batch=64"])
    assert "silencing adds under 10%" in capsys.readouterr().out
    main(["bottleneck", "--cost", "--units=16", "--budget=0"])
    assert "ratio" in capsys.readouterr().out
