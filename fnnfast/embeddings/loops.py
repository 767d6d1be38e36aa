"""The axes from which a rhythm is seen as a loop."""

import numpy as np

from fnnfast.series.checks import Series

SHRINK = 0.9  # No other axis is longer than this share of the loop's shorter one.


def facing_the_loop(z: Series, later: Series) -> Series:
    """Return the matrix ``M`` for which the first two columns of ``z @ M`` show the loop.

    Their plane is that in which the path, from the rows ``z`` to the rows ``later``, sweeps the
    largest area. ``M`` is a rotation, but that it shortens any longer axis across the plane.
    """
    z, later = z - z.mean(0), later - z.mean(0)
    axes = np.linalg.svd(z.T @ later - later.T @ z)[0]
    loop, others = (_principal(z, part) for part in (axes[:, :2], axes[:, 2:]))
    limit, sizes = SHRINK * (z @ loop).std(0).min(), (z @ others).std(0)
    return np.hstack([loop, others * limit / np.maximum(sizes, limit)])


def _principal(z: Series, axes: Series) -> Series:
    """Turn the axes, within their span, to the principal ones, each with a fixed sign."""
    within = z @ axes
    axes = axes @ np.linalg.eigh(within.T @ within)[1][:, ::-1]
    return axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])])
