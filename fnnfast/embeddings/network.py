"""The base class of embeddings that train an autoencoder."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from fnnfast import training
from fnnfast.embeddings.base import Embedding, Rows, as_seed
from fnnfast.losses import FNNLoss, Penalty, false_fractions
from fnnfast.networks import Autoencoder, initialize
from fnnfast.series.checks import Series, check_count, check_number

_MAX_VALIDATION_ROWS = 4096
_MAX_NEIGHBOR_ROWS = 2048
_EARLY_STOPPING_SHARE = 0.1

HeldOut = tuple[Tensor, Tensor] | None  # inputs and targets


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkEmbedding(Embedding):
    """Base class of the embeddings that train an autoencoder on windows.

    Parameters
    ----------
    time_window : int
        Taps in a window.
    lag : int
        Samples from one tap to the next.
    horizon : int
        How many taps the decoder's target lies ahead of the input.
    latent_regularizer : Penalty, callable, "auto" or None
        A penalty on the latent batch: the class's own for "auto", none for None.
        It is copied, never changed.
    input_noise, latent_noise : float
        Standard deviations of the Gaussian noise added in training.
    n_steps, batch_size : int
        Batches are drawn with replacement, and hold no more rows than there are windows.
    learning_rate : float
        Adam's peak rate, reached after a tenth of the steps and followed by a cosine decay.
    validation_fraction : float
        The share of windows, at the end of the series, that is held out.
    patience : int, optional
        Stop after this many validations without a lower error, and keep the best weights.
        Holds out 10% unless other validation data are given.
    random_state : int, numpy generator or None
        Seeds the weights, batches and noise. None gives a new seed at each fit.
    device : str or torch.device, optional
        By default a CUDA GPU if there is one, else the CPU.
    cuda_graph : bool, optional
        On a GPU, replay the training step as one graph. By default it is on, except for
        your own modules and penalties, which may not allow it.
    mixed_precision : bool
        Train with matrix products in bfloat16.
    verbose : bool, optional
        Show a progress bar. By default, only in a terminal.

    Attributes
    ----------
    network_ : Autoencoder
        The trained ``encoder`` and ``decoder``, which work on standardised, flat windows.
    history_ : dict of ndarray
        "step", and the means since the previous entry of "loss", "reconstruction" and
        "penalty"; with held-out data also their mean squared error, "validation".
    validation_error_ : float or None
        That error for the final weights.
    false_fractions_ : ndarray
        Kennel's false shares for units 2 onwards, on the training series.
    interrupted_ : bool
        Whether Ctrl-C ended training.
    """

    time_window: int = 10
    lag: int = 1
    horizon: int = 0
    latent_regularizer: Any = "auto"
    input_noise: float = 0.5
    latent_noise: float = 0.5
    n_steps: int = 2000
    batch_size: int = 256
    learning_rate: float = 0.01
    validation_fraction: float = 0.0
    patience: int | None = None
    random_state: Any = 0
    device: str | torch.device | None = None
    cuda_graph: bool | None = None
    mixed_precision: bool = False
    verbose: bool | None = None

    def fit(self, x: Any, y: None = None, *, validation: Any = None) -> Self:
        """Train on a series. Ctrl-C ends training and keeps the model as it is by then.

        Parameters
        ----------
        x : array_like or list of array_like
            A series of shape (samples,) or (samples, channels), or a list of them.
        y : None
            Ignored.
        validation : array_like or list of array_like, optional
            Held-out series, used in place of ``validation_fraction``.
        """
        fit_together([self], x, validation)
        return self

    @abstractmethod
    def _architecture(self) -> Autoencoder:
        """Build the network for ``taps_`` taps of ``n_features_in_`` channels."""

    def _default_penalty(self) -> Penalty:
        return FNNLoss(0.005, rtol=10**0.5)

    def _new_network(self, seed: int) -> Autoencoder:
        with training.private_randomness(seed, torch.device("cpu")):
            network = self._architecture().float()
        initialize(network, torch.Generator().manual_seed(seed))
        return network

    def _new_penalty(self) -> Any:
        penalty = self.latent_regularizer
        if isinstance(penalty, str) and penalty == "auto":
            return self._default_penalty()
        if penalty is not None and (isinstance(penalty, type) or not callable(penalty)):
            raise TypeError(
                'latent_regularizer must be a penalty such as FNNLoss(0.1), "auto" or None, '
                f"not {penalty!r}"
            )
        return copy.deepcopy(penalty)

    def _can_capture(self, penalty: Any) -> bool:
        return penalty is None or type(penalty).__module__.startswith("fnnfast.")

    def _choose_window(self, trajectories: list[Series]) -> tuple[int, int]:
        return check_count(self.time_window, "time_window"), check_count(self.lag, "lag")

    def _begin_fit(self, x: Any) -> list[Series]:
        trajectories = super()._begin_fit(x)
        self.horizon_ = self._horizon(self.taps_)
        return trajectories

    def _horizon(self, taps: int) -> int:
        return check_count(self.horizon, "horizon", minimum=0)

    def _samples_needed(self) -> int:
        return self.window_ + self._horizon(self.taps_) * self.lag_

    def _described_tap(self) -> int:
        return max(0, super()._described_tap() - self.horizon_)

    def _encode(self, windows: Rows) -> Rows:
        return self._apply(self.network_.encoder, windows)

    def _decode(self, latent: Rows) -> Rows:
        return self._apply(self.network_.decoder, latent)

    @torch.no_grad()
    def _apply(self, module: nn.Module, rows: Rows) -> Rows:
        device = next(self.network_.parameters()).device
        with np.errstate(over="ignore"):  # the caller reports what overflows
            inputs = torch.from_numpy(rows.astype(np.float32)).to(device)
        return module(inputs).cpu().double().numpy()

    def _check_latent(self, latent: Rows) -> None:
        if not np.isfinite(latent).all():
            raise training.DivergenceError("the embedding is not finite")
        super()._check_latent(latent)

    def _fitted_state(self) -> dict[str, Any]:
        state = super()._fitted_state()
        if "network_" in state:
            weights = self.network_.state_dict()
            state["network_"] = {name: weight.cpu().numpy() for name, weight in weights.items()}
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        network = self._new_network(seed=0)
        weights = {name: torch.tensor(weight) for name, weight in state["network_"].items()}
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError(f"the saved weights do not fit the network: {error}") from None
        self.network_: Autoencoder = network.to(training.choose_device(self.device)).eval()

    def _split(
        self, trajectories: list[Series], validation: Any, device: torch.device
    ) -> tuple[training.WindowSource, HeldOut]:
        """Return the windows to train on, and the held-out inputs and targets."""
        layout = (self.taps_, self.lag_, self.horizon_, device)
        source = held_out = training.WindowSource(trajectories, *layout)
        fraction = check_number(self.validation_fraction, "validation_fraction", below=1)
        if validation is not None:
            series = self._standardize(validation, "validation", source.span)
            held_out = training.WindowSource(series, *layout)
            starts = held_out.starts
        elif fraction or self.patience is not None:
            starts = source.hold_out(fraction or _EARLY_STOPPING_SHARE)
            if len(source.starts) < 2:
                raise ValueError("x is too short to hold out validation windows and still train")
        else:
            return source, None
        return source, held_out.gather(_spread(starts, _MAX_VALIDATION_ROWS))

    def _new_member(
        self, source: training.WindowSource, seed: int
    ) -> tuple[training.Objective, training.Sampler]:
        device = source.starts.device
        self.network_ = self._new_network(seed).to(device).eval()
        n_latent = self.network_.check_shapes(source.gather(source.starts[:2])[0])
        penalty = self._new_penalty()
        if isinstance(penalty, FNNLoss):
            penalty.reset(n_latent)
        sampler = training.Sampler(
            source,
            min(check_count(self.batch_size, "batch_size", minimum=2), len(source.starts)),
            n_latent,
            check_number(self.input_noise, "input_noise"),
            check_number(self.latent_noise, "latent_noise"),
            # Another stream than the one that the weights came from.
            torch.Generator(device).manual_seed(seed ^ 0x9E3779B9),
        )
        return training.Objective(self.network_, penalty).to(device), sampler

    def _training_options(self, penalty: Any) -> training.TrainingOptions:
        return training.TrainingOptions(
            check_count(self.n_steps, "n_steps"),
            check_number(self.learning_rate, "learning_rate"),
            None if self.patience is None else check_count(self.patience, "patience"),
            self._can_capture(penalty) if self.cuda_graph is None else self.cuda_graph,
            self.mixed_precision,
            self.verbose,
        )

    def _keep(self, run: training.Run, member: int, trajectories: list[Series]) -> None:
        self.network_.eval()
        self.history_ = run.histories[member]
        self.validation_error_ = run.validation_errors[member] if run.validation_errors else None
        self.interrupted_ = run.interrupted
        self._measure(trajectories)

    def _refine(
        self, trajectories: list[Series], sampler: training.Sampler, held_out: HeldOut
    ) -> None:
        """Improve a model that has finished training."""

    def _measure(self, trajectories: list[Series]) -> None:
        latent = _spread(torch.from_numpy(self._end_fit(trajectories)), _MAX_NEIGHBOR_ROWS)
        self.false_fractions_ = false_fractions(latent.float()).double().numpy()


@torch.inference_mode(False)
@torch.enable_grad()
def fit_together(models: Sequence[NetworkEmbedding], x: Any, validation: Any = None) -> None:
    """Fit, in one run, models that differ only in their seed and their penalty's strength."""
    first = models[0]
    device = training.choose_device(first.device)
    trajectories = first._begin_fit(x)
    for model in models[1:]:
        Embedding._restore(model, first._fitted_state())
    source, held_out = first._split(trajectories, validation, device)
    seeds = [as_seed(model.random_state) for model in models]
    with training.private_randomness(seeds[0], device):
        members = [m._new_member(source, seed) for m, seed in zip(models, seeds, strict=True)]
        objectives, samplers = zip(*members, strict=True)
        options = first._training_options(objectives[0].penalty)
        objective = training.Ensemble(objectives) if len(models) > 1 else objectives[0]
        batches = training.stream_batches(samplers)
        run = training.train(objective, batches, options, held_out, len(models))
    if isinstance(objective, training.Ensemble):
        objective.update_members()
    for member, model in enumerate(models):
        model._keep(run, member, trajectories)
    interrupted = run.interrupted
    for model, sampler in zip(models, samplers, strict=True):
        try:
            if not interrupted:
                model._refine(trajectories, sampler, held_out)
        except KeyboardInterrupt:
            interrupted = True
        model.interrupted_ = interrupted
    if interrupted:
        warnings.warn("training was interrupted; the model keeps what it learned", stacklevel=5)


def _spread(rows: Tensor, limit: int) -> Tensor:
    """Keep a fixed random choice of at most ``limit`` rows."""
    if len(rows) <= limit:
        return rows
    return rows[torch.from_numpy(np.random.default_rng(0).choice(len(rows), limit, replace=False))]
