"""Batches that stress a neighbour search."""

import numpy as np
from hypothesis import strategies as st

KINDS = ("gaussian", "curve", "grid", "duplicates", "offset", "equal", "scales", "trained")


def cloud(kind, rows, units, seed=0, dtype=np.float32):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((rows, units))
    if kind == "curve":
        angles = rng.uniform(0, 60, (rows, 1)) * np.arange(1, units + 1) ** 0.5
        z = np.sin(angles) * np.where(np.arange(units) < 3, 1, 1e-3)
    elif kind == "trained":  # The spare units change no neighbours, a few, or many.
        z = z * np.where(np.arange(units) < 2, 1, 10.0 ** -rng.integers(3, 6, units))
        z[::50, 2:] *= 5
    elif kind == "grid":
        z = z.round()
    elif kind == "duplicates":
        z = z[rng.integers(0, max(3, rows // 5), rows) % rows]
    elif kind == "offset":
        z = z + 1e5
    elif kind == "equal":
        z = np.full_like(z, 0.7)
    elif kind == "scales":
        z = z * 10.0 ** rng.integers(-12, 6, (rows, 1))
    return z.astype(dtype)


@st.composite
def searches(draw, max_rows=150):
    """A batch, k, and the keywords that choose candidates and queries."""
    rows, units = draw(st.integers(2, max_rows)), draw(st.integers(2, 7))
    seed = draw(st.integers(0, 2**16))
    dtype = draw(st.sampled_from([np.float32, np.float64]))
    z = cloud(draw(st.sampled_from(KINDS)), rows, units, seed, dtype)
    k = min(draw(st.sampled_from([1, 1, 2, 3, 9, 40, rows])), rows - 1)
    options = {"queries": draw(st.none() | st.integers(1, rows))}
    if draw(st.booleans()):
        options["times"] = np.random.default_rng(seed).integers(0, rows, rows)
        options["theiler"] = draw(st.sampled_from([0, 2, rows // 2]))
    return z, k, options
