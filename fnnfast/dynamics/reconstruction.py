"""The states that an analysis works on: its own reconstruction of a series, or the user's.

Either comes as `Windows`, whose ``rows()`` are the states and whose ``ends`` are the positions,
in the series, of the samples that they describe.
"""

from typing import Any

import numpy as np

from fnnfast._checks import check_count
from fnnfast.series import choose_delay, estimate_dimension
from fnnfast.series.checks import as_columns, is_trial_list
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows

TAPS_WITHOUT_DIMENSION = 5  # where no number of delays unfolds the series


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

    By default the delay is `choose_delay`'s, and the dimension is `estimate_dimension`'s.
    """
    recording = Recording.of(x)
    delay = choose_delay(recording) if delay is None else check_count(delay, "delay")
    if dimension is None:
        dimension = estimate_dimension(recording, delay=delay).dimension or TAPS_WITHOUT_DIMENSION
    return Windows(recording, Taps.even(check_count(dimension, "dimension"), delay))
