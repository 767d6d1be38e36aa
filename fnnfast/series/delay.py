"""The delay of a reconstruction, from the first minimum of mutual information."""

import warnings
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.information import Dependence
from fnnfast.series.pooling import detrended
from fnnfast.series.recording import Recording, remembered
from fnnfast.series.sampling import FEWEST, growing_lags
from fnnfast.series.spectra import without_hum
from fnnfast.series.windows import TooShort

REACH = 1.2  # The slope at t is taken from t / REACH to t * REACH, which steps over wiggles.
LEVEL = 0.22  # the share of the steepest slope so far that counts as none
MIN_FALL = 0.75  # Information or correlation must be down to this share of that at delay 1.


@dataclass(frozen=True, eq=False)
class DelayEstimate:
    """The result of :func:`estimate_delay`.

    Attributes
    ----------
    delay : int or None
        In samples. None if no minimum lies in the range searched.
    mutual_information : ndarray
        In nats. Entry ``t`` belongs to a delay of ``t`` samples.
    trend : float or None
        The share of the variance in a trend that was taken out first, if one was.
    """

    delay: int | None
    mutual_information: Floats = field(repr=False)
    trend: float | None = None

    def __str__(self) -> str:
        if self.delay is None:
            return "Mutual information has no minimum in the range that was searched."
        return f"Mutual information first stops falling at a delay of {self.delay}."

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, with the delay marked."""
        return fnnfast.plots.mutual_information(self, ax=ax)


def estimate_delay(x: Any, max_delay: int | None = None) -> DelayEstimate:
    """Find the delay at which mutual information first stops falling.

    A series that decorrelates within one sample, as maps and white noise do, has delay 1. If no
    minimum lies in range, this warns and the delay is None. A trend that holds most of the
    variance is taken out first, with a warning, and mains hum is averaged out.

    Parameters
    ----------
    x : Recording or array_like
        The curves of several channels are averaged.
    max_delay : int, optional
        The last delay of the curve, at most half of the samples. By default the search stops
        a little past the first minimum, or at a third of them.

    References
    ----------
    Fraser and Swinney, Phys. Rev. A 33, 1134 (1986).

    Examples
    --------
    >>> estimate_delay(np.sin(2 * np.pi * np.arange(5000) / 41)).delay
    10
    """
    if max_delay is not None:
        check_count(max_delay, "max_delay")
    recording, trend = detrended(x)
    delay, curve = _search(recording, max_delay, beyond=3)
    warn_of_trend(trend)
    if delay is None:
        last = len(curve) - 1
        cure = "raise max_delay" if last == max_delay else "detrend the series or record for longer"
        warnings.warn(
            f"no minimum of mutual information lies in the range of delays 1 to {last}; {cure}",
            stacklevel=2,
        )
    return DelayEstimate(delay, curve, trend)


@remembered
def choose_delay(x: Any) -> int:
    """Give a usable delay for any series, without a warning.

    It is that of :func:`estimate_delay` or, where the curve has no minimum,
    the delay by which mutual information has made half of its fall.
    """
    delay, curve = _search(detrended(x)[0], None, beyond=0)
    return delay or 1 + int(np.argmax(curve[1:] <= (curve[1] + curve[1:].min()) / 2))


def warn_of_trend(share: float | None) -> None:
    """Tell the caller of an estimate that it describes the series less its trend."""
    if share is not None:
        warnings.warn(
            f"a trend holds {min(share, 0.99):.0%} of the variance of x, so the estimate is for "
            "what is left without it; fnnfast.datasets.detrend takes a trend out",
            stacklevel=3,
        )


def _search(recording: Recording, max_delay: int | None, beyond: int) -> tuple[int | None, Floats]:
    """Return the delay, and the curve up to ``max_delay`` or ``beyond`` times the delay."""
    n, longest = len(recording), int(recording.lengths.max())
    known = int((~np.isnan(recording.samples)).sum(axis=0).max())
    if known < FEWEST:
        raise TooShort.of(recording, FEWEST)
    last = min(n // 3 if max_delay is None else min(max_delay, n // 2), 3 * longest // 4)

    dependence = Dependence(without_hum(recording))
    lags: list[int] = []
    information: list[float] = []
    correlation: list[float] = []
    delay = None
    for lag in chain([0], growing_lags(last, dense=32)):
        if (found := dependence.at(lag)) is None:
            continue
        lags.append(lag)
        information.append(found[0])
        correlation.append(found[1])
        if delay is None and len(lags) >= 3:
            at_once = _decorrelates_at_once(correlation[1], correlation[2], known)
            delay = lags[1] if at_once else _valley(lags[1:], information[1:], correlation[1:])
        if max_delay is None and delay and lag >= beyond * max(delay, 3.3):
            break
    if len(lags) < 2:
        raise TooShort.of(recording, FEWEST)
    return delay, np.interp(np.arange(lags[-1] + 1), lags, information)


def _decorrelates_at_once(first: float, second: float, n: int) -> bool:
    """Tell maps and noise from flows, which keep some correlation even under noise."""
    persists = first > 4 / np.sqrt(n) and second > 0.7 * first
    return first < 1 / np.e and not persists


def _valley(lags: list[int], information: list[float], correlation: list[float]) -> int | None:
    """Return the lowest point of the first stretch on which the fallen curve is level."""
    delays, curve = np.array(lags), np.array(information)
    before, after = np.interp([delays / REACH, delays * REACH], delays, curve)
    falls = before - after
    level = (delays * REACH <= delays[-1]) & (falls <= LEVEL * np.maximum.accumulate(falls))
    fallen = (curve <= MIN_FALL * curve[0]) | (np.array(correlation) <= MIN_FALL * correlation[0])
    if not (level & fallen).any():
        return None
    first = delays[(level & fallen).argmax()]
    stretch = (first <= delays) & (delays <= first * REACH)
    return int(delays[stretch][curve[stretch].argmin()])
