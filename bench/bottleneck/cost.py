"""The time of a forward and backward pass, beside the bare loss's."""

from collections.abc import Callable

import torch
from torch import Tensor

from bench.bottleneck.systems import SYSTEMS
from bench.timing import best_time, print_table
from fnnfast import FNNBottleneck, FNNLoss

from .runs import Setting, train, windows

ROWS = 1024
TRAINING_STEPS = 600


def print_costs(widths: list[int], budget: float) -> None:
    lorenz = next(system for system in SYSTEMS if system.name == "Lorenz")
    table = []
    for units in widths:
        torch.manual_seed(0)
        neck = FNNBottleneck(units)
        table.append(_costs("Gaussian", FNNBottleneck(units), torch.randn(ROWS, units), budget))
        encoder, _ = train(Setting(lorenz, "dense", units, 128, 3e-3, 0, 0), neck, TRAINING_STEPS)
        seen, _ = windows(lorenz, 0)
        table.append(
            _costs("trained", neck, encoder(seen[torch.randperm(len(seen))[:ROWS]]), budget)
        )
    print_table(table)
    print_table([overheads(rows, budget) for rows in (16, 128, ROWS)])


def _costs(latents: str, neck: FNNBottleneck, h: Tensor, budget: float) -> dict[str, object]:
    h, upstream = h.detach().requires_grad_(), torch.randn_like(h)
    z, one = neck.normalize(h).detach(), torch.ones(())  # The losses search the same points.
    assert neck.penalty is not None

    def step() -> object:
        return torch.autograd.grad(neck(h), (h, neck.raw_gain), (upstream, one))

    step()  # The first call imports parts of torch.
    whole = best_time(step, budget)
    bare, own = (_time(loss, z, budget) for loss in (FNNLoss(0.1), neck.penalty))
    return {
        "latents": latents,
        "units": neck.n_units,
        "FNNBottleneck, ms": 1e3 * whole,
        "FNNLoss(0.1), ms": 1e3 * bare,
        "ratio": whole / bare,
        "its own penalty, ms": 1e3 * own,
        "ratio to that": whole / own,
    }


def overheads(rows: int, budget: float, device: str = "cpu") -> dict[str, object]:
    """Ten Gaussian units. In the smallest batch, nearly all of the time is the host's."""
    z, neck = torch.randn(rows, 10, device=device), FNNBottleneck(10).to(device)
    losses: dict[str, Callable[[Tensor], Tensor]] = {
        "sum of squares": lambda z: z.square().sum(),
        "FNNLoss": FNNLoss(0.1),
        "with momentum": FNNLoss(0.1, momentum=0.02),
        "FNNBottleneck": lambda h: neck(h)[1],
    }
    times = {f"{name}, µs": 1e6 * _time(loss, z, budget) for name, loss in losses.items()}
    return {"rows": rows, **times}


def _time(loss: Callable[[Tensor], Tensor], z: Tensor, budget: float) -> float:
    def step() -> None:
        torch.autograd.grad(loss(z), z)
        if z.is_cuda:
            torch.cuda.synchronize(z.device)

    z = z.detach().requires_grad_()
    step()
    return best_time(step, budget)
