"""The page's charts, as plotly's figure descriptions."""

from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fnnfast import dynamics
from fnnfast._arrays import Floats, Indices
from fnnfast._palette import BLUE, GREY, INK, ORANGE, PALE, RAINBOW
from fnnfast.report.findings import Orbit
from fnnfast.report.units import TimeUnit, time_label, times
from fnnfast.series import Recording
from fnnfast.series.sampling import FEW, MANY, MOST

Chart = dict[str, Any]

GAP = "#f7e0d5"
IMAGE_SIZE = 400
LEGEND: Chart = {"showlegend": True, "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"}}


def series(x: Recording, stretch: slice = slice(None), height: int = 190) -> Chart:
    """Draw the channels one above another, with their gaps shaded."""
    first = stretch.start or 0
    values, count = x.samples[stretch], x.channels
    traces, names = [], []
    axes: Chart = {}
    for i, channel in enumerate(values.T):
        shown = extremes(channel, 2 * MOST // count)
        line = {"color": BLUE, "width": 1.2 if len(shown) < 2000 else 0.9}
        trace = {"x": times(x, first + shown), "y": _short(channel[shown]), "line": line}
        traces.append({**trace, "mode": "lines", "yaxis": f"y{i + 1}", "hoverinfo": "x+y"})
        top = 1 - (i + 0.22 * (count > 1)) / count
        axes[f"yaxis{i + 1}"] = _axis("", domain=[1 - (i + 1) / count, top], nticks=4)
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "yanchor": "bottom"}
        names.append({"text": _name(x.labels[i]), "showarrow": False, **place})
    edges = first + _gap_edges(~x.complete[stretch])
    if len(edges):
        shade = {"x": times(x, edges.repeat(2)), "y": np.tile([0, 1, 1, 0], len(edges) // 2)}
        style: Chart = {"fill": "toself", "fillcolor": ORANGE, "opacity": 0.2, "mode": "none"}
        traces.append({**shade, **style, "yaxis": f"y{count + 1}", "hoverinfo": "skip"})
        axes[f"yaxis{count + 1}"] = {"range": [0, 1], "visible": False, "fixedrange": True}
    time = _axis(escape(time_label(x)), anchor=f"y{count}", showgrid=False)
    layout = {"xaxis": time, "annotations": names, "plot_bgcolor": "rgba(0,0,0,0)", **axes}
    return _chart(traces, height + 85 * (count - 1), **layout)


def extremes(channel: Floats, limit: int) -> Indices:
    """Pick about `limit` samples that keep every peak: the lowest and highest of each block."""
    size = -(-2 * len(channel) // limit)
    if size <= 2:
        return np.arange(len(channel))
    blocks = np.pad(channel, (0, -len(channel) % size), "edge").reshape(-1, size)
    low = np.nan_to_num(blocks, nan=np.inf).argmin(axis=1)
    high = np.nan_to_num(blocks, nan=-np.inf).argmax(axis=1)
    starts = size * np.arange(len(blocks))
    return np.unique(np.r_[0, starts + low, starts + high, len(channel)].clip(max=len(channel) - 1))


def attractor(orbit: Orbit, x: Recording, *, dots: bool) -> Chart:
    """Draw the three largest units. Two lie flat, and a lone one is drawn against the series."""
    name, now = _name(x.labels[0]), x.samples[orbit.places, 0]
    columns = [(f"z{i + 1}", unit) for i, unit in enumerate(orbit.states.T)]
    columns += [(name, now)] * (len(columns) == 1)
    columns = [*columns, ("", np.zeros(len(now)))][:3]
    low, high = np.nanquantile(now, [0.01, 0.99])
    key = {"title": {"text": name, "side": "right"}, "thickness": 10, "len": 0.5, "outlinewidth": 0}
    colors = {
        "color": _short(np.nan_to_num(now, nan=low)),
        "colorscale": [[i / (len(RAINBOW) - 1), c] for i, c in enumerate(RAINBOW)],
        "colorbar": key,
    }
    colors |= {"cmin": low, "cmax": high, "showscale": True}
    trace: Chart = {axis: _short(values) for axis, (_, values) in zip("xyz", columns, strict=True)}
    trace |= {"type": "scatter3d", "hoverinfo": "skip", "opacity": 0.85}
    if dots:
        trace |= {"mode": "markers", "marker": {**colors, "size": 1.6 if len(now) > 1000 else 3}}
    else:
        trace |= {"mode": "lines", "line": {**colors, "width": 1.6 if len(now) > 5000 else 3}}
    wall = {"showbackground": True, "backgroundcolor": "#f6f7f9", "showticklabels": False}
    scene: Chart = {
        f"{axis}axis": _axis(label, showspikes=False, **wall)
        for axis, (label, _) in zip("xyz", columns, strict=True)
    }
    scene |= {"aspectmode": "cube", "dragmode": "orbit"}
    scene["camera"] = {"eye": {"x": 0.35, "y": -0.95, "z": 1.75}, "center": {"z": -0.05}}
    return _chart([trace], 560, scene=scene, margin=dict.fromkeys("lrtb", 0))


def divergence(curve: dynamics.Divergence, exponent: float, unit: TimeUnit, dt: float) -> Chart:
    """Draw how neighbours part, and the slope that the exponent predicts."""
    since, logs = curve.times * unit.step / dt, curve.values
    low, high = np.nanmin(logs), max(np.nanmax(logs), curve.saturation)
    anchor = np.argmax(logs >= (low + np.nanmax(logs)) / 2)  # where the curve is half-way up
    predicted = logs[anchor] + exponent * (curve.times - curve.times[anchor])
    traces = [
        _line(since, logs, "measured", BLUE),
        _line(since, predicted, "slope of the exponent", ORANGE, dash="dash"),
        _line(since, np.full(len(since), curve.saturation), "unrelated states", GREY, dash="dot"),
    ]
    return _chart(
        traces,
        300,
        xaxis=_axis(f"Time since they were neighbours ({unit.name.removesuffix('s')}s)"),
        yaxis=_axis("Mean log distance", range=[low - 0.2, high + 0.3]),
        **LEGEND,
    )


def skill(result: dynamics.Forecast, unit: TimeUnit, stride: int) -> Chart:
    ahead = unit.step * stride * np.arange(1, len(result.skill) + 1)
    traces = [
        _line(ahead, result.skill, "best model", BLUE),
        _line(ahead, result.linear_skill, "linear model", ORANGE, dash="dash"),
    ]
    lowest = float(np.clip(min(result.skill.min(), result.linear_skill.min()), -1, 0))
    return _chart(
        traces,
        300,
        xaxis=_axis(f"Time ahead ({unit.name.removesuffix('s')}s)", rangemode="tozero"),
        yaxis=_axis("Held-out skill", range=[lowest - 0.04, 1.04], zeroline=True),
        **LEGEND,
    )


def free_run(x: Recording, stretch: slice, run: Floats, unit: TimeUnit) -> Chart:
    """Draw a stretch of the first channel that varies, above as much of a model's own run."""
    channel, traces = x.varying[0], []
    both = x.samples[stretch, channel], run.reshape(len(run), -1)[:, channel]
    looks = ("recording", BLUE, "y"), ("the model's own run", ORANGE, "y2")
    for values, (name, color, axis) in zip(both, looks, strict=True):
        shown = extremes(values, MANY)
        traces.append(
            _line(unit.step * shown, values[shown], name, color, width=1) | {"yaxis": axis}
        )
    return _chart(
        traces,
        340,
        xaxis=_axis(f"Time ({unit.name.removesuffix('s')}s)", anchor="y2", showgrid=False),
        yaxis=_axis(_name(x.labels[channel]), domain=[0.53, 1], nticks=4),
        yaxis2=_axis("", domain=[0, 0.47], nticks=4, matches="y"),
        **LEGEND,
    )


def recurrence(result: dynamics.Recurrence, places: Indices, x: Recording) -> Chart:
    image = result.image(IMAGE_SIZE)
    centres = (np.arange(len(image)) + 0.5) * len(places) / len(image)
    when = times(x, places[centres.astype(int)])
    shades: Chart = {"colorscale": [[0, "#ffffff"], [1, "#12365c"]], "zmin": 0, "showscale": False}
    trace = {"type": "heatmap", "x": when, "y": when, "z": image.round(2)}
    # A cell holds many pairs, of which few recur even on a line.
    shades["zmax"] = np.quantile(image[image > 0], 0.8)
    frame = {"showgrid": False, "showline": True, "mirror": True, "constrain": "domain"}
    return _chart(
        [{**trace, **shades, "hoverinfo": "x+y"}],
        440,
        xaxis=_axis(escape(time_label(x)), **frame),
        yaxis=_axis("", scaleanchor="x", **frame),
        plot_bgcolor=GAP,
    )


def cross_map(result: dynamics.CrossMapMatrix, x: Recording) -> Chart:
    count = x.channels
    skills = np.where(np.eye(count, dtype=bool), np.nan, result.skill).round(2)
    cells: Chart = {"type": "heatmap", "zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2}
    cells |= {"texttemplate": "%{z:.2f}" if count <= 12 else "", "hoverongaps": False}
    cells |= {"customdata": result.p_values.round(3), "name": ""}
    cells["hovertemplate"] = "ρ = %{z}, p = %{customdata}"
    rest: Chart = {"z": np.where(result.links, np.nan, skills), "textfont": {"color": GREY}}
    rest |= {"colorscale": [[0, "#f6f7f9"], [1, "#f6f7f9"]], "showscale": False}
    links: Chart = {"z": np.where(result.links, skills, np.nan), "showscale": result.links.any()}
    links["colorscale"] = [[0, "#d5e2ef"], [1, BLUE]]
    links["colorbar"] = {"title": {"text": "ρ"}, "thickness": 10, "outlinewidth": 0}
    ticks: Chart = {"tickvals": [*range(count)], "ticktext": [*map(_name, x.labels)]}
    ticks |= {"showgrid": False, "constrain": "domain"}
    return _chart(
        [cells | rest, cells | links],
        min(220 + 40 * count, 800),
        xaxis=_axis("Effect", **ticks),
        yaxis=_axis("Cause", autorange="reversed", scaleanchor="x", **ticks),
    )


def _chart(traces: list[Chart], height: int, **layout: Any) -> Chart:
    font = {"family": "system-ui, sans-serif", "size": 12, "color": INK}
    margin = {"l": 60, "r": 15, "t": 22, "b": 45}
    usual = {"height": height, "font": font, "margin": margin, "showlegend": False}
    return {"data": traces, "layout": usual | layout}


def _axis(title: str, **settings: Any) -> Chart:
    style = {"gridcolor": PALE, "linecolor": GREY, "zerolinecolor": GREY, "zeroline": False}
    return {"title": {"text": title, "font": {"size": 12}}, "automargin": True, **style, **settings}


def _line(x: NDArray[Any], y: NDArray[Any], name: str, color: str, **style: Any) -> Chart:
    mode = "lines+markers" if len(x) < 15 else "lines"
    return {"x": x, "y": _short(y), "name": name, "mode": mode, "line": {"color": color, **style}}


def _name(name: Any) -> str:
    """Return a user's name for a channel as plotly, which reads some HTML, will show it."""
    name = f"column {name}" if str(name).isdecimal() else name
    return escape(name if len(name) <= 24 else name[:23] + "…", quote=False)


def _short(values: NDArray[Any]) -> NDArray[Any]:
    """Round to a hundred-thousandth of the range, which keeps the page small."""
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    return values.round(5 - int(np.log10(spread))) if spread > 0 else values


def _gap_edges(missing: NDArray[np.bool_]) -> Indices:
    """Return the samples on either side of each gap; of the longest, if there are very many."""
    gaps = np.flatnonzero(np.diff(np.r_[False, missing, False])).reshape(-1, 2)
    longest = np.sort(np.argsort(gaps[:, 0] - gaps[:, 1])[: 2 * FEW])
    return (gaps[longest] - [1, 0]).clip(0, len(missing) - 1).ravel()
