"""Score `LatentFlow`: its forecasts, its spectrum and its denoising, each beside a peer.

Tune on the tuning half only; `--half untouched` gives the manual's figures.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from bench.chaos.impostors import IMPOSTORS
from bench.flows import HALVES, flow
from bench.motion import peers
from bench.noise.signals import NOISES, with_noise
from bench.timing import peak_memory, print_table
from fnnfast import LatentFlow, Recording, datasets
from fnnfast._arrays import Floats
from fnnfast.dynamics import lyapunov
from fnnfast.flows.spectrum import listed

Row = dict[str, Any]

PARTS = ("flows", "lorenz", "noise", "recordings", "cost")
LEVELS = (0.0, 0.05)
KNOWN, STARTS = 10_000, 40
LYAPUNOV_TIMES, MOST_AHEAD = 15, 4000
USUAL_DIMENSION = 2.1
RECORDINGS = {"laser": "santafe_laser.npy", "electrochemical": "electrochemical.csv.gz"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--half", choices=list(HALVES), default="tuning")
    parser.add_argument("--data", type=Path, help="the folder of recordings")
    parser.add_argument("--each", action="store_true", help="list every flow")
    parser.add_argument("-j", "--jobs", type=int, default=-1)


def run(options: argparse.Namespace) -> None:
    tables = dict(zip(PARTS, (_flows, _lorenz, _noise, _recordings, _cost), strict=True))
    for part in options.parts:
        if part != "recordings" or options.data:
            print_table(list(tables[part](options)))


def _each(score: Callable[..., Row], cases: Iterable[tuple], jobs: int) -> list[Row]:
    def quietly(*case: Any) -> Row:
        with warnings.catch_warnings(action="ignore"):
            return score(*case)

    return Parallel(jobs)(delayed(quietly)(*case) for case in cases)


def valid_times(model: LatentFlow, x: Floats, clean: Floats, known: int, ahead: int) -> Row:
    """In samples, from starts past those known. The series has a variance of 1."""
    starts = np.linspace(known, len(x) - ahead, STARTS).astype(int)
    truth = clean[starts + np.arange(ahead)[:, None]]
    forecasts: dict[str, Any] = {
        "flow": np.transpose([model.predict(x[:start], ahead) for start in starts]),
        "parroting": np.transpose([peers.parrot(x[:known], x[:start], ahead) for start in starts]),
        "echo state": peers.echo_state(x, known, starts),
        "constant": np.zeros_like(truth),
    }
    return {name: peers.valid_steps(paths, truth) for name, paths in forecasts.items()}


def _score_flow(name: str, level: float) -> Row:
    system = flow(name)
    clean, x = (
        (system.observed(noise) - system.observed().mean()) / system.observed().std()
        for noise in (0, level)
    )
    model = LatentFlow().fit(x[:KNOWN])
    ahead = min(int(LYAPUNOV_TIMES / system.exponent), MOST_AHEAD)
    times = valid_times(model, x, clean, KNOWN, ahead)
    row = {"name": name, "level": level} | {k: v * system.exponent for k, v in times.items()}
    row |= {"dimension": system.dimension, "found": model.kaplan_yorke_}
    if model.spectrum_ is not None:
        row["largest"] = abs(model.spectrum_[0] / system.exponent - 1)
    x, clean = x[KNOWN:], clean[KNOWN:]
    row["left"] = peers.rms(model.denoise(x) - clean)
    return row | {"raw": peers.rms(x - clean), "filter": level and peers.savitzky_golay(x, clean)}


def _flows(options: argparse.Namespace) -> Iterator[Row]:
    for level in LEVELS:
        rows = _each(_score_flow, ((name, level) for name in HALVES[options.half]), options.jobs)
        if options.each:
            print_table(rows)
        faithful = [row for row in rows if row["found"] is not None]
        truth, found = np.array([(row["dimension"], row["found"]) for row in faithful]).T
        misses = np.abs([found - truth, USUAL_DIMENSION - truth])
        names = "flow", "parroting", "echo state", "constant"
        summary = {"noise": f"{level:.0%}"} | {n: np.mean([r[n] for r in rows]) for n in names}
        summary["ahead of both"] = sum(r["flow"] > max(r[n] for n in names[1:]) for r in rows)
        summary["faithful"] = f"{len(faithful)} of {len(rows)}"
        summary["dimension error (constant)"] = "{:.3f} ({:.3f})".format(*np.median(misses, 1))
        summary["over 0.5 (constant)"] = "{} ({})".format(*(misses > 0.5).sum(axis=1))
        summary["error of the largest"] = f"{np.median([r['largest'] for r in faithful]):.0%}"
        summary["worse than raw"] = sum(row["left"] > row["raw"] + 1e-12 for row in rows)
        if level:
            shares = np.array([row["left"] / row["filter"] for row in faithful])
            summary["denoised over filtered"] = (
                f"{np.median(shares):.2f}, at most {shares.max():.2f}"
            )
            summary["over 2/3"] = int((shares > 2 / 3).sum())
        yield summary


def _score_lorenz(level: float, seed: int) -> Row:
    x = datasets.lorenz(KNOWN, dt=0.02, beta=8 / 3, seed=seed).observed
    model = LatentFlow().fit(Recording(with_noise(x, level, np.random.default_rng(seed)), dt=0.02))
    return {"noise": f"{level:.0%}", "seed": seed, "Lorenz (0.91, 0, -14.6)": model}


def _lorenz(options: argparse.Namespace) -> list[Row]:
    return _each(_score_lorenz, ((level, s) for level in LEVELS for s in (1, 2, 3)), options.jobs)


def _score_noise(name: str, x: Floats) -> Row:
    try:
        model = LatentFlow().fit(x)
    except ValueError:
        return {"noise": name, "outcome": "refused as too short"}
    return {"noise": name, "outcome": model.reason_.partition(":")[0] or "FAITHFUL"}


def _noise(options: argparse.Namespace) -> list[Row]:
    sources = enumerate((NOISES | IMPOSTORS[options.half]).items())
    cases = ((name, make(3000, np.random.default_rng(i))) for i, (name, make) in sources)
    return _each(_score_noise, cases, options.jobs)


def load(folder: Path, name: str) -> Floats:
    path = folder / "more" / RECORDINGS[name]
    return (np.load(path) if path.suffix == ".npy" else np.loadtxt(path)).ravel().astype(float)


def _score_recording(name: str, x: Floats) -> Row:
    x, known = (x - x.mean()) / x.std(), len(x) * 3 // 4
    model = LatentFlow().fit(x[:known])
    row = {"recording": name} | valid_times(model, x, x, known, 600)
    row["spectrum"] = model.reason_ if model.spectrum_ is None else listed(model.spectrum_)
    return row | {"dimension": model.kaplan_yorke_, "lyapunov": lyapunov(x).exponent}


def _recordings(options: argparse.Namespace) -> list[Row]:
    cases = ((name, load(options.data, name)) for name in RECORDINGS)
    return _each(_score_recording, cases, options.jobs)


def _cost(options: argparse.Namespace) -> Iterator[Row]:
    def timed(call: Callable[..., object], *given: Any) -> float:
        start = time.perf_counter()
        call(*given)
        return time.perf_counter() - start

    states = datasets.lorenz(10**6, dt=0.02).states
    x = with_noise(states[:, 0], 0.05, np.random.default_rng(0))
    for name, series in {
        "10,000, exact": states[:KNOWN, 0],
        "10,000, noisy": x[:KNOWN],
        "10,000 of 3 channels": states[:KNOWN],
        "1,000,000, noisy": x,
    }.items():
        model = LatentFlow()
        row: Row = {"samples": name}
        row["fit, s"] = timed(model.fit, series)
        row["predict 400, ms"] = 1e3 * timed(model.predict, series, 400)
        row["simulate as many, s"] = timed(model.simulate, len(series))
        row["denoise, s"] = timed(model.denoise, series)
        yield row
    memory = peak_memory(lambda: LatentFlow().fit(x).denoise(x))
    print(f"A million samples, fitted and denoised, add {memory / 2**20:.0f} MiB.\n")
