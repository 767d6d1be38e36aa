"""A layer that closes the units a model does not need."""

from collections.abc import Callable
from typing import Any, Literal, cast

import torch
import torch.distributed as dist
from torch import Tensor, nn

from .._checks import check_count, check_number
from ..neighbors.arguments import MAX_ROWS, MAX_UNITS, as_batch
from .fnn import FNNLoss
from .memory import RecentRows
from .penalties import Penalty
from .state import PreciseBuffers, follow_moments

STATISTICS_MOMENTUM = 0.1
ANY_VARIANCE = 1e30  # The first batch has none before it to be wild beside.
LEAST_ACTIVE_SIZE = 0.01  # Of the largest unit. It decides only where there is little noise.


class FNNBottleneck(PreciseBuffers):
    """Placed between an encoder and a decoder, it keeps as few units as unfold the data.

    ``z, penalty = neck(h)`` or ``neck(h, times)``. Each unit of `h` is normalised over the batch
    and multiplied by a learned gain. `fnnfast.FNNLoss` pulls the gains of spare units to zero, and
    noise, added in training, stops the decoder from reading a unit that is merely small.

    Parameters
    ----------
    n_units
        The last axis of `h`. All others are rows.
    strength
        Multiplies the penalty. The default suits a mean squared error on targets of variance 1.
    noise
        The standard deviation of the noise.
    cutoff, momentum, rtol, atol, queries, depth, theiler, group
        Those of `fnnfast.FNNLoss`, with its `soft`, `monotone` and `spread` on. Kennel's own
        `atol` of 2 would call the distant neighbours in many dimensions false.
    memory
        A batch of fewer rows is tested against so many of the latest, so that the count does not
        depend on its size. 0 tests each batch alone.
    gain_speed
        The gain is this times the parameter ``raw_gain``, so Adam moves it so much faster.
    eps
        Added to each unit's variance before it is normalised.
    penalty
        Any function of the noise-free `z`, or None, in place of that `FNNLoss` and its settings.

    Attributes
    ----------
    active_units : Tensor of int64
        The units larger than half of the noise, in order. ``n_active`` counts them.
    gain, sizes : Tensor, (n_units,)
        Each unit's gain, and its standard deviation in `z`.

    Examples
    --------
    >>> encoder, neck, decoder = torch.nn.Linear(20, 32), FNNBottleneck(32), torch.nn.Linear(32, 20)
    >>> x = torch.randn(256, 20)
    >>> z, penalty = neck(encoder(x))
    >>> ((decoder(z) - x).square().mean() + penalty).backward()
    """

    running_mean: Tensor
    running_var: Tensor
    latest_var: Tensor

    def __init__(
        self,
        n_units: int,
        strength: float = 0.05,
        *,
        noise: float = 0.2,
        cutoff: float = 0.01,
        momentum: float = 0.02,
        rtol: float = 8.0,
        atol: float = 3.0,
        queries: int | None = 128,
        depth: int | None = 16,
        memory: int = 1024,
        theiler: float = 0,
        group: dist.ProcessGroup | None = None,
        gain_speed: float = 10.0,
        eps: float = 1e-5,
        penalty: Callable[..., Tensor] | Literal["auto"] | None = "auto",
    ) -> None:
        super().__init__()
        self.n_units = check_count(n_units, "n_units", maximum=MAX_UNITS)
        self.noise = check_number(noise, "noise")
        self.gain_speed, self.eps = check_number(gain_speed, "gain_speed"), check_number(eps, "eps")
        if not (self.gain_speed and self.eps):
            raise ValueError(f"{'eps' if self.gain_speed else 'gain_speed'} must be above 0")
        self.memory: RecentRows | None = None
        if penalty == "auto":
            penalty = FNNLoss(
                strength,
                cutoff=cutoff,
                momentum=momentum,
                soft=True,
                monotone=True,
                rtol=rtol,
                atol=atol,
                theiler=theiler,
                queries=queries,
                spread=True,
                depth=depth,
                group=group,
            )
            if check_count(memory, "memory", minimum=0, maximum=MAX_ROWS):
                self.memory = RecentRows(memory, min(depth or self.n_units, self.n_units))
        elif not (penalty is None or callable(penalty)):
            raise TypeError(f'penalty must be "auto", None or a function of z, not {penalty!r}')
        self.penalty: Callable[..., Tensor] | None = penalty
        self.raw_gain = nn.Parameter(torch.empty(self.n_units))
        self.register_buffer("running_mean", torch.empty(self.n_units))
        self.register_buffer("running_var", torch.empty(self.n_units))
        self.register_buffer("latest_var", torch.empty(self.n_units), persistent=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Open every unit, and forget every batch."""
        nn.init.constant_(self.raw_gain, 1 / self.gain_speed)
        self.running_mean.zero_()
        self.running_var.fill_(1)
        self.latest_var.fill_(ANY_VARIANCE)
        if isinstance(self.penalty, FNNLoss):
            self.penalty.reset(self.n_units)
            self._taper_gains()
        if self.memory is not None:
            self.memory.reset_parameters()

    def _taper_gains(self) -> None:
        """Start early units larger, so that the decoder leans on them and they fold less often."""
        gain: Any = self.raw_gain.detach()
        taper = (4 / (2 + torch.arange(self.n_units, device=gain.device))).clamp(min=0.25)
        if hasattr(gain, "device_mesh"):  # FSDP shards it.
            taper = type(gain).from_local(taper, gain.device_mesh)
        gain.mul_(taper)

    def forward(self, h: Tensor, times: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return `z`, with the shape and type of `h`, and the penalty to add to the loss."""
        z = self.normalize(h)
        penalty = self.penalize(z, times, h)
        return self.add_noise(z).to(h.dtype), penalty

    def normalize(self, h: Tensor) -> Tensor:
        """The noise-free `z`, in float32 or wider: ``gain * (h - mean) / sqrt(variance + eps)``."""
        rows, mean, variance = as_batch(h, "h"), self.running_mean, self.running_var
        if rows.shape[1] != self.n_units:
            raise ValueError(
                f"h must have the {self.n_units} units on its last axis, not shape {tuple(h.shape)}"
            )
        gain = self.raw_gain.to(rows.dtype) * self.gain_speed
        if self.training and rows.shape[0] > 1:  # A loader's last batch may hold one row.
            z, centre, scale = torch.native_batch_norm(
                rows, gain, None, None, None, True, 0.0, self.eps
            )
            moments = centre.detach(), scale.detach().pow(-2) - self.eps
            follow_moments(mean, variance, self.latest_var, *moments, STATISTICS_MOMENTUM)
        else:
            statistics = mean.to(rows.dtype), variance.to(rows.dtype)
            z = torch.batch_norm(rows, gain, None, *statistics, False, 0.0, self.eps, False)
        return z if h.dim() == 2 else z.view(h.shape)

    def penalize(self, z: Tensor, times: Tensor | None = None, h: Tensor | None = None) -> Tensor:
        """The penalty on the noise-free `z`. Only an `FNNLoss` is given `times`.

        The memory needs `h`, from which `z` came.
        """
        penalty, memory = self.penalty, self.memory
        if not isinstance(penalty, FNNLoss):
            return z.new_zeros(()) if penalty is None else penalty(z)
        if not self.training or h is None or memory is None or not memory.serves(h):
            return penalty(z, times)
        own = penalty.neighbor_test()._replace(group=None).prepare(h.detach(), times)
        scale = (self.running_var + self.eps).rsqrt()
        return penalty(z, times, memory(own, self.running_mean, scale, self.gain.detach()))

    def add_noise(self, z: Tensor, draws: Tensor | None = None) -> Tensor:
        """In training, add ``noise`` times `draws`, which by default are standard normal."""
        if not (self.training and self.noise):
            return z
        return z.add(torch.randn_like(z) if draws is None else draws, alpha=self.noise)

    @property
    def strength(self) -> float:
        return cast(Penalty, self.penalty).strength

    @strength.setter
    def strength(self, value: float) -> None:
        if not isinstance(self.penalty, Penalty):
            raise TypeError(f"strength must be set on the penalty itself, {self.penalty!r}")
        self.penalty.strength = check_number(value, "strength")

    @property
    def gain(self) -> Tensor:
        return self.raw_gain * self.gain_speed

    @property
    def sizes(self) -> Tensor:
        gain, variance = self.gain.detach(), self.running_var.clamp(min=0)
        gain = gain.full_tensor() if hasattr(gain, "full_tensor") else gain  # FSDP shards it.
        return gain.abs() * (variance / (variance + self.eps)).sqrt()

    @property
    def active_units(self) -> Tensor:
        sizes = self.sizes
        # Below 0.58 of the noise, a penalised unit that is linearly decoded has no stable size.
        least = (LEAST_ACTIVE_SIZE * sizes.max()).clamp(min=self.noise / 2)
        return (sizes > least).nonzero()[:, 0]

    @property
    def n_active(self) -> int:
        return len(self.active_units)

    def extra_repr(self) -> str:
        return f"{self.n_units}, noise={self.noise}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "latest_var" not in self._buffers:  # Pickled by version 0.2.
            latest = torch.full_like(self.running_var, ANY_VARIANCE)
            self.register_buffer("latest_var", latest, persistent=False)
            self.memory = None
