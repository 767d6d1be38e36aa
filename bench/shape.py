"""How well an embedding keeps a signal's shape, and the linear embedding that is built to."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

import fnnfast
from fnnfast._arrays import Floats
from fnnfast.series.scale import estimate_scale
from fnnfast.series.windows import Taps

STRETCH, SMOOTHING = 0.4, 0.03  # in cycles
POINTS, PAIRS = 12, 5000


def shape(x: Floats, z: Floats, cycle: float, flat: bool = False) -> float:
    """Correlate distances in ``z`` with those between the smoothed signal's last 0.4 cycles.

    The last row of ``z`` describes the last sample. With ``flat``, the baseline is left out.
    """
    x = x - uniform_filter1d(x, round(cycle)) if flat else x
    smooth, clock = gaussian_filter1d(x, max(SMOOTHING * cycle, 0.3)), np.arange(len(x))
    backs = np.linspace(0, STRETCH * max(cycle, 10), POINTS)
    stretches = np.interp(clock[-len(z) :, None] - backs, clock, smooth)
    i, j = np.random.default_rng(0).integers(len(z), size=(2, PAIRS))
    distances = [np.linalg.norm(rows[i] - rows[j], axis=1) for rows in (z, stretches)]
    return float(np.corrcoef(distances[0], distances[1])[0, 1])


class ShortETD(fnnfast.ETDEmbedding):
    """Principal components of the last 0.4 cycles, smoothed without reading the future."""

    def choose_taps(self, recording: Any) -> Taps:
        cycle = max(estimate_scale(recording).cycle, 10)
        lag, width = max(1, round(STRETCH * cycle / POINTS)), max(1, round(1.5 * SMOOTHING * cycle))
        count = max(round(STRETCH * cycle / lag), self.n_latent)
        return Taps.even(count, lag, width, passes=2)
