"""The default embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from torch import nn

from fnnfast import series, training
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count, check_number
from fnnfast.embeddings.channels import RawChannels
from fnnfast.embeddings.layout import MOST_TAPS, fitting_taps, future_taps, map_taps, shape_taps
from fnnfast.embeddings.network import NetworkEmbedding, check_units
from fnnfast.losses import FNNLoss, Penalty
from fnnfast.networks import Autoencoder, gated_autoencoder
from fnnfast.series.axes import principal_axes
from fnnfast.series.baseline import baseline_wanders
from fnnfast.series.means import without_baseline
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME
from fnnfast.series.windows import Taps, Windows, check_window_size

DELAYS_PER_CYCLE = 4
# The stress weighs SHAPE_WEIGHT + FEW_CYCLES / cycles, since a few cycles are learned by heart.
SHAPE_WEIGHT, FEW_CYCLES = 0.7, 150
# In a batch neighbours lie far apart, so Kennel's factor of 10 would part too few.
RTOL, CUTOFF = 7.0, 0.12
MEMORY = 0.07  # The false fractions are averaged over this share of the steps.
_ACTIVATIONS = {"SiLU": nn.SiLU, "ELU": nn.ELU}  # Files of formats 1 and 2 hold the second.


@dataclass(eq=False, repr=False)
class FNNEmbedding(RawChannels, NetworkEmbedding):
    """Unfold a series into its attractor, in its own shape and as few coordinates as it needs.

    A network reads about one cycle of the past, and predicts what follows through an
    `fnnfast.FNNBottleneck`. Its latent keeps the distances between the signal's latest stretches:
    near stays near, and far stays far. The units that `fnnfast.intrinsic_dimension` calls for stay
    open, and the false-neighbour penalty closes any other once the attractor is unfolded.
    `transform` returns the active ones, on principal axes. A row describes its window's last
    sample.

    Parameters
    ----------
    n_latent : int
        The most units that can be active.
    strength : float
        Of the "auto" penalty. A ``latent_regularizer`` that you pass keeps its own.
    shape_weight : float
        How strongly distances are kept, against the error of the prediction. 0 is not at all.
    time_window : int, optional
        Taps in a window. By default 20, fewer for a coarse series, and about 4 for a map.
    lag : int, optional
        Makes the taps single samples, this far apart. By default taps are means, the latest
        ``delay_ / taps_per_delay`` samples wide and older ones up to four times that.
    taps_per_delay : int
    max_lag : int, optional
        The widest that the latest taps may be.
    horizon : int, optional
        Makes the target the window this many lags later. By default it is the window mirrored
        into the future; with ``lag``, and for a map, it lies half a window later.
    hidden : tuple of int
        Widths of the encoder's hidden layers, which the decoder mirrors.
    learning_rate : float
        The peak rate of Muon, for large matrices. Adam moves the other weights at half of it.

    Attributes
    ----------
    verdict_ : str
        The word of `fnnfast.dynamics.classify` for the training series.
    intrinsic_dimension_, is_lower_bound_ : float or None, bool
        Those of `fnnfast.intrinsic_dimension`.
    least_units_ : int
        The units that this value needs. They are active, however small.
    dimension_ : int or None
        ``n_active_``. None if the intrinsic dimension is None, is only a lower bound, or needs
        more than ``n_latent`` units.
    cycle_, rhythmic_ : float, bool
        Samples in one cycle of the series, and whether its waveform repeats.
    delay_ : int or None
        A quarter of the cycle; None if you set ``lag``.
    baseline_removed_ : bool
        Whether the series' level wanders. If so, the embedding ignores it, ``scale_`` leaves it
        out, and `inverse_transform` gives the series on a flat baseline.
    axes_ : ndarray of shape (n_latent, n_latent)
        The units are the encoder's outputs times ``axes_.T``.

    See Also
    --------
    NetworkEmbedding, RawChannels : The other parameters and the fitted attributes.

    References
    ----------
    Gilpin, Deep reconstruction of strange attractors from time series, NeurIPS 2020.

    Examples
    --------
    >>> FNNEmbedding().fit(fnnfast.datasets.lorenz(5000).observed).dimension_
    3
    """

    n_latent: int = 10
    _: KW_ONLY
    strength: float = 0.3
    shape_weight: float = 1.0
    time_window: int | None = None  # type: ignore[assignment]
    lag: int | None = None  # type: ignore[assignment]
    taps_per_delay: int = 8
    max_lag: int | None = None
    horizon: int | None = None  # type: ignore[assignment]
    hidden: tuple[int, ...] = (40, 40, 40)
    input_noise: float = 0.0
    latent_noise: float = 0.3
    n_steps: int = 450
    batch_size: int = 384
    learning_rate: float = 0.07

    def learn_scaling(self, recording: Recording) -> Recording:
        self.cycle_, self.rhythmic_ = series.estimate_scale(recording)
        self.baseline_removed_ = baseline_wanders(recording)
        return super().learn_scaling(recording)

    def choose_taps(self, recording: Recording) -> Taps:
        count, lag, max_lag = (
            None if (value := getattr(self, name)) is None else check_count(value, name)
            for name in ("time_window", "lag", "max_lag")
        )
        check_window_size(count or MOST_TAPS, recording.channels)
        delay = self.cycle_ / DELAYS_PER_CYCLE
        self.delay_ = None if lag else max(1, round(delay))

        if lag:
            even: Taps | None = Taps.even(count or MOST_TAPS, lag)
        else:
            even = None if count else map_taps(recording, self.cycle_)
        width = min(delay / check_count(self.taps_per_delay, "taps_per_delay"), max_lag or np.inf)
        taps = even or fitting_taps(recording, width, count)
        self.horizon_: int | None = len(even) // 2 if even else None  # type: ignore[assignment]
        if self.horizon is not None:
            self.horizon_ = check_count(self.horizon, "horizon", minimum=0)
        self.target_layout_, self.target_shift_ = (
            future_taps(taps) if self.horizon_ is None else (taps, self.horizon_ * taps.lag)
        )
        self.baseline_removed_ &= len(taps) > 1  # One tap has no shape, only a level.
        return taps

    def start_fit(self, x: Any) -> tuple[Self, Windows]:
        x = Recording.of(x)
        draft, windows = super().start_fit(x)
        recording, estimate = windows.recording, series.intrinsic_dimension(x)
        draft.verdict_, draft.least_units_ = estimate.classification.verdict, estimate.least_units
        draft.intrinsic_dimension_ = estimate.dimension
        draft.is_lower_bound_ = estimate.is_lower_bound
        if estimate.reason:
            warnings.warn(f"{estimate} So dimension_ is None.", stacklevel=6)
        if draft.baseline_removed_:
            spread: Any = draft._flat(recording).mean_and_scale[1]
            spread = spread if draft.patterns_ is None else np.sqrt(np.mean(spread**2))
            draft.scale_ = draft.scale_ * spread
            windows = Windows(recording.with_samples(recording.samples / spread), draft.layout_)
        draft.activation_, draft._cycles = "SiLU", recording.complete.sum() / draft.cycle_
        return draft, windows

    def target_taps(self) -> Taps:
        return self.target_layout_

    def target_shift(self) -> int:
        return self.target_shift_

    def examples(self, windows: Windows) -> training.Examples:
        flat = self._flat(windows.recording)
        least = -(-self.least_units_ // flat.channels)
        taps, shift = shape_taps(self.layout_, self.target_shift_, self.cycle_, least)
        targets = training.Later(Windows(flat, self.target_layout_), self.target_shift_)
        return training.Examples(windows, targets, training.Later(Windows(flat, taps), shift))

    def build_network(self, n_inputs: int) -> Autoencoder:
        hidden = [check_count(width, "each width in hidden") for width in self.hidden]
        centred = self.window_channels() if self.baseline_removed_ else 0
        units, activation = check_units(self.n_latent), _ACTIVATIONS[self.activation_]
        return gated_autoencoder(n_inputs, units, hidden, centred, activation)

    def default_penalty(self) -> Penalty:
        momentum = min(1, 1 / (MEMORY * check_count(self.n_steps, "n_steps")))
        return FNNLoss(
            self.strength, rtol=RTOL, cutoff=CUTOFF, momentum=momentum, monotone=True, queries=192
        )

    def training_options(self) -> training.TrainingOptions:
        weight = check_number(self.shape_weight, "shape_weight")
        return replace(
            super().training_options(),
            shape_weight=weight * (SHAPE_WEIGHT + FEW_CYCLES / self._cycles),
            open_units=self.least_units_,
            muon=True,
        )

    def measure(self, windows: Windows) -> None:
        self.axes_ = self._principal_axes(windows.spread(SOME).rows())
        super().measure(windows)
        units = len(self.variances_)
        is_known = self.intrinsic_dimension_ is not None and not self.is_lower_bound_
        self.dimension_ = self.n_active_ if is_known and self.least_units_ <= units else None
        if units < self.least_units_:
            warnings.warn(
                f"nothing unfolded: the series needs {self.least_units_} units, and n_latent is "
                f"{units}. So dimension_ is None.",
                stacklevel=6,
            )
        elif self.dimension_ == units > self.least_units_ and self._is_penalized():
            warnings.warn(
                f"nothing unfolded: all {units} units stayed active, so the series may need a "
                "larger n_latent or more steps",
                stacklevel=6,
            )

    def to_latent(self, rows: Floats) -> Floats:
        return super().to_latent(rows) @ self.axes_.T

    def from_latent(self, latent: Floats) -> Floats:
        return super().from_latent(latent @ self.axes_)

    def fewest_active(self) -> int:
        return self.least_units_

    def output_units(self) -> Indices:
        return self.active_units_

    def _flat(self, recording: Recording) -> Recording:
        return without_baseline(recording, self.cycle_) if self.baseline_removed_ else recording

    def _principal_axes(self, rows: Floats) -> Floats:
        """Each points the way in which the first channel rises, so that seeds give one view."""
        z = np.nan_to_num(super().to_latent(rows), posinf=0, neginf=0)  # `measure` reports these.
        z -= z.mean(axis=0)
        axes = principal_axes(z.T @ z, least=0)[1]
        return axes * np.where(axes @ z.T @ rows[:, -self.window_channels()] < 0, -1, 1)[:, None]

    def _is_penalized(self) -> bool:
        penalty = self.new_penalty()
        return penalty is not None and getattr(penalty, "strength", 1) > 0
