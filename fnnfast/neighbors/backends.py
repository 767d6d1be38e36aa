"""Which back end serves a tensor."""

import functools
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch  # Before the extension, so that both use torch's OpenMP runtime.

# isort: split
import _fnnfast

INSTRUCTION_SETS = tuple(_fnnfast.instruction_sets())  # Best first.
_HOST_MEMORY = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")

# OpenMP's threads do not survive a fork, and a child that waits for them hangs, in our kernels as
# in torch's. The workers of torch's DataLoader do the same.
os.register_at_fork(after_in_child=functools.partial(torch.set_num_threads, 1))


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


def has_kernels(z: torch.Tensor) -> bool:
    if choices.get().fallback:
        return False
    return z.is_cpu or (z.is_cuda and _cuda_ready(z.get_device()))


@functools.cache
def _cuda_ready(device: int) -> bool:
    obstacle = _cuda_obstacle(device)
    if obstacle:
        warnings.warn(
            f"fnnfast uses its slower torch fallback on cuda:{device}: {obstacle}",
            RuntimeWarning,
            stacklevel=2,
        )
    return not obstacle


def _cuda_obstacle(device: int) -> str:
    """Why the CUDA kernels cannot run on a device, with the cure; empty if they can."""
    if torch.version.hip:
        return "there are no ROCm kernels"
    if not _fnnfast.cuda_version:
        return "fnnfast was built without CUDA; put nvcc on PATH and reinstall it"
    if not torch.cuda.is_available():
        return "torch sees no GPU; it needs one, a driver and a CUDA build of torch"
    with torch.cuda.device(device):
        error = _fnnfast.cuda_probe()
    return error and (
        f"{error}; update the driver for CUDA {_fnnfast.cuda_version}, "
        "or reinstall fnnfast with an nvcc that suits this driver and GPU"
    )


def check_fits(
    name: str, shape: tuple[int, ...], item_bytes: int, device: torch.device, cure: str
) -> None:
    """Refuse a result that would take over half of the device's memory."""
    needed = math.prod(shape) * item_bytes
    on_gpu = device.type == "cuda"
    memory = torch.cuda.get_device_properties(device).total_memory if on_gpu else _HOST_MEMORY
    if needed > memory // 2:
        raise ValueError(
            f"{name} is too large: a result of shape {shape} needs {needed / 2**30:.1f} GiB, "
            f"over half of the {memory / 2**30:.1f} GiB on {device}; {cure}"
        )


def backend_info() -> dict[str, Any]:
    """Say what will run the neighbour search.

    Returns
    -------
    dict
        ``instruction_set`` in use, the ``instruction_sets`` this CPU offers, ``threads``
        (torch's count), ``cuda_built`` (the toolkit's version, or None), ``cuda`` (whether the
        kernels run on the current GPU) and ``cuda_reason``.
    """
    obstacle = _cuda_obstacle(torch.cuda.current_device() if torch.cuda.is_available() else 0)
    return {
        "instruction_set": choices.get().instruction_set,
        "instruction_sets": INSTRUCTION_SETS,
        "threads": torch.get_num_threads() if _fnnfast.has_openmp else 1,
        "cuda_built": _fnnfast.cuda_version or None,
        "cuda": not obstacle,
        "cuda_reason": obstacle or f"the kernels run on {torch.cuda.get_device_name()}",
    }
