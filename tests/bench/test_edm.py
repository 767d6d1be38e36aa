import numpy as np
import pytest

from bench import edm
from bench.__main__ import main


def test_the_speed_cases_give_kedms_results(peer):
    peer("kedm")
    table = edm.make_table("maps", 1000, 3)
    ours, theirs = edm.ours(table), edm.kedm(table)
    for job, call in ours.items():
        np.testing.assert_allclose(call(), theirs[job](), atol=1e-4)


def test_the_accuracy_tables_print(capsys):
    pytest.importorskip("statsmodels")
    main(["forecast", "--parts", "short", "--runs", "1"])
    main(["causes", "--linked", "0", "--unlinked", "1", "--lagged", "1", "--tables", "0"])
    printed = capsys.readouterr().out
    assert "Ricker, noisy" in printed
    assert "false alarms" in printed
    assert "with its lag" in printed
