"""The searches as torch operators, which compile, vmap and CUDA graphs treat as one step.

`z` is (..., B, L) with separate models on the leading axes, and `times` is (..., B).
No operator has a gradient.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from . import fallback, kernels
from .backends import has_kernels

_library = torch.library.Library("fnnfast", "DEF")


def define(
    name: str,
    signature: str,
    run: Callable[..., Any],
    fake: Callable[..., Any],
    run_stacked: Callable[..., Any],
) -> Callable[..., Any]:
    """Register an operator, with its forms for the compiler's stand-ins and for vmap."""
    _library.define(name + signature)
    _library.impl(name, run, "CompositeExplicitAutograd")
    operator = getattr(torch.ops.fnnfast, name).default
    torch.library.register_fake(operator, fake, lib=_library)
    torch.library.register_vmap(operator, run_stacked, lib=_library)
    return operator


def models_first(models: int, in_dims: Sequence[int | None], given: Sequence[Any]) -> Iterator[Any]:
    """The arguments that vmap gives, with a first axis of models on every tensor."""
    for value, dim in zip(given, in_dims, strict=True):
        if isinstance(value, Tensor):
            value = value.expand(models, *value.shape) if dim is None else value.movedim(dim, 0)
        yield value


def _search(name: str, signature: str, fake: Callable[..., Any]) -> Callable[..., Any]:
    def run(z: Tensor, *arguments: Any) -> Any:
        return getattr(kernels if has_kernels(z) else fallback, name)(z, *arguments)

    def run_stacked(info: Any, in_dims: tuple[int | None, ...], *arguments: Any) -> Any:
        result = operator(*models_first(info.batch_size, in_dims, arguments))
        return result, (0, 0) if isinstance(result, tuple) else 0

    operator = define(name, signature, run, fake, run_stacked)
    return operator


def _fake_counts(z: Tensor, *_: Any) -> Tensor:
    return z.new_empty((*z.shape[:-2], z.shape[-1]), dtype=torch.int64)


def _fake_neighbors(
    z: Tensor, times: Tensor | None, k: int, theiler: float, queries: int
) -> tuple[Tensor, Tensor]:
    shape = (*z.shape[:-2], z.shape[-1], queries, k)
    return z.new_empty(shape), z.new_empty(shape, dtype=torch.int64)


def _fake_distances(z: Tensor) -> Tensor:
    return z.new_empty((*z.shape[:-1], *z.shape[-2:]))


_TEST = "SymInt k, float theiler, SymInt begin, SymInt end, int criterion, float rtol, float atol"

# Entry 0 counts the (row, neighbour) pairs of rows begin..end, and entry m those that unit m
# shows to be false. All are zero if z is not finite.
false_counts = _search(
    "false_counts", f"(Tensor z, Tensor? times, {_TEST}) -> Tensor", _fake_counts
)
neighbors = _search(
    "neighbors",
    "(Tensor z, Tensor? times, SymInt k, float theiler, SymInt queries) -> (Tensor, Tensor)",
    _fake_neighbors,
)
distances = _search("distances", "(Tensor z) -> Tensor", _fake_distances)
