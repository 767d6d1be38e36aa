"""How torch is running the present call. Every use of torch's private state is here."""

import torch
from torch import Tensor


def in_transform() -> bool:
    """Whether it is inside vmap, grad or another function of torch.func."""
    return torch._C._are_functorch_transforms_active()


def is_traced() -> bool:
    """Whether its tensors are stand-ins of the compiler or torch.func, which must not be kept."""
    return torch.compiler.is_compiling() or in_transform()


def is_unobserved(z: Tensor) -> bool:
    """Whether no tracer, mode or subclass needs to see `z` pass through an operator."""
    observed = torch._C._len_torch_dispatch_stack() or torch._C._is_tracing()
    return not observed and type(z) in (Tensor, torch.nn.Parameter)


def is_recomputing() -> bool:
    """Whether activation checkpointing is repeating a forward pass, inside the backward one."""
    return not torch.compiler.is_compiling() and torch._C._current_graph_task_id() != -1
