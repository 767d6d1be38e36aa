"""Which back end serves a tensor."""

import functools
import math
import os
import warnings
from typing import Any

import torch  # Before the extension, so that both use torch's OpenMP runtime.

# isort: split
import _fnnfast

from .choices import INSTRUCTION_SETS, choices
from .selfcheck import SEARCHES, disagreement

_HOST_MEMORY = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")

# OpenMP's threads do not survive a fork, and a child that waits for them hangs, in our kernels as
# in torch's. The workers of torch's DataLoader do the same.
os.register_at_fork(after_in_child=functools.partial(torch.set_num_threads, 1))


# For each GPU that has been used, whether its kernels may run.
_trusted: dict[int, bool] = {}


def has_kernels(z: torch.Tensor) -> bool:
    if choices.get().fallback:
        return False
    return z.is_cpu or (z.is_cuda and _cuda_ready(z.get_device()))


def _cuda_ready(device: int) -> bool:
    if device in _trusted:
        return _trusted[device]
    # The check waits for the GPU, which a capture forbids, so it is left for a later call.
    is_capturing = torch.cuda.is_available() and torch.cuda.is_current_stream_capturing()
    obstacle = _cuda_obstacle(device, checking=not is_capturing)
    if obstacle or not is_capturing:
        _trusted[device] = not obstacle
    if obstacle and not _is_fallback_forced():
        warnings.warn(
            f"fnnfast uses its slower torch fallback on cuda:{device}: {obstacle}",
            RuntimeWarning,
            stacklevel=2,
        )
    return not obstacle


def _is_fallback_forced() -> bool:
    return os.environ.get("FNNFAST_FALLBACK", "") not in ("", "0")


def _cuda_obstacle(device: int, checking: bool = True) -> str:
    """Why the CUDA kernels may not run on a device, with the cure; empty if they may."""
    if _is_fallback_forced():
        return "FNNFAST_FALLBACK is set"
    if torch.version.hip:
        return "there are no ROCm kernels"
    if not _fnnfast.cuda_version:
        return "fnnfast was built without CUDA; put nvcc on PATH and reinstall it"
    if not torch.cuda.is_available():
        return "torch sees no GPU; it needs one, a driver and a CUDA build of torch"
    with torch.cuda.device(device):
        error = _fnnfast.cuda_probe()
    if error:
        return (
            f"{error}; update the driver for CUDA {_fnnfast.cuda_version}, "
            "or reinstall fnnfast with an nvcc that suits this driver and GPU"
        )
    if checking and (search := disagreement(torch.device("cuda", device))):
        return (
            f"the kernels disagree with the CPU's on {search}; "
            "please report this, with the output of `fnnfast info`"
        )
    return ""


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
        kernels run on the current GPU, and pass their self-check) and ``cuda_reason``.
    """
    obstacle = _cuda_obstacle(torch.cuda.current_device() if torch.cuda.is_available() else 0)
    return {
        "instruction_set": choices.get().instruction_set,
        "instruction_sets": INSTRUCTION_SETS,
        "threads": torch.get_num_threads() if _fnnfast.has_openmp else 1,
        "cuda_built": _fnnfast.cuda_version or None,
        "cuda": not obstacle,
        "cuda_reason": obstacle
        or f"the kernels run on {torch.cuda.get_device_name()}, and agree with the CPU's in "
        f"{len(SEARCHES)} searches",
    }
