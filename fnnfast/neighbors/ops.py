"""The searches as torch operators, which compile, vmap and CUDA graphs treat as one step.

`z` is (..., B, L) with separate models on the leading axes, and `times` is (..., B).
No operator has a gradient.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import fallback, kernels
from .backends import has_kernels

_library = torch.library.Library("fnnfast", "DEF")


def _define(name: str, signature: str, fake: Callable[..., Any]) -> Callable[..., Any]:
    def run(z: Tensor, *arguments: Any) -> Any:
        return getattr(kernels if has_kernels(z) else fallback, name)(z, *arguments)

    def run_stacked(info: Any, in_dims: tuple[int | None, ...], *arguments: Any) -> Any:
        def stacked(value: Any, dim: int | None) -> Any:
            if not isinstance(value, Tensor):
                return value
            if dim is None:
                return value.expand(info.batch_size, *value.shape)
            return value.movedim(dim, 0)

        result = operator(*map(stacked, arguments, in_dims, strict=True))
        return result, (0, 0) if isinstance(result, tuple) else 0

    _library.define(name + signature)
    _library.impl(name, run, "CompositeExplicitAutograd")
    operator = getattr(torch.ops.fnnfast, name).default
    torch.library.register_fake(operator, fake, lib=_library)
    torch.library.register_vmap(operator, run_stacked, lib=_library)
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
false_counts = _define(
    "false_counts", f"(Tensor z, Tensor? times, {_TEST}) -> Tensor", _fake_counts
)
neighbors = _define(
    "neighbors",
    "(Tensor z, Tensor? times, SymInt k, float theiler, SymInt queries) -> (Tensor, Tensor)",
    _fake_neighbors,
)
distances = _define("distances", "(Tensor z) -> Tensor", _fake_distances)
