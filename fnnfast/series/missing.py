"""Codes such as -999, which instruments write where a sample is missing."""

import numpy as np

from fnnfast.series.recording import Recording

_NINES = [10.0**digits - last for digits in range(2, 10) for last in (1, 0.1, 0.01, 0.001)]
# Well logs, the ends of 16-bit and 32-bit integers, and the fill values of netCDF and its kin.
_OTHERS = [999.25, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 1e20, 1e30, 1e35]
_FILLS = [9.969209968386869e36, float(np.finfo(np.float32).max)]
_MAGNITUDES = np.array([*_NINES, *_OTHERS, *_FILLS])
# A count can reach 99, but hardly -99. In float32, since the file may have held no more digits.
CODES = np.sort(np.concatenate([-_MAGNITUDES, _MAGNITUDES[1:]])).astype(np.float32)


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
