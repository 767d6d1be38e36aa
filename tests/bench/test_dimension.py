import pandas as pd
import pytest

from bench.__main__ import main
from bench.dimension import _summary


@pytest.mark.parametrize(("suite", "runs"), [("baselines", 6), ("ablations", 6), ("forms", 3)])
def test_each_suite_runs(suite, runs, tmp_path, capsys):
    options = ["--seeds=1", "--noise=0.05", "--system=Lorenz", "--steps=5", "--jobs=1"]
    main(["dimension", f"--suite={suite}", f"--out={tmp_path}", *options])
    results = pd.read_csv(tmp_path / f"{suite}.csv")
    assert len(results) == runs
    assert results.skill.between(0.3, 1).all()
    assert "within one" in capsys.readouterr().out


def test_the_shares_count_runs_by_their_distance_from_the_range():
    runs = pd.DataFrame({"count": [1, 2, 3, 4, 5], "low": 3, "high": 4, "skill": 0.5})
    assert _summary(runs) == {"runs": 5, "in range": "40%", "within one": "80%", "skill": "0.500"}
