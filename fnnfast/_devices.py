"""Where torch runs, and in what precision."""

from contextlib import AbstractContextManager

import torch


def choose_device(device: str | torch.device | None) -> torch.device:
    """Return the device named, or for None or "auto" a CUDA GPU if there is one, else the CPU."""
    if device is None or device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"device={device!r} cannot be used: {reason}") from None


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    """Leave the caller's autocast block, whose cached copies of the weights would never learn."""
    return torch.autocast(device.type, enabled=False)
