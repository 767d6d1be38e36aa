"""How fast the distance to a state's neighbours grows with their rank, at each scale."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, ndtri

from fnnfast._arrays import Floats, Indices
from fnnfast.neighbors import Library
from fnnfast.series.axes import moments, principal_axes
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME, spread_rows
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import Taps, Windows, fading_windows

TAPS_PER_CYCLE, FADE = 14, 1.5
QUERIES, MOST_AXES = 400, 16
NOISE_TAPS = 12
ABOVE_NOISE = 1.2  # the least radius, over the distance that noise alone puts between two states
ROOM = 1.05  # times the logarithm of the number of cycles: the most dimensions that they can show
RESOLUTION = 1e-8  # of the total variance. States closer than this are one state.


class Curve(NamedTuple):
    """The dimension at each scale."""

    ranks: Indices
    slopes: Floats
    first: int  # the first that white noise and the sampling leave alone
    is_blurred: bool  # whether white noise reaches that one, and so all of them
    most: float  # the largest slope that the states could show at the last rank


def slope_curve(
    recording: Recording, cycle: float, cycles: float, noise: Floats, last: float = math.inf
) -> Curve:
    """Measure the slope from each rank, 4, 8, 16, ... up to ``last``, to four times that rank."""
    turn = max(cycle, LONGEST_MAP_CYCLE)
    lag = max(1, round(turn / TAPS_PER_CYCLE))
    every, weights = fading_windows(recording, cycles * turn, lag, FADE)
    windows = every.spread(SOME)
    ranks = 2 ** np.arange(2, min(len(windows) // 4, int(min(4 * last, SOME))).bit_length())
    if len(ranks) < 3:
        return Curve(ranks[:0], np.empty(0), 0, False, 0.0)
    states, noise_variances = _states(windows, weights, noise)
    library = Library(
        states.astype(np.float32), windows.times, theiler_window(recording, at_least=cycle)
    )
    squared = library.nearest(int(ranks[-1]), spread_rows(len(states), QUERIES, seed=1))[0]
    squared = squared[:, ranks - 1].astype(np.float64)

    # A state that comes back exactly, or has too few neighbours, has no slope.
    usable = (squared[:, :-2] > RESOLUTION * states.var(axis=0).sum()) & np.isfinite(squared[:, 2:])
    near, far = (
        np.exp(np.log(np.where(usable, part, 1)).sum(axis=0) / usable.sum(axis=0).clip(1))
        for part in (squared[:, :-2], squared[:, 2:])
    )
    # Noise adds the same to every squared distance, from the axes that lie across the attractor.
    across = np.minimum(2 * noise_variances[2:].sum(), 0.9 * near)
    growth = np.log((far - across) / (near - across)) / 2
    rises = digamma(ranks[2:]) - digamma(ranks[:-2])
    slopes = np.divide(rises, growth, out=np.zeros(len(rises)), where=growth > 0)

    ranks, per_cycle = ranks[:-2], cycle * len(windows) / len(every)
    blurred = near <= ABOVE_NOISE**2 * 2 * noise_variances.sum()
    # Fewer neighbours than a quarter of a cycle holds would all lie on one pass of the orbit.
    clear = ~blurred & (ranks >= per_cycle / 4) & (usable.mean(axis=0) > 0.1)
    first = min(int(np.r_[clear, True].argmax()), max(len(ranks) - 2, 0))
    # Past this, the neighbours would lie over 1/e of the attractor's size away.
    most = ROOM * math.log(len(states) / max(float(ranks[-1]), per_cycle))
    return Curve(ranks, slopes, first, bool(blurred[first]), most)


def _states(windows: Windows, weights: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Return the principal components that exceed the noise, and the noise's variance in each."""
    rows = windows.rows() * weights
    mean, covariance = moments([rows])
    variances, axes = (part[:MOST_AXES] for part in principal_axes(covariance))
    noise_variances = axes**2 @ (weights * np.resize(noise, len(weights))) ** 2 / windows.taps.lag
    kept = variances > 4 * noise_variances
    kept[:2] = True
    return (rows - mean) @ axes[kept].T, noise_variances[kept]


def white_noise(recording: Recording) -> Floats:
    """Each channel's white noise: what is left by the short filter that best removes its signal."""
    rows = Windows(recording, Taps.even(NOISE_TAPS)).spread(SOME).rows()
    if len(rows) < 4 * NOISE_TAPS:
        return np.zeros(recording.channels)
    rows = (rows - rows.mean(axis=0)).reshape(len(rows), NOISE_TAPS, -1).transpose(2, 0, 1)
    filters = np.linalg.eigh(rows.mT @ rows)[1][..., :1]
    return np.median(np.abs(rows @ filters), axis=(1, 2)) / ndtri(0.75)
