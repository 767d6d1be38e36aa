"""What `analyze` returns."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fnnfast import dynamics, series
from fnnfast._arrays import Floats, Indices
from fnnfast._files import atomic_path

SUMMARY_COLUMNS = {
    **dict.fromkeys(["file", "verdict"], "object"),
    "p_value": "float64",
    **dict.fromkeys(["dimension", "dimension_min", "dimension_max"], "Int64"),
    "intrinsic_dimension": "float64",
    "is_lower_bound": "boolean",
    **dict.fromkeys(["lyapunov", "lyapunov_low", "lyapunov_high", "kaplan_yorke"], "float64"),
    **dict.fromkeys(["forecast_horizon", "forecast_skill", "linear_skill"], "float64"),
    **dict.fromkeys(["determinism", "laminarity", "cycle", "dt"], "float64"),
    "time_unit": "object",
    **dict.fromkeys(["samples", "missing"], "Int64"),
    **dict.fromkeys(["start", "end", "columns", "page", "notes", "error"], "object"),
}


class Orbit(NamedTuple):
    """Evenly spaced rows of the embedding, with NaN at gaps, and the samples that they describe."""

    states: Floats
    places: Indices


@dataclass(repr=False)
class Report:
    """The result of :func:`analyze`. Its ``str`` is one sentence.

    Attributes
    ----------
    classification, intrinsic, lyapunov, forecast, recurrence, cross_map
        The result of each analysis, or None. `omitted` says why any that was tried is None.
    embedding : FNNEmbedding or None
    flow : LatentFlow or None
        If one was asked for.
    repeats : dict
        The counts of dimensions from fits to the two halves, if the whole has one.
    forecast_stride : int
        The samples that are averaged into each step of the forecast.
    notes : list of str
        The warnings from reading and analysing.
    """

    recording: series.Recording
    classification: series.Classification
    embedding: Any = None
    flow: Any = None
    intrinsic: series.IntrinsicDimension | None = None
    repeats: dict[str, int | None] = field(default_factory=dict)
    orbit: Orbit | None = None
    lyapunov: dynamics.Lyapunov | None = None
    forecast: dynamics.Forecast | None = None
    forecast_stride: int = 1
    recurrence: dynamics.Recurrence | None = None
    cross_map: dynamics.CrossMapMatrix | None = None
    omitted: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def conclusion(self) -> str:
        """One of "chaos", "cycle", "nonlinear" (no evidence of chaos), "noise" and "undecided"."""
        if self.lyapunov and self.lyapunov.is_positive:
            return "chaos"
        return self.classification.verdict.replace("periodic", "cycle")

    @property
    def counts(self) -> list[int]:
        """The count of dimensions, if there is one, and then those of the repeats."""
        count = self.embedding and self.embedding.dimension_
        return list(filter(None, [count, *self.repeats.values()])) if count else []

    @property
    def horizon(self) -> int:
        """How many samples ahead the forecast reaches."""
        return len(self.forecast.skill) * self.forecast_stride if self.forecast else 0

    def __repr__(self) -> str:
        return f"The conclusion is {self.conclusion!r}, and {self.classification.clause}."

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report, atomically, as one HTML page that needs no network."""
        from fnnfast.report.page import render

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{path} must end in .html")
        with atomic_path(path) as draft:
            draft.write_text(render(self), "utf-8", "replace")

    def to_frame(self) -> pd.DataFrame:
        """Return the recording's row of summary.csv."""
        return summary_table([self.cells()])

    def cells(self) -> dict[str, Any]:
        """Return the cells of that row which have a value."""
        x, omissions = self.recording, [f"no {part}: {why}" for part, why in self.omitted.items()]
        if self.flow and not self.flow.is_faithful_:
            omissions.append(f"no spectrum: {self.flow.reason_}")
        row: dict[str, Any] = {
            "file": x.path and str(x.path),
            "verdict": self.classification.verdict,
            "p_value": self.classification.p_value,
            "dt": x.dt,
            "time_unit": x.unit,
            "samples": len(x),
            "missing": int((~x.complete).sum()),
            "columns": ", ".join(map(str, x.labels)),
            "notes": " | ".join(self.notes + omissions),
        }
        if x.timing:
            row["start"], row["end"] = x.timing.ends()
        if found := self.intrinsic:
            row["intrinsic_dimension"], row["is_lower_bound"] = (
                found.dimension,
                found.is_lower_bound,
            )
        if counts := self.counts:
            row.update(dimension=counts[0], dimension_min=min(counts), dimension_max=max(counts))
        if (lyapunov := self.lyapunov) and lyapunov.interval:
            row["lyapunov"] = lyapunov.exponent
            row["lyapunov_low"], row["lyapunov_high"] = lyapunov.interval
        if self.flow and self.flow.is_faithful_:
            row["kaplan_yorke"] = self.flow.kaplan_yorke_
        if forecast := self.forecast:
            row["forecast_horizon"] = self.horizon * x.dt
            row["forecast_skill"], row["linear_skill"] = (
                forecast.skill[-1],
                forecast.linear_skill[-1],
            )
        if self.classification.has_dynamics:
            row["cycle"] = x.cycle * x.dt
            if lines := self.recurrence:  # Overlapping windows would draw lines for any noise.
                row["determinism"], row["laminarity"] = lines.determinism, lines.laminarity
        return row


def summary_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(SUMMARY_COLUMNS)).astype(SUMMARY_COLUMNS)
