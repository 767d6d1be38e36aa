"""Codes such as -999, which instruments write where a sample is missing."""

import numpy as np

from fnnfast.series.recording import Recording

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 7) for part in range(3)]
# Well logs, the ends of 16-bit and 32-bit integers, and the fill values of netCDF and its kin.
_OTHERS = [999.25, 9_999_999, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1]
_FILLS = [1e20, 1e30, 1e35, 9.96921e36, float(np.finfo(np.float32).max)]
# In float32, since the file may have held no more digits; there 999999.99 is a plain million.
_MAGNITUDES = np.setdiff1d(np.array([*_NINES, *_OTHERS, *_FILLS], np.float32), np.float32(1e6))
CODES = np.concatenate([-_MAGNITUDES[::-1], _MAGNITUDES[1:]])  # A count can well reach +99.


def check_missing_codes(recording: Recording) -> None:
    """Raise an error that names a customary code for "missing", if it stands in for samples.

    A value counts if it is one of `CODES`, and lies further from the other values of its
    channel than they are wide. A spike of any other height is data.
    """
    samples = recording.samples
    extremes = np.stack([np.fmin.reduce(samples), np.fmax.reduce(samples)])
    for channel in np.flatnonzero(_is_code(extremes).any(axis=0)):
        values = samples[:, channel]
        for code in extremes[:, channel][_is_code(extremes[:, channel])]:
            others = values[~_is_code(values) & ~np.isnan(values)]
            if len(others) and 0 < np.ptp(others) < np.abs(others - code).min():
                name = recording.names[channel] if recording.names else channel
                column = f"column {name} of " * (recording.channels > 1)
                raise ValueError(
                    f"{column}{recording.label} has {code:.7g} in {(values == code).sum()} of its "
                    f"samples, while the others lie from {others.min():.3g} to {others.max():.3g}; "
                    "if that marks a missing value, replace it with NaN"
                )


def _is_code(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    return CODES.take(CODES.searchsorted(rounded), mode="clip") == rounded
