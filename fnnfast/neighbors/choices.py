"""Overrides of the automatic choice of back end."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import torch  # noqa: F401 (before the extension, so that both use torch's OpenMP runtime)

# isort: split
import _fnnfast

INSTRUCTION_SETS = tuple(_fnnfast.instruction_sets())  # Best first.


class Choices(NamedTuple):
    fallback: bool = False
    instruction_set: str = INSTRUCTION_SETS[0]
    pruning: bool | None = None


choices = ContextVar("fnnfast_choices", default=Choices())  # noqa: B039 (immutable)


@contextmanager
def using(
    *, fallback: bool = False, instruction_set: str | None = None, pruning: bool | None = None
) -> Iterator[None]:
    """Override the automatic choices inside a ``with`` block. Results stay the same.

    Parameters
    ----------
    fallback
        Use the chunked torch code on every device.
    instruction_set
        One of ``backend_info()["instruction_sets"]``.
    pruning
        True always builds spatial trees, and False always searches by brute force.
    """
    instruction_set = instruction_set or INSTRUCTION_SETS[0]
    if instruction_set not in INSTRUCTION_SETS:
        raise ValueError(
            f"instruction_set must be one of {INSTRUCTION_SETS} here, not {instruction_set!r}"
        )
    token = choices.set(Choices(fallback, instruction_set, pruning))
    try:
        yield
    finally:
        choices.reset(token)
