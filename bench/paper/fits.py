"""Run each distinct fit once, and keep its results in a file of its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import _fnnfast
import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import fnnfast
from fnnfast._files import atomic_path


@cache
def code_digest() -> str:
    """Fingerprint the package, its kernels and the benchmarks, so that no stale result is used."""
    folders = Path(fnnfast.__file__).parent, Path(__file__).parents[1]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    return joblib.hash([file.read_bytes() for file in (*files, Path(_fnnfast.__file__))])


@dataclass(frozen=True)
class Setup:
    """Where a run reads and writes, and how large it is."""

    out: Path
    data: Path | None = None
    quick: bool = False
    download: bool = False
    replicates: int = 3

    @property
    def rows(self) -> int:
        return 600 if self.quick else 5000

    def seeds(self, count: int | None) -> range:
        count = count or self.replicates
        return range(min(2, count) if self.quick else count)

    def grid(self, values: Sequence[Any]) -> Sequence[Any]:
        """All the values of a swept setting, or only its two ends in quick mode."""
        return (values[0], values[-1]) if self.quick else values


@dataclass(frozen=True, eq=False)
class Task:
    """Data, and the function ``evaluate(estimator, *data)`` that fits and scores on them."""

    name: str
    evaluate: Callable[..., dict[str, Any]]
    data: tuple[Any, ...]

    @cached_property
    def digest(self) -> str:
        return joblib.hash((self.evaluate.__name__, self.data))


@dataclass(frozen=True)
class Fit:
    """An unfitted estimator on a task. ``labels`` only become columns of the results."""

    task: Task
    model: str
    estimator: Any
    labels: dict[str, Any] = field(default_factory=dict)

    def path(self, setup: Setup) -> Path:
        """Name the file by the code, the data and every setting, so that equal fits share it."""
        settings = self.estimator and sorted(self.estimator.get_params(deep=False).items())
        digest = joblib.hash(f"{code_digest()} {self.task.digest} {settings}")[:12]
        stem = re.sub(r"[^\w.]+", "-", f"{type(self.estimator).__name__}_{self.task.name}")
        return setup.out / "fits" / f"{stem}_{digest}.npz"


def run_missing(fits: list[Fit], setup: Setup, jobs: int) -> None:
    """Run the fits that have no file yet. An interrupted run loses only those in progress."""
    (setup.out / "fits").mkdir(parents=True, exist_ok=True)
    distinct = {fit.path(setup): fit for fit in fits}
    calls = [joblib.delayed(_run)(fit, path) for path, fit in distinct.items() if not path.exists()]
    finished = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)(calls)
    for _ in tqdm(finished, total=len(distinct), initial=len(distinct) - len(calls), unit="fit"):
        pass


def tabulate(fits: list[Fit], setup: Setup) -> pd.DataFrame:
    """One row per fit: its task, model, labels and saved results."""
    rows = []
    for fit in fits:
        with np.load(fit.path(setup)) as saved:
            results = {name: saved[name][()] for name in saved}
        rows.append({"task": fit.task.name, "model": fit.model, **fit.labels, **results})
    return pd.DataFrame(rows)


def _run(fit: Fit, path: Path) -> None:
    with threadpool_limits(1):
        results = fit.task.evaluate(fit.estimator, *fit.task.data)
    with atomic_path(path) as draft:
        np.savez(draft, **results)
