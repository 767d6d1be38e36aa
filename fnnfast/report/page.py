"""Put a report into one self-contained HTML page."""

import warnings
from functools import cache

import jinja2
import numpy as np
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

import fnnfast
from fnnfast import dynamics
from fnnfast._arrays import Floats
from fnnfast.flows.spectrum import listed
from fnnfast.report import charts
from fnnfast.report.findings import Report
from fnnfast.report.units import TimeUnit, significant
from fnnfast.series.scale import LONGEST_MAP_CYCLE

CLOSE_UP_CYCLES, RUN_CYCLES, PLOTTED_CYCLES = 8, 30, 40


def render(report: Report) -> str:
    x = report.recording
    unit = TimeUnit.fitting(x, x.cycle)
    return _template().render(
        vars(report),
        x=x,
        title=x.path.name if x.path else "Recording",
        counts=report.counts,
        unit=unit,
        horizon=report.horizon,
        plotted=_plotted_states(report),
        duration=TimeUnit.fitting(x, len(x) / 2),
        missing=int((~x.complete).sum()),
        charts=_charts(report, unit),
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
    environment.filters["listed"] = listed
    # That function writes "<" as an escape, so no name can close the script that holds it.
    environment.filters["plotly_json"] = to_json_plotly
    shared = {"plotly": get_plotlyjs(), "version": fnnfast.__version__}
    return environment.get_template("page.html", globals=shared)


def _plotted_states(report: Report) -> int:
    """Return how many of the orbit's states the recurrence plot can show without a blur."""
    if not report.orbit:
        return 0
    places = report.orbit.places[~np.isnan(report.orbit.states[:, 0])]
    count = max(
        places.searchsorted(places[0] + PLOTTED_CYCLES * report.recording.cycle), charts.IMAGE_SIZE
    )
    return int(report.orbit.places.searchsorted(places[:count][-1])) + 1


def _lively_stretch(values: Floats, length: int) -> slice:
    """Pick a stretch that varies more than most: no gap or pause, and no artefact either."""
    count = len(values) // length
    spreads = np.ptp(values[: count * length, 0].reshape(count, length), axis=1)
    whole = np.flatnonzero(spreads > 0)
    block = whole[np.argsort(spreads[whole])[2 * len(whole) // 3]] if len(whole) else count // 2
    return slice(block * length, (block + 1) * length)


def _charts(report: Report, unit: TimeUnit) -> dict[str, charts.Chart]:
    x = report.recording
    drawn = {"series": charts.series(x)}
    length = max(100, round(CLOSE_UP_CYCLES * report.recording.cycle))
    if 4 * length < len(x.samples):
        drawn["close-up"] = charts.series(x, _lively_stretch(x.samples, length), 150)
    if report.orbit:
        dots = report.recording.cycle < LONGEST_MAP_CYCLE
        drawn["attractor"] = charts.attractor(report.orbit, x, dots=dots)
    if (lyapunov := report.lyapunov) and lyapunov.curve and lyapunov.exponent is not None:
        drawn["divergence"] = charts.divergence(lyapunov.curve, lyapunov.exponent, unit, x.dt)
    if report.forecast:
        drawn["skill"] = charts.skill(report.forecast, unit, report.forecast_stride)
    if report.flow and report.flow.is_faithful_:
        length = max(100, round(RUN_CYCLES * x.cycle))
        shown = _lively_stretch(x.samples, min(length, len(x)))
        with warnings.catch_warnings(action="ignore"):  # A run that strays shows it.
            run = report.flow.simulate(shown.stop - shown.start)
        drawn["free-run"] = charts.free_run(x, shown, run, unit)
    if report.recurrence and report.orbit:
        shown = slice(_plotted_states(report))
        states, places = report.orbit.states[shown], report.orbit.places[shown]
        start = dynamics.recurrence(
            states, embedding=states, radius=report.recurrence.radius, theiler=0
        )
        drawn["recurrence"] = charts.recurrence(start, places, x)
    if report.cross_map:
        drawn["cross-map"] = charts.cross_map(report.cross_map, x)
    return drawn
