"""The delay of a reconstruction, from the first minimum of mutual information."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fnnfast.series._channels import varying_channels
from fnnfast.series.checks import check_count

MIN_SAMPLES = 8
MAX_PAIRS = 2**15  # per delay; more would not move the minimum
# Blurring fine bins resolves about as much as 16 plain ones, without their
# edges, which put false minima in the curve of a periodic signal.
N_BINS = 64
BLUR = 1.2
LOOK_AHEAD = 1.3  # a minimum at t counts only once the curve is known up to LOOK_AHEAD * t
VALLEY_DEPTH = 0.02  # the floor of a valley, as a share of the fall into it
MIN_FALL = 0.75  # information or correlation must be down to this share of that at delay 1
INDEPENDENT = 0.1  # the share of information at delay 1 that counts as none


@dataclass(frozen=True, eq=False)
class DelayEstimate:
    """The result of :func:`estimate_delay`.

    Attributes
    ----------
    delay : int or None
        In samples. None if no minimum lies in the range searched.
    mutual_information : ndarray
        In nats. Entry ``t`` belongs to a delay of ``t`` samples.
    """

    delay: int | None
    mutual_information: NDArray[np.float64] = field(repr=False)


def estimate_delay(x: ArrayLike, max_delay: int | None = None) -> DelayEstimate:
    """Find the delay at the first lasting minimum of mutual information.

    A series that decorrelates within one sample, as maps and white noise do,
    has delay 1. If no minimum lies in range, this warns and the delay is None.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels)
        The series. The curves of several channels are averaged.
    max_delay : int, optional
        The last delay of the curve, at most ``n // 2``. By default the search
        stops a little past the first minimum, or at ``n // 3``.

    Returns
    -------
    DelayEstimate

    References
    ----------
    Fraser and Swinney, Phys. Rev. A 33, 1134 (1986).
    """
    estimate = _search(x, max_delay)
    if estimate.delay is None:
        last = len(estimate.mutual_information) - 1
        cure = "raise max_delay" if last == max_delay else "detrend the series or record for longer"
        warnings.warn(
            f"no minimum of mutual information lies in the range of delays 1 to {last}; {cure}",
            stacklevel=2,
        )
    return estimate


def choose_delay(x: ArrayLike) -> int:
    """Give a usable delay for any series, without a warning.

    It is that of :func:`estimate_delay` or, where the curve has no minimum,
    the delay by which mutual information has made half of its fall.
    """
    estimate = _search(x, None)
    if estimate.delay is not None:
        return estimate.delay
    curve = estimate.mutual_information[1:]
    return 1 + int(np.argmax(curve <= (curve[0] + curve.min()) / 2))


def _search(x: ArrayLike, max_delay: int | None) -> DelayEstimate:
    series = varying_channels(x)
    n = len(series)
    if n < MIN_SAMPLES:
        raise ValueError(f"x has {n} samples; a delay estimate needs at least {MIN_SAMPLES}")
    if max_delay is not None:
        check_count(max_delay, "max_delay", minimum=1)
    last = n // 3 if max_delay is None else min(max_delay, n // 2)

    binned = np.array([_bin_numbers(channel) for channel in series.T])
    information_at = _information_function(binned)
    correlation_at = _correlation_function(binned)
    delay = 1 if _decorrelates_at_once(correlation_at(1), correlation_at(2), n) else None
    lags, values = [0], [information_at(0)]
    while lags[-1] < last:
        # The curve varies on the scale of the delay itself, so steps can grow with it.
        lags.append(min(lags[-1] + 1 + lags[-1] // 64, last))
        values.append(information_at(lags[-1]))
        delay = delay or _first_minimum(lags, values, correlation_at, final=lags[-1] == last)
        if max_delay is None and delay and lags[-1] >= max(3 * delay, 10):
            break
    return DelayEstimate(delay, np.interp(np.arange(lags[-1] + 1), lags, values))


def _correlation_function(binned: NDArray[np.uint8]) -> Callable[[int], float]:
    variances = binned.var(axis=1)

    @cache
    def correlation_at(lag: int) -> float:
        changes = np.square(binned[:, lag:].astype(np.int16) - binned[:, :-lag]).mean(axis=1)
        return 1 - float(np.mean(changes / variances)) / 2

    return correlation_at


def _decorrelates_at_once(first: float, second: float, n: int) -> bool:
    """Tell maps and noise from flows, which keep some correlation even under noise."""
    persists = first > 4 / np.sqrt(n) and second > 0.7 * first
    return first < 1 / np.e and not persists


def _first_minimum(
    lags: list[int], values: list[float], correlation_at: Callable[[int], float], *, final: bool
) -> int | None:
    """Locate the valley of the curve so far, once it is clear that it is no mere wiggle."""
    delays, curve = np.array(lags[1:]), np.array(values[1:])
    lowest, best = curve.min(), int(delays[curve.argmin()])
    tolerance = VALLEY_DEPTH * (curve[0] - lowest)
    entry = int(delays[np.argmax(curve <= lowest + tolerance)])
    dips = 1 + np.flatnonzero((curve[1:-1] < curve[:-2]) & (curve[1:-1] <= curve[2:]))
    smooth = 0 < len(dips) <= 2 and curve[dips[0]] <= lowest + 2 * tolerance

    outlasted = lags[-1] >= LOOK_AHEAD * best + 1
    climbing = curve[-1] > lowest + 0.4 * tolerance
    wide = lags[-1] >= LOOK_AHEAD * entry + 1
    # Lorenz's first minimum can be a slight dip at the far end of a shelf.
    level = np.interp(best / LOOK_AHEAD, delays, curve) < lowest + 3 * tolerance
    shelf = smooth and level and curve[-1] > curve[-2] > curve[-3]
    if not (outlasted or (climbing and (wide or shelf or final))):
        return None
    if lowest > MIN_FALL * curve[0] and correlation_at(best) > MIN_FALL * correlation_at(1):
        return None

    if lowest < INDEPENDENT * curve[0] or not tolerance:
        return entry  # the curve has died away, and waiting longer gains nothing
    if smooth:
        return int(delays[dips[0]])
    # A rough floor's lowest point moves with the noise; its centre does not.
    return round(np.average(delays, weights=np.maximum(lowest + tolerance - curve, 0)))


def _information_function(channels: NDArray[np.uint8]) -> Callable[[int], float]:
    """Return mutual information as a function of the delay."""
    n = channels.shape[1]
    # Random starts, because evenly spaced ones would alias with a periodic signal.
    starts = np.sort(np.random.default_rng(0).choice(n, min(n, MAX_PAIRS), replace=False))
    rows = [channel[starts].astype(np.intp) * N_BINS for channel in channels]
    bins = np.arange(N_BINS)
    blur = np.exp(-0.5 * ((bins[:, None] - bins) / BLUR) ** 2)
    blur[blur < 1e-9] = 0  # products of the far tails would be slow subnormal numbers
    blur /= blur.sum(axis=0)

    def information_at(lag: int) -> float:
        ends = starts[: np.searchsorted(starts, n - lag)] + lag
        total = 0.0
        for channel, row in zip(channels, rows, strict=True):
            counts = np.bincount(row[: len(ends)] + channel[ends], minlength=N_BINS**2)
            joint = blur @ (counts.reshape(N_BINS, N_BINS) / len(ends)) @ blur.T
            total += _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint)
        return total / len(channels)

    return information_at


def _bin_numbers(channel: NDArray[np.float64]) -> NDArray[np.uint8]:
    # Quantiles, so that one spike cannot squeeze everything else into a single bin.
    low, high = np.quantile(channel, [0.001, 0.999])
    if low == high:
        low, high = channel.min(), channel.max()
    return np.clip((channel - low) * (N_BINS / (high - low)), 0, N_BINS - 1).astype(np.uint8)


def _entropy(probabilities: NDArray[np.float64]) -> float:
    return -float(np.vdot(probabilities, np.log(probabilities + 1e-300)))
