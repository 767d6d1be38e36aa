"""The states that an analysis works on: its own reconstruction of a series, or the user's.

Either comes as `Windows`, whose ``rows()`` are the states and whose ``ends`` are the positions,
in the series, of the samples that they describe.
"""

import math
from typing import Any

import numpy as np

from fnnfast._checks import check_count
from fnnfast.series import choose_delay, estimate_dimension
from fnnfast.series.checks import Series, as_columns, is_trial_list
from fnnfast.series.recording import Recording
from fnnfast.series.windows import ROWS_PER_CHUNK, Taps, Windows

FALSE_SHARE = 0.02  # Noise leaves a floor of false neighbours; this much above it will do.
FADING_TAPS, FADE = 24, 4.0  # The oldest tap of a fading window weighs exp(-FADE).
COMPONENTS = 10
USABLE_SHARE = 0.4  # Gaps and short trials shorten a window until this share of them is whole.
COVARIANCE_ROWS = 10_000


def as_states(recording: Recording) -> Windows:
    """Take each complete row of a recording as a state, as it stands."""
    return Windows(recording, Taps.even(1))


def given_states(x: Any, embedding: Any) -> Windows:
    """Line up the user's reconstruction with the series ``x``.

    ``embedding`` is a fitted estimator, or rows of which the last describes the last sample;
    for a list of trials, a list of such rows. A row with NaN is left out. Nothing is rescaled.
    """
    recording = Recording.of(x)
    if hasattr(embedding, "transform") and hasattr(embedding, "fit"):  # not a DataFrame
        embedding = embedding.transform(x)
    pieces = list(embedding) if is_trial_list(embedding) else [embedding]
    if len(pieces) != len(recording.lengths):
        raise ValueError(
            f"embedding needs one array of rows for each of the {len(recording.lengths)} "
            f"trials of {recording.label}, but has {len(pieces)}"
        )
    pieces = [as_columns(piece, "embedding") for piece in pieces]
    widths = {piece.shape[1] for piece in pieces if piece.size}
    if len(widths) != 1:
        raise ValueError(f"embedding must have one width in all trials, not {sorted(widths)}")
    rows = np.full((len(recording), widths.pop()), np.nan)
    for piece, length, end in zip(pieces, recording.lengths, recording.bounds[1:], strict=True):
        if len(piece) > length:
            raise ValueError(
                f"embedding has {len(piece)} rows for {length} samples of {recording.label}; "
                "its last row must describe the last sample, and each row one sample"
            )
        if piece.size:
            rows[end - len(piece) : end] = piece
    return as_states(recording.with_samples(rows))


def delay_states(x: Any, dimension: int | None = None, delay: int | None = None) -> Windows:
    """Return ``dimension`` delays of each channel, in the channels' own units.

    By default the delay is `choose_delay`'s, and the dimension is the first at which false
    neighbours level off.
    """
    recording = Recording.of(x)
    delay = choose_delay(recording) if delay is None else check_count(delay, "delay")
    if dimension is None:
        estimate = estimate_dimension(recording, delay, noise_test=delay == 1)
        false = estimate.false_fractions
        dimension = 1 + int(np.argmax(false <= false.min() + FALSE_SHARE))
        if estimate.verdict == "noise":
            dimension = 1  # Successive states would share samples, and so seem to follow a rule.
    return Windows(recording, Taps.even(check_count(dimension, "dimension"), delay))


def chosen_states(x: Any, embedding: Any, dimension: int | None, delay: int | None) -> Windows:
    """Return the user's reconstruction if there is one, and otherwise delay coordinates."""
    if embedding is None:
        return delay_states(x, dimension, delay)
    if dimension is not None or delay is not None:
        raise ValueError("give embedding, or dimension and delay, but not both")
    return given_states(x, embedding)


def fading_states(recording: Recording, span: float) -> Windows:
    """Return the principal components of a window of about ``span`` samples.

    Older samples weigh less: they average out noise and undo folds, but chaos has made them a
    wild function of the present state.
    """
    if recording.channels > COMPONENTS:
        recording = principal_states(as_states(recording)).recording
    lag = math.ceil(span / FADING_TAPS)
    count = max(1, round(span / lag))
    windows = Windows(recording, Taps.even(count, lag, width=lag))
    while count > 2 and len(windows) < USABLE_SHARE * recording.complete.sum():
        count = count * 3 // 4
        windows = Windows(recording, Taps.even(count, lag, width=lag))
    weights = np.exp(-FADE * np.array(windows.taps.backs) / span)
    return principal_states(windows, np.repeat(weights, recording.channels))


def principal_states(windows: Windows, weights: Series | float = 1.0) -> Windows:
    """Return the leading principal components of weighted windows, unwhitened."""
    if not len(windows):
        return as_states(windows.recording.with_samples(np.full(len(windows.recording), np.nan)))
    sample = windows.spread(COVARIANCE_ROWS).rows()
    weights = weights / (np.abs(sample).max() or 1) * np.ones(sample.shape[1])
    mean = sample.mean(axis=0)
    centered = (sample - mean) * weights
    axes = np.linalg.eigh(centered.T @ centered)[1][:, ::-1][:, :COMPONENTS] * weights[:, None]
    rows = np.full((len(windows.recording), axes.shape[1]), np.nan)
    for start in range(0, len(windows), ROWS_PER_CHUNK):
        part = slice(start, start + ROWS_PER_CHUNK)
        rows[windows.ends[part]] = (windows.rows(part) - mean) @ axes
    return as_states(windows.recording.with_samples(rows))
