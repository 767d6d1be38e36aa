"""Warnings and errors as lines of text, to be kept with a result."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def noting() -> Iterator[list[str]]:
    """Yield a list that, after the block, holds its warnings. They are then given, once each."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += dict.fromkeys(one_line(w.message) for w in caught if w.category is UserWarning)
    for note in notes:
        warnings.warn(note, stacklevel=4)


def one_line(message: object) -> str:
    if isinstance(message, OSError) and message.filename:
        message = f"{message.filename}: {message.strerror}"
    return " ".join(str(message).split()) or type(message).__name__
