"""The dimension benchmark's results, by true dimension and beside the simplest answers."""

from typing import Any

import numpy as np
import pandas as pd

from bench import released

from .methods import DEFAULT

Rows = list[dict[str, Any]]

MEASURABLE, HIGH = 4.5, 7  # Below the first a count is expected, and above the second a bound.
BANDS = {"1": 1.5, "2 to 3": 3, "3 to 4.5": MEASURABLE, "4.5 to 7": HIGH, "over 7": np.inf}


def count_rows(results: pd.DataFrame) -> Rows:
    """For each method, the share of runs whose count is in range. No count is a miss."""
    ours, previous = (results[results.model == name] for name in (DEFAULT, released.NAME))
    answers = {
        DEFAULT: (ours, ours["count"]),
        released.NAME: (previous, previous["count"]),
        "Levina-Bickel, rounded, plus 1": (ours, ours.levina_bickel.round() + 1),
        "Kennel's test at 10%": (ours, ours.kennel),
        "always 3": (ours, 3 + 0 * ours.low),
        "always 4": (ours, 4 + 0 * ours.low),
    }
    rows = [{"method": "runs"} | {band: str((_bands(ours) == band).sum()) for band in BANDS}]
    for method, (runs, counts) in answers.items():
        if len(runs):
            right, low = counts.between(runs.low, runs.high), runs.dimension < MEASURABLE
            row = {"method": method} | {b: _share(right[_bands(runs) == b]) for b in BANDS}
            row["under 4.5"] = _by_noise(runs[low], right, _share)
            row["the lower count"] = _share((counts == runs.low)[low])
            row["too small"] = _share((counts < runs.low)[counts > 0])
            rows.append(row)
    return rows


def estimate_rows(results: pd.DataFrame) -> Rows:
    """For each band, what the intrinsic dimension says, and its median error."""
    ours = results[results.model == DEFAULT]
    parts = {band: ours[_bands(ours) == band] for band in BANDS}
    rows = []
    for band, runs in (parts | {"under 4.5": ours[ours.dimension < MEASURABLE]}).items():
        estimates = {
            "error": runs.intrinsic,
            "Levina-Bickel": runs.levina_bickel,
            "always 2.1": 2.1,
        }
        row = {"true dimension": band, "a value": _share(runs["count"] > 0)}
        row |= {"a bound": _share(runs.is_bound), "none": _share(runs.intrinsic.isna())}
        for name, values in estimates.items():
            errors = (values - runs.dimension).abs().fillna(np.inf)
            row[name] = _by_noise(runs, errors, lambda part: f"{part.median():.2f}")
        too_high = (runs.intrinsic.round() > runs.dimension + 0.5)[runs.is_bound.astype(bool)]
        rows.append(row | {"bounds too high": _share(too_high)})
    return rows


def quality_rows(results: pd.DataFrame, etd: bool = True) -> Rows:
    """Mean units, shape and skill, and the share of counts in range."""
    if etd:
        ours = results[results.model == DEFAULT]
        linear = ours.assign(model="ETD, short window", shape=ours.etd_shape, skill=ours.etd_skill)
        results = pd.concat([results, linear.assign(count=np.nan)])
    return [
        {"method": method, "runs": len(runs), "units": f"{runs.units.mean():.1f}"}
        | {"in range": _share(runs["count"].between(runs.low, runs.high)[runs["count"].notna()])}
        | {
            name: _by_noise(runs, runs[name], lambda v: f"{v.mean():.3f}")
            for name in ("shape", "skill")
        }
        for method, runs in results.reset_index().groupby("model", sort=False)
    ]


def system_rows(results: pd.DataFrame) -> Rows:
    """Each system's counts at each level of noise; "+" marks units that are no count."""
    rows = []
    for name, runs in results[results.model == DEFAULT].groupby("task", sort=False):
        row = {"system": name, "true dimension": f"{runs.dimension.iloc[0]:.1f}"}
        for noise, part in runs.groupby("noise"):
            units = (
                f"{u}{'' if c else '+'}" for u, c in zip(part.units, part["count"], strict=True)
            )
            row[f"{noise:.0%} noise"] = f"{' '.join(units)} ({part.intrinsic.mean():.1f})"
        rows.append(row)
    return rows


def noise_rows(results: pd.DataFrame) -> Rows:
    return [
        {"noise": name, "runs": len(runs), "counts": int((runs["count"] > 0).sum())}
        | {"bounds": int(runs.is_bound.sum())}
        for name, runs in [*results.groupby("task"), ("all", results)]
    ]


def _bands(runs: pd.DataFrame) -> pd.Series:
    return pd.cut(runs.dimension, [0, *BANDS.values()], right=False, labels=list(BANDS))


def _share(flags: pd.Series) -> str:
    return f"{flags.mean():.0%}" if len(flags) else ""


def _by_noise(runs: pd.DataFrame, values: pd.Series, summary: Any) -> str:
    return " / ".join(summary(values[part.index]) for _, part in runs.groupby("noise"))
