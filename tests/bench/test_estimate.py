import pytest

from bench.estimate import measure


def test_both_tools_answer_both_questions():
    pytest.importorskip("neurokit2")
    rows = {row["estimate"]: row["answers (fnnfast / NeuroKit2)"] for row in measure(600, budget=0)}
    assert set(rows) == {"delay", "dimension"}
    ours, theirs = map(int, rows["delay"].split(" / "))
    assert abs(ours - theirs) <= 2
