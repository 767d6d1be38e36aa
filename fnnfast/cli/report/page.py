"""Put a recording's findings into one self-contained HTML page."""

from functools import cache
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import NDArray
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

import fnnfast
from fnnfast import dynamics
from fnnfast.cli.report import charts
from fnnfast.cli.report.findings import LEAST_LINE_CYCLE, Findings
from fnnfast.cli.report.units import TimeUnit, significant

CLOSE_UP_CYCLES, PLOTTED_CYCLES = 8, 40


def render(file: Path, found: Findings, notes: list[str]) -> str:
    signals = found.signals
    unit = TimeUnit.fitting(signals.dt, signals.unit, found.cycle)
    return _template().render(
        vars(found),
        file=file,
        notes=notes,
        unit=unit,
        horizon=found.horizon,
        plotted=_plotted_states(found),
        duration=TimeUnit.fitting(signals.dt, signals.unit, len(signals.values) / 2),
        missing=int((~signals.complete).sum()),
        charts=_charts(found, unit),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["significant"] = significant
    # That function writes "<" as an escape, so no name can close the script that holds it.
    environment.filters["plotly_json"] = to_json_plotly
    shared = {"plotly": get_plotlyjs(), "version": fnnfast.__version__}
    return environment.get_template("page.html", globals=shared)


def _plotted_states(found: Findings) -> int:
    """Return how many of the orbit's states the recurrence plot can show without a blur."""
    if not found.orbit:
        return 0
    places = found.orbit.places[~np.isnan(found.orbit.states[:, 0])]
    count = max(places.searchsorted(places[0] + PLOTTED_CYCLES * found.cycle), charts.IMAGE_SIZE)
    return int(found.orbit.places.searchsorted(places[:count][-1])) + 1


def _lively_stretch(values: NDArray[np.float64], length: int) -> slice:
    """Pick a stretch that varies more than most: no gap or pause, and no artefact either."""
    count = len(values) // length
    spreads = np.ptp(values[: count * length, 0].reshape(count, length), axis=1)
    whole = np.flatnonzero(spreads > 0)
    block = whole[np.argsort(spreads[whole])[2 * len(whole) // 3]] if len(whole) else count // 2
    return slice(block * length, (block + 1) * length)


def _charts(found: Findings, unit: TimeUnit) -> dict[str, charts.Chart]:
    signals = found.signals
    drawn = {"series": charts.series(signals)}
    length = max(100, round(CLOSE_UP_CYCLES * found.cycle))
    if 4 * length < len(signals.values):
        drawn["close-up"] = charts.series(signals, _lively_stretch(signals.values, length), 150)
    if found.orbit:
        dots = found.cycle < LEAST_LINE_CYCLE
        drawn["attractor"] = charts.attractor(found.orbit, signals, dots=dots)
    if (lyapunov := found.lyapunov) and lyapunov.curve and lyapunov.exponent is not None:
        drawn["divergence"] = charts.divergence(lyapunov.curve, lyapunov.exponent, unit, signals.dt)
    if found.forecast:
        drawn["skill"] = charts.skill(found.forecast, unit, found.forecast_stride)
    if found.recurrence and found.orbit:
        shown = slice(_plotted_states(found))
        states, places = found.orbit.states[shown], found.orbit.places[shown]
        start = dynamics.recurrence(states, radius=found.recurrence.radius, theiler=0)
        drawn["recurrence"] = charts.recurrence(start, places, signals)
    if found.cross_map:
        drawn["cross-map"] = charts.cross_map(found.cross_map, signals)
    return drawn
