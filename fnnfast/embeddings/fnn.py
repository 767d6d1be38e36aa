"""The default embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from fnnfast import series, training
from fnnfast._checks import check_count, check_number
from fnnfast.embeddings.layout import (
    LONGEST_MAP_CYCLE,
    MOST_TAPS,
    fitting_taps,
    future_taps,
    map_taps,
)
from fnnfast.embeddings.loops import facing_the_loop
from fnnfast.embeddings.network import NetworkEmbedding, check_units
from fnnfast.losses import FNNLoss, Penalty
from fnnfast.networks import Autoencoder, gated_autoencoder, mix_units
from fnnfast.series.baseline import baseline_wanders, without_baseline
from fnnfast.series.recording import Indices, Recording
from fnnfast.series.scale import estimate_scale
from fnnfast.series.windows import ROWS_PER_CHUNK, Taps, Windows, check_window_size

NO_ATTRACTOR = ("noise", "undecided")
DELAYS_PER_CYCLE = 4
RHYTHM_STRETCH = 4 / 3  # of the lag, so that the window holds a whole beat even if it is late
IRREGULAR_REACH = 0.5  # of the target. Guesses at chaos further ahead would claim a unit.
LEAST_BENDING, RHYTHM_BENDING, IRREGULAR_BENDING = 0.02, 0.5, 0.15
STRIDES_PER_CYCLE = 20  # at which bending is measured
# In a batch neighbours lie far apart, so Kennel's factor of 10 would part too few.
RTOL, CUTOFF = 7.0, 0.07
MEMORY = 0.07  # The false fractions are averaged over this share of the steps.


@dataclass(eq=False, repr=False)
class FNNEmbedding(NetworkEmbedding):
    """Unfold a series into as few coordinates as its attractor needs.

    A network reads about one cycle of the past, and predicts the next through an
    `fnnfast.FNNBottleneck`, along a path that bends little. The false-neighbour penalty closes a
    latent unit once the units before it have unfolded the attractor. `transform` returns the
    units that stay active. A row describes its window's last sample.

    Parameters
    ----------
    n_latent : int
        The most units that can be active.
    strength : float
        Of the "auto" penalty. A ``latent_regularizer`` that you pass keeps its own.
    bending : float
        How strongly the path is smoothed, against the error of the prediction. 0 is not at all.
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
        The peak rate of Muon, for matrices, and of Adam, for the other weights.

    Attributes
    ----------
    verdict_ : str
        The word of `fnnfast.dynamics.classify` for the training series.
    dimension_ : int or None
        ``n_active_``, or None if the verdict is "noise" or "undecided".
    cycle_, rhythmic_ : float, bool
        Samples in one cycle of the series, and whether its waveform repeats.
    roughness_ : float
        The standardised series' mean squared second difference, at a twentieth of the cycle.
    delay_ : int or None
        A quarter of the cycle; None if you set ``lag``.
    baseline_removed_ : bool
        Whether the series' level wanders. If so, the embedding ignores it, ``scale_`` leaves it
        out, and `inverse_transform` gives the series on a flat baseline.

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.

    References
    ----------
    Gilpin, Deep reconstruction of strange attractors from time series, NeurIPS 2020.

    Examples
    --------
    >>> attractor = FNNEmbedding().fit_transform(x)  # doctest: +SKIP
    """

    n_latent: int = 10
    _: KW_ONLY
    strength: float = 0.1
    bending: float = 1.0
    time_window: int | None = None  # type: ignore[assignment]
    lag: int | None = None  # type: ignore[assignment]
    taps_per_delay: int = 10
    max_lag: int | None = None
    horizon: int | None = None  # type: ignore[assignment]
    hidden: tuple[int, ...] = (64, 64)
    input_noise: float = 0.0
    n_steps: int = 600
    batch_size: int = 512
    learning_rate: float = 0.04

    def start_fit(self, x: Any) -> tuple[Self, Windows]:
        draft, windows = super().start_fit(x)
        recording = windows.recording
        if draft.baseline_removed_:
            flat = without_baseline(recording, draft.cycle_)
            spread = flat.mean_and_scale()[1]
            draft.scale_ = draft.scale_ * spread
            windows = Windows(recording.with_samples(recording.samples / spread), draft.layout_)
        draft.roughness_ = _roughness(windows.recording, draft._stride())
        classification = series.classify(recording)
        draft.verdict_ = classification.verdict
        if not classification.has_dynamics:
            warnings.warn(f"{classification} So dimension_ is None.", stacklevel=6)
        return draft, windows

    def choose_taps(self, recording: Recording) -> Taps:
        count, lag, max_lag = (
            None if (value := getattr(self, name)) is None else check_count(value, name)
            for name in ("time_window", "lag", "max_lag")
        )
        check_window_size(count or MOST_TAPS, recording.channels)
        scale = estimate_scale(recording)
        self.cycle_, self.rhythmic_ = scale.cycle, scale.is_rhythmic
        delay = scale.cycle / DELAYS_PER_CYCLE
        self.delay_ = None if lag else max(1, round(delay))

        if lag:
            even: Taps | None = Taps.even(count or MOST_TAPS, lag)
        else:
            even = None if count else map_taps(recording, scale.cycle)
        self.horizon_: int | None = len(even) // 2 if even else None  # type: ignore[assignment]
        if self.horizon is not None:
            self.horizon_ = check_count(self.horizon, "horizon", minimum=0)
        width = delay / check_count(self.taps_per_delay, "taps_per_delay")
        width = min(width * (RHYTHM_STRETCH if self.rhythmic_ else 1), max_lag or np.inf)
        taps = even or fitting_taps(recording, width, count)
        # One tap has no shape, only a level.
        self.baseline_removed_ = len(taps) > 1 and baseline_wanders(recording, scale)
        return taps

    def target_taps(self) -> Taps:
        return self._future()[0] if self.horizon_ is None else self.layout_

    def target_shift(self) -> int:
        return self._future()[1] if self.horizon_ is None else super().target_shift()

    def examples(self, windows: Windows) -> training.Examples:
        recording = windows.recording
        if self.baseline_removed_:
            recording = without_baseline(recording, self.cycle_)
        targets = Windows(recording, self.target_taps())
        stride = self._stride() if self._bending() else 0
        return training.Examples(windows, targets, self.target_shift(), stride)

    def build_network(self, n_inputs: int) -> Autoencoder:
        hidden = [check_count(width, "each width in hidden") for width in self.hidden]
        centred = self.n_features_in_ if self.baseline_removed_ else 0
        return gated_autoencoder(n_inputs, check_units(self.n_latent), hidden, centred)

    def default_penalty(self) -> Penalty:
        momentum = min(1, 1 / (MEMORY * check_count(self.n_steps, "n_steps")))
        return FNNLoss(
            self.strength, rtol=RTOL, cutoff=CUTOFF, momentum=momentum, monotone=True, queries=256
        )

    def training_options(self) -> training.TrainingOptions:
        return replace(super().training_options(), bending=self._bending(), muon=True)

    def measure(self, windows: Windows) -> None:
        super().measure(windows)
        if self.rhythmic_ and self.n_active_ > 2:
            self._face_the_loop(windows)
            super().measure(windows)
        self.dimension_ = None if self.verdict_ in NO_ATTRACTOR else self.n_active_
        if self.dimension_ == len(self.variances_) > 1 and self._is_penalized():
            warnings.warn(
                f"nothing unfolded: all {self.n_active_} units stayed active, so the series may "
                "need a larger n_latent or more steps",
                stacklevel=6,
            )

    def output_units(self) -> Indices:
        return self.active_units_

    def _face_the_loop(self, windows: Windows) -> None:
        now = windows.followed(self._stride()).spread(ROWS_PER_CHUNK)
        later = windows.select(windows.ends.searchsorted(now.ends + self._stride()))
        if len(now) <= len(self.variances_):
            return
        z, later_z = self.to_latent(now.rows()), self.to_latent(later.rows())
        units, mixing = np.sort(self.active_units_), np.eye(z.shape[1])
        mixing[np.ix_(units, units)] = facing_the_loop(z[:, units], later_z[:, units])
        like = next(self.network_.parameters())
        with training.full_precision(like.device):
            mix_units(self.network_, like.new_tensor(mixing), like.new_tensor((z @ mixing).std(0)))

    def _future(self) -> tuple[Taps, int]:
        return future_taps(self.layout_, 1 if self.rhythmic_ else IRREGULAR_REACH)

    def _stride(self) -> int:
        return max(1, round(min(self.cycle_ / STRIDES_PER_CYCLE, self.target_shift() / 2)))

    def _bending(self) -> training.Bending | None:
        """Rough signals need the most. A circle costs the same at any sampling, a map nothing."""
        if not check_number(self.bending, "bending") or self.cycle_ <= LONGEST_MAP_CYCLE:
            return None
        scale = self.bending * min(1, self.cycle_ / self._stride() / STRIDES_PER_CYCLE) ** 4
        rough = (RHYTHM_BENDING if self.rhythmic_ else IRREGULAR_BENDING) * min(1, self.roughness_)
        return training.Bending(scale * LEAST_BENDING, scale * rough)

    def _is_penalized(self) -> bool:
        penalty = self.new_penalty()
        return penalty is not None and getattr(penalty, "strength", 1) > 0


def _roughness(recording: Recording, stride: int) -> float:
    rows = Windows(recording, Taps.even(3, stride)).spread(ROWS_PER_CHUNK).rows()
    before, now, after = np.split(rows, 3, axis=1)
    return float(np.mean((before - 2 * now + after) ** 2)) if len(rows) else 0.0
