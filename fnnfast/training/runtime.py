"""Process state that training borrows and gives back."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch


def hides_progress(verbose: bool | None) -> bool | None:
    """Return tqdm's ``disable``, for which None means only outside a terminal."""
    return None if verbose is None else not verbose


@contextmanager
def private_randomness(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators, which layers such as dropout use, and restore them after."""
    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


@contextmanager
def one_thread(wanted: bool) -> Iterator[None]:
    """If ``wanted``, keep torch to the calling thread."""
    threads = torch.get_num_threads() if wanted else 1
    if threads > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Treat denormal numbers as zero: closed units decay into them, and CPUs slow down there."""
    was_flushing = sys.float_info.min / 2 == 0
    # New threads inherit the mode for good, so start torch's workers before setting it.
    torch.ones(2**17, device="cpu")
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
