"""One recording's row of summary.csv."""

from typing import Any

from fnnfast.cli.report.findings import Findings

SUMMARY_COLUMNS = {
    **dict.fromkeys(["file", "verdict"], "object"),
    "p_value": "float64",
    **dict.fromkeys(["dimension", "dimension_min", "dimension_max"], "Int64"),
    "intrinsic_dimension": "float64",
    "is_lower_bound": "boolean",
    **dict.fromkeys(["lyapunov", "lyapunov_low", "lyapunov_high"], "float64"),
    **dict.fromkeys(["forecast_horizon", "forecast_skill", "linear_skill"], "float64"),
    **dict.fromkeys(["determinism", "laminarity", "cycle", "dt"], "float64"),
    "time_unit": "object",
    **dict.fromkeys(["samples", "missing"], "Int64"),
    **dict.fromkeys(["start", "end", "columns", "page", "notes", "error"], "object"),
}


def summarize(findings: Findings, notes: list[str]) -> dict[str, Any]:
    """Return the cells that have a value."""
    signals = findings.signals
    omissions = [f"no {part}: {reason}" for part, reason in findings.omitted.items()]
    row: dict[str, Any] = {
        "verdict": findings.classification.verdict,
        "p_value": findings.classification.p_value,
        "dt": signals.dt,
        "time_unit": signals.unit,
        "samples": len(signals.values),
        "missing": int((~signals.complete).sum()),
        "columns": ", ".join(signals.names),
        "notes": " | ".join(notes + omissions),
    }
    if signals.timing:
        row["start"], row["end"] = signals.timing.ends()
    if findings.classification.has_dynamics:
        row["cycle"] = findings.cycle * signals.dt
    if dimension := findings.dimension:
        row["intrinsic_dimension"] = dimension.intrinsic
        row["is_lower_bound"] = dimension.is_lower_bound
        if dimension.value:
            row["dimension"] = dimension.value
            row["dimension_min"], row["dimension_max"] = dimension.range
    if (lyapunov := findings.lyapunov) and lyapunov.interval:
        row["lyapunov"] = lyapunov.exponent
        row["lyapunov_low"], row["lyapunov_high"] = lyapunov.interval
    if forecast := findings.forecast:
        row["forecast_horizon"] = findings.horizon * signals.dt
        row["forecast_skill"], row["linear_skill"] = forecast.skill[-1], forecast.linear_skill[-1]
    # Overlapping windows draw lines in the recurrence plot of any noise.
    if (recurrence := findings.recurrence) and findings.classification.has_dynamics:
        row["determinism"], row["laminarity"] = recurrence.determinism, recurrence.laminarity
    return row
