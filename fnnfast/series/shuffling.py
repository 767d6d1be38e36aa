"""Surrogates: noise with the spectrum, and the values, of a given series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.bridges import bridged
from fnnfast.series.recording import Recording

METHODS = ("iaaft", "phase", "shuffle")
MAX_ROUNDS = 100
SETTLED = 0.01  # A round must cut the error in the spectrum by this share.
MAX_VALUES = 2**30  # 8 GiB
END_CHOICES, END_SAMPLES = 512, 4


def surrogates(x: Any, n: int = 19, method: str = "iaaft", *, seed: Any = 0) -> Any:
    """Make ``n`` random series that keep the linear properties of ``x``, and nothing more.

    The Fourier transform joins the end of a series to its start, and a jump there makes the
    surrogates rougher than the data. So test, and pass here, ``match_ends(x)``.

    Parameters
    ----------
    x : Recording or array_like
        Each trial is shuffled on its own. Gaps stay, and channels keep their cross-correlations.
    n : int
    method : {"iaaft", "phase", "shuffle"}
        ``"phase"`` draws new Fourier phases, and keeps the spectrum exactly. ``"shuffle"``
        reorders the samples, and keeps only their values. ``"iaaft"`` keeps the values exactly
        and the spectrum closely, by imposing the two in turn.
    seed : int, Generator or None

    Returns
    -------
    ndarray of shape (n, *x.shape)
        For a list of trials, a list of ``n`` such lists.

    References
    ----------
    Theiler et al., Physica D 58, 77 (1992). Schreiber and Schmitz, Phys. Rev. Lett. 77, 635
    (1996). Prichard and Theiler, Phys. Rev. Lett. 73, 951 (1994).

    Examples
    --------
    >>> surrogates(np.sin(np.arange(500) / 7), 19).shape
    (19, 500)
    """
    recording = Recording.of(x)
    n = check_count(n, "n", maximum=MAX_VALUES // recording.samples.size)
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    random, copies = np.random.default_rng(seed), np.empty((n, *recording.samples.shape))
    for begin, trial in zip(recording.bounds, recording.trials, strict=False):
        if len(trial):
            whole = trial if method == "shuffle" else bridged(trial, random)
            for copy in copies[:, begin : begin + len(trial)]:
                if method == "iaaft":
                    copy[:] = _iaaft(trial, whole, random)
                else:
                    copy[:] = (
                        new_phases(whole, 1, random)
                        if method == "phase"
                        else _shuffled(trial, random)
                    )
    copies[:, np.isnan(recording.samples)] = np.nan
    copies = copies[..., 0] if recording.is_flat else copies
    return [recording.per_trial(copy) for copy in copies] if recording.is_list else copies


def match_ends(x: Any) -> Any:
    """Trim up to a tenth from each end of a series, or of each trial, so that the ends join.

    The samples that follow the new end come as close as they can to the first few.

    References
    ----------
    Schreiber and Schmitz, Physica D 142, 346 (2000), section 4.5.
    """
    recording = Recording.of(x)
    scale, trials = recording.mean_and_scale[1], []
    for trial in recording.trials:
        choices = np.arange(min(len(trial) // 10 - END_SAMPLES, END_CHOICES))
        if len(choices):
            stops = len(trial) - END_SAMPLES - choices
            jumps = sum(
                np.square((trial[choices + i, None] - trial[stops + i]) / scale).sum(axis=2)
                for i in range(END_SAMPLES)
            )
            start, stop = divmod(np.nan_to_num(jumps, nan=np.inf).argmin(), len(choices))
            trial = trial[start : stops[stop]]
        trials.append(trial[:, 0] if recording.is_flat else trial)
    return trials if recording.is_list else trials[0]


def _shuffled(trial: Floats, random: np.random.Generator) -> Floats:
    """Reorder the rows, among those that have their gaps in the same channels."""
    gaps = np.isnan(trial).T
    copy = np.empty_like(trial)
    copy[np.lexsort(gaps)] = trial[np.lexsort((random.random(len(trial)), *gaps))]
    return copy


def new_phases(trial: Any, count: int, random: np.random.Generator) -> Any:
    """Return ``count`` series with a trial's spectrum, gaps and precision, at random phases."""
    spectrum = fft.rfft(bridged(trial, random), axis=0)
    angles = 2 * np.pi * random.random((count, len(spectrum), 1), trial.dtype)
    angles[:, 0] = 0
    if len(trial) % 2 == 0:  # The fastest wave has only a sign.
        angles[:, -1] = np.pi * (angles[:, -1] > np.pi)
    copies = fft.irfft(spectrum * (np.cos(angles) + 1j * np.sin(angles)), len(trial), axis=1)
    copies[:, np.isnan(trial)] = np.nan
    return copies


def _iaaft(trial: Floats, whole: Floats, random: np.random.Generator) -> Floats:
    known = [np.flatnonzero(~np.isnan(channel)) for channel in trial.T]
    ordered = [np.sort(channel[at]) for channel, at in zip(trial.T, known, strict=True)]
    # In common units, so that every channel has the same say in the phases.
    ranges = np.array([values[-1] - values[0] if len(values) else 0 for values in ordered])
    ranges[ranges == 0] = 1
    wanted = fft.rfft(whole / ranges, axis=0)
    copy, error = _shuffled(whole, random), np.inf
    for _ in range(MAX_ROUNDS):
        spectrum = fft.rfft(copy / ranges, axis=0)
        # The nearest spectrum in which all channels are turned by the same angles.
        turns = _unit((spectrum * wanted.conj()).sum(axis=1))
        nearest = wanted * turns[:, None]
        previous, error = error, float(np.linalg.norm((spectrum - nearest)[1:]))
        if error >= (1 - SETTLED) * previous:
            break
        copy = fft.irfft(nearest, len(trial), axis=0) * ranges
        for channel, (at, values) in enumerate(zip(known, ordered, strict=True)):
            copy[at[copy[at, channel].argsort()], channel] = values
    return copy


def _unit(numbers: NDArray[np.complex128]) -> NDArray[np.complex128]:
    sizes = np.abs(numbers)
    return np.divide(numbers, sizes, out=np.ones_like(numbers), where=sizes > 0)
