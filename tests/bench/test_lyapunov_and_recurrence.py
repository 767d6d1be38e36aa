import numpy as np
import pytest

from bench import chaos, lyapunov
from bench.__main__ import main


def cells(printed):
    lines = [line.strip("|").split("|") for line in printed.strip().splitlines()]
    names, _, *rows = ([cell.strip() for cell in line] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows]


def test_known_exponents_are_scored(monkeypatch, capsys):
    monkeypatch.setattr(lyapunov, "SAMPLES", 600)
    monkeypatch.setattr(lyapunov, "KNOWN", {"Hénon": lyapunov.KNOWN["Hénon"]})
    main(["lyapunov", "known"])
    clean, _ = cells(capsys.readouterr().out)
    assert float(clean["median estimate"]) == pytest.approx(0.419, rel=0.1)


def test_recurrence_is_timed_and_agrees_with_its_peer(capsys, peer):
    peer("accrqa")
    main(["recurrence", "--sizes", "500", "--budget", "0"])
    rows = cells(capsys.readouterr().out)
    assert [row["given"] for row in rows] == ["radius", "rate"] * 2
    for row in rows[::2]:
        assert float(row["DET"]) == pytest.approx(float(row["AccRQA's DET"]), abs=0.003)


def test_the_twin_orbit_gives_lorenzs_exponent():
    pytest.importorskip("dysts")
    pytest.importorskip("numba")
    from bench import flows

    lorenz = flows.flow("Lorenz")
    x, y, _ = lorenz.states.T
    dt = np.polyfit(10 * (y - x), np.gradient(x), 1)[0]  # from dx/dt = 10 (y - x)
    assert lorenz.exponent / dt == pytest.approx(0.9056, rel=0.06)
    assert len(set(flows.NAMES)) == 84


def test_chaos_is_counted_among_maps_and_impostors(monkeypatch, capsys):
    henon = chaos.MAPS["tuning"]["Hénon"]
    monkeypatch.setitem(chaos.MAPS, "tuning", {"Hénon": henon})
    monkeypatch.setitem(chaos.IMPOSTORS, "tuning", {"Hénon": henon.observed})
    monkeypatch.setattr(chaos, "LONG", [500])
    assert chaos.exponent(henon) == pytest.approx(0.419, abs=0.01)
    main(["chaos", "--runs=1"])
    (impostor,), maps, short = map(cells, capsys.readouterr().out.strip().split("\n\n"))
    assert (impostor["chaos"], maps[0]["chaos"], short[0]["chaos"]) == ("1", "100%", "0%")
