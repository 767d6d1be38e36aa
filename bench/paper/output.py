"""The tables and figures that the experiments share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.timing import markdown_table

from .fits import Setup


def section(title: str, note: str, table: pd.DataFrame | None = None, figure: str = "") -> str:
    parts = [
        f"## {title}",
        note,
        "" if table is None else markdown_table(table.to_dict("records")),
        figure,
    ]
    return "\n\n".join(filter(None, parts)) + "\n\n"


def mean_and_error(values: pd.Series) -> str:
    """The mean, with its standard error if there are replicates."""
    mean = f"{values.mean(skipna=False):.3f}"
    return f"{mean} ± {values.sem():.3f}" if len(values) > 1 else mean


def means(results: pd.DataFrame, by: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    return results.groupby(list(by), sort=False)[list(columns)].agg(mean_and_error).reset_index()


def beside(ours: str, paper: float | None) -> str:
    return ours if paper is None or np.isnan(paper) else f"{ours} ({paper:g})"


def panels(rows: int, columns: int, size: tuple[float, float] = (4.2, 3.2)) -> tuple[Figure, Any]:
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def save(figure: Figure, name: str, setup: Setup) -> str:
    """Write a PNG beside the tables, and return the Markdown that shows it."""
    figure.savefig(setup.out / f"{name}.png", dpi=110)
    return f"![{name}]({name}.png)"


def draw_orbit(ax: Axes, points: Any, title: str = "", color: str = "C0") -> None:
    """Draw the first two columns against each other, or a lone one against time."""
    ax.plot(*points[:, :2].T, linewidth=0.4, color=color)
    ax.set_title(title, fontsize="medium")
    ax.set_axis_off()


def draw_curves(ax: Axes, results: pd.DataFrame, x: str, y: str) -> None:
    """Draw each model's mean of ``y`` against ``x``, with its standard error."""
    for model, runs in results.groupby("model", sort=False):
        curve = runs.groupby(x)[y].agg(["mean", "sem"])
        ax.errorbar(
            curve.index,
            curve["mean"],
            curve["sem"].fillna(0),
            fmt="o-",
            ms=3,
            capsize=2,
            label=model,
        )
    ax.set(xlabel=x, ylabel=y)
    ax.legend(fontsize="small")


def draw_variances(ax: Axes, results: pd.DataFrame, by: str, truth: Any) -> None:
    """Draw the ten largest relative variances for each value of ``by``, and the truth's."""
    groups = results.groupby(by)["variances"]
    colors = colormaps["turbo"](np.linspace(0.1, 0.9, groups.ngroups))
    for (value, variances), color in zip(groups, colors, strict=True):
        ax.plot(
            range(1, 11),
            np.mean([v[:10] for v in variances], axis=0),
            color=color,
            label=f"{value:g}",
        )
    true = np.sort(np.pad(truth.var(axis=0), (0, 10 - truth.shape[1])))[::-1]
    ax.plot(range(1, 11), true / true[0], "k--", label="truth")
    ax.set(xlabel="unit, by variance", ylabel="relative variance")
    ax.legend(title=by, fontsize="small")
