"""The base class of embeddings that train an autoencoder."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from fnnfast import training
from fnnfast._arrays import Floats
from fnnfast._checks import check_count, check_number
from fnnfast._devices import choose_device, full_precision
from fnnfast.embeddings.base import Embedding
from fnnfast.embeddings.parameters import as_seed
from fnnfast.losses import FNNLoss, Penalty, false_fractions
from fnnfast.neighbors import MAX_UNITS
from fnnfast.networks import Autoencoder, initialize
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows

_MAX_NEIGHBOR_ROWS = 2048
_EARLY_STOPPING_SHARE = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkEmbedding(Embedding):
    """Base class of the embeddings that train an autoencoder on windows.

    A subclass defines `build_network`.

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
        Stop after this many validations with no lower error and a settled penalty, and keep
        the best weights.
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
            A series of shape (samples,) or (samples, channels), or a list of trials. NaN is a gap.
        y : None
            Ignored.
        validation : array_like or list of array_like, optional
            Held-out series, used in place of ``validation_fraction``.
        """
        fit_together([self], x, validation)
        return self

    @abstractmethod
    def build_network(self, n_inputs: int) -> Autoencoder:
        """Build the network for flat windows of ``n_inputs`` values."""

    def default_penalty(self) -> Penalty:
        """Return the penalty that "auto" stands for."""
        return FNNLoss(0.005, rtol=10**0.5)

    def choose_taps(self, recording: Recording) -> Taps:
        self.horizon_ = check_count(self.horizon, "horizon", minimum=0)
        return Taps.even(check_count(self.time_window, "time_window"), check_count(self.lag, "lag"))

    def target_shift(self) -> int:
        return self.horizon_ * self.lag_

    def new_network(self, seed: int) -> Autoencoder:
        """Return an untrained network."""
        with torch.device("cpu") as cpu, training.private_randomness(seed, cpu):
            network = self.build_network(self.taps_ * self.window_channels()).float()
            initialize(network, torch.Generator().manual_seed(seed))
        return network

    def new_penalty(self) -> Any:
        """Return a penalty that a fit may change, or None."""
        penalty = self.latent_regularizer
        if isinstance(penalty, str) and penalty == "auto":
            return self.default_penalty()
        if penalty is not None and (isinstance(penalty, type) or not callable(penalty)):
            raise TypeError(
                'latent_regularizer must be a penalty such as FNNLoss(0.1), "auto" or None, '
                f"not {penalty!r}"
            )
        return copy.deepcopy(penalty)

    def runs_only_own_code(self) -> bool:
        """Tell whether a training step is sure to allow CUDA graphs and ``vmap``."""
        penalty = self.new_penalty()
        return penalty is None or type(penalty).__module__.startswith("fnnfast.")

    def training_options(self) -> training.TrainingOptions:
        """Check the parameters that steer training."""
        return training.TrainingOptions(
            n_steps=check_count(self.n_steps, "n_steps"),
            learning_rate=check_number(self.learning_rate, "learning_rate"),
            batch_size=check_count(self.batch_size, "batch_size", minimum=2),
            input_noise=check_number(self.input_noise, "input_noise"),
            latent_noise=check_number(self.latent_noise, "latent_noise"),
            patience=None if self.patience is None else check_count(self.patience, "patience"),
            cuda_graph=self.runs_only_own_code() if self.cuda_graph is None else self.cuda_graph,
            mixed_precision=self.mixed_precision,
            verbose=self.verbose,
        )

    def examples(self, windows: Windows) -> training.Examples:
        """Say what the network learns to make of each window."""
        return training.Examples(windows, training.Later(windows, self.target_shift()))

    def training_data(self, windows: Windows, validation: Any) -> training.Data:
        """Set apart the held-out windows, and put all on the device."""
        fraction = check_number(self.validation_fraction, "validation_fraction", below=1)
        examples, held_out = self.examples(windows).whole(2), None
        if validation is not None:
            others = Windows(self.standardize(validation, "validation"), self.layout_)
            others.require(1, self.target_shift())
            held_out = self.examples(others).whole(1)
        elif fraction or self.patience is not None:
            examples, held_out = examples.hold_out(fraction or _EARLY_STOPPING_SHARE)
        return training.Data.on(choose_device(self.device), examples, held_out)

    def measure(self, windows: Windows) -> None:
        latent = self.to_latent(windows.spread(_MAX_NEIGHBOR_ROWS).rows())
        if not np.isfinite(latent).all():
            raise training.DivergenceError("the embedding is not finite")
        super().measure(windows)
        self.false_fractions_ = false_fractions(torch.from_numpy(latent).float()).double().numpy()

    def to_latent(self, rows: Floats) -> Floats:
        return self._apply(self.network_.encoder, rows)

    def from_latent(self, latent: Floats) -> Floats:
        return self._apply(self.network_.decoder, latent)

    def fitted_state(self) -> dict[str, Any]:
        weights = {name: value.cpu().numpy() for name, value in self.network_.state_dict().items()}
        return super().fitted_state() | {"network_": weights}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        weights = {name: torch.tensor(w, device="cpu") for name, w in state["network_"].items()}
        with torch.device("meta"):  # takes no memory, whatever sizes the file claims
            outline = self.build_network(self.taps_ * self.window_channels()).state_dict()
        for name in sorted(outline.keys() | weights.keys()):
            needed, found = (
                tuple(d[name].shape) if name in d else None for d in (outline, weights)
            )
            if needed != found:
                raise ValueError(
                    f"the saved weights do not fit the network: {name} is {found}, not {needed}"
                )
        network = self.new_network(seed=0)
        network.load_state_dict(weights)
        self.network_: Autoencoder = network.to(choose_device(self.device)).eval()

    def _apply(self, module: nn.Module, rows: Floats) -> Floats:
        device = next(self.network_.parameters()).device
        with np.errstate(over="ignore"):  # the caller reports what overflows
            inputs = torch.from_numpy(rows.astype(np.float32)).to(device)
        with torch.no_grad(), full_precision(device):
            return module(inputs).cpu().double().numpy()


@torch.inference_mode(False)
@torch.enable_grad()
def fit_together(models: Sequence[NetworkEmbedding], x: Any, validation: Any = None) -> None:
    """Fit, in one run, models that differ only in their seed and their penalty's strength."""
    first, windows = models[0].start_fit(x)
    options = first.training_options()
    drafts = [copy.copy(first).set_params(**model.get_params(deep=False)) for model in models]
    data = first.training_data(windows, validation)

    seeds = [as_seed(draft.random_state) for draft in drafts]
    networks = [draft.new_network(seed) for draft, seed in zip(drafts, seeds, strict=True)]
    run = training.fit(networks, [draft.new_penalty() for draft in drafts], seeds, data, options)

    for i, draft in enumerate(drafts):
        draft.network_, draft.history_ = networks[i], run.histories[i]
        draft.validation_error_ = run.validation_errors[i] if run.validation_errors else None
        draft.interrupted_ = run.interrupted
        draft.measure(windows)
    for model, draft in zip(models, drafts, strict=True):
        model.finish_fit(draft)
    if run.interrupted:
        warnings.warn("training was interrupted; the model keeps what it learned", stacklevel=5)


def check_units(n_latent: Any) -> int:
    """Return ``n_latent``, if the neighbour search takes that many units."""
    return check_count(n_latent, "n_latent", maximum=MAX_UNITS)
