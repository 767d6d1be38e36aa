"""The compiled back ends. Tensors go in as addresses, so the extension needs no libtorch.

Here, as in the fallback, `z` is (..., B, L): leading axes are separate models.
"""

import math
from typing import Any

import torch
from torch import Tensor

# isort: split
import _fnnfast

from .choices import choices


def false_counts(z: Tensor, times: Tensor | None, *settings: Any) -> Tensor:
    counts, request = _counting(z, *settings)
    _search(request, z, times)
    return counts


def loss_terms(
    z: Tensor,
    times: Tensor | None,
    settings: tuple[Any, ...],
    weighing: tuple[float, float, bool, bool, float],
    smoothed: Tensor | None = None,
    momentum: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """The loss of one model, the gradient's slopes, and F̄_1 .. F̄_L.

    `weighing` is the strength, the cutoff, whether weights are monotone and soft, and the F̄ at
    which they end. `smoothed` moves in place: it must be contiguous, have z's type and device,
    and hold at least L values.
    """
    _counts, request = _counting(z, *settings)
    loss, slopes = z.new_empty(()), z.new_empty(z.shape[-1])
    fractions = torch.empty_like(slopes)
    request.weigh_into(
        *weighing,
        momentum,
        0 if smoothed is None else smoothed.data_ptr(),
        loss.data_ptr(),
        slopes.data_ptr(),
        fractions.data_ptr(),
    )
    _search(request, z, times)
    return loss, slopes, fractions


def neighbors(
    z: Tensor, times: Tensor | None, k: int, theiler: float, queries: int
) -> tuple[Tensor, Tensor]:
    distances = z.new_empty((*z.shape[:-2], z.shape[-1], queries, k))
    indices = torch.empty_like(distances, dtype=torch.int64)
    request = _fnnfast.Request(k, theiler, 0, queries)
    request.list_into(distances.data_ptr(), indices.data_ptr())
    _search(request, z, times)
    return distances, indices


def distances(z: Tensor) -> Tensor:
    z = z.contiguous()
    out = z.new_empty((*z.shape[:-1], *z.shape[-2:]))
    if z.is_cpu:
        _fnnfast.cpu_distances(_batch(z), out.data_ptr(), torch.get_num_threads())
    else:
        with torch.cuda.device(z.get_device()):
            _fnnfast.cuda_distances(_batch(z), out.data_ptr(), _stream(z))
    return out


def _counting(
    z: Tensor,
    k: int,
    theiler: float,
    begin: int,
    end: int,
    criterion: int,
    rtol: float,
    atol: float,
) -> tuple[Tensor, _fnnfast.Request]:
    *models, _, units = z.shape
    counts = z.new_empty((*models, units), dtype=torch.int64)
    request = _fnnfast.Request(k, theiler, begin, end)
    request.count_into(counts.data_ptr(), criterion, rtol, atol)
    return counts, request


def _search(request: _fnnfast.Request, z: Tensor, times: Tensor | None) -> None:
    z = z.contiguous()
    if times is not None:
        if not times.is_floating_point():
            times = times.long()
            times = times - times[..., :1]  # Nanosecond clocks do not fit a double.
        times = times.double().contiguous()
    batch = _batch(z, times)
    chosen = choices.get()
    if z.is_cpu:
        threads = torch.get_num_threads()
        _fnnfast.cpu_search(batch, request, chosen.pruning, chosen.instruction_set, threads)
        return
    with torch.cuda.device(z.get_device()):
        size = _fnnfast.cuda_scratch_bytes(batch, request, chosen.pruning)
        scratch = z.new_empty(size, dtype=torch.uint8)
        _fnnfast.cuda_search(batch, request, chosen.pruning, scratch.data_ptr(), _stream(z))


def _batch(z: Tensor, times: Tensor | None = None) -> _fnnfast.Batch:
    *models, rows, units = z.shape
    is_double = z.dtype == torch.float64
    # The operators are reachable through torch.ops, past the checks of the public functions.
    if not is_double and z.dtype != torch.float32:
        raise TypeError(f"z must be float32 or float64, not {z.dtype}")
    if times is not None and (times.shape != z.shape[:-1] or times.device != z.device):
        raise ValueError("times must have one value for each row of z, on its device")
    times_address = 0 if times is None else times.data_ptr()
    return _fnnfast.Batch(z.data_ptr(), times_address, is_double, math.prod(models), rows, units)


def _stream(z: Tensor) -> int:
    # torch.cuda.current_stream builds a Python object, which takes longer than a launch.
    return torch._C._cuda_getCurrentRawStream(z.get_device())
