import pytest

import fnnfast
from bench.estimate import measure


def test_both_tools_answer_both_questions():
    pytest.importorskip("neurokit2")
    rows = {row["estimate"]: row["answers (fnnfast / NeuroKit2)"] for row in measure(600, budget=0)}
    assert set(rows) == {"delay", "dimension"}
    x = fnnfast.datasets.lorenz(600).observed
    assert rows["delay"].startswith(f"{fnnfast.estimate_delay(x).delay} / ")
    assert rows["dimension"].startswith(f"{fnnfast.estimate_dimension(x).dimension} / ")
