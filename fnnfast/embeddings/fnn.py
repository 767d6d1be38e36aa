"""The default embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from fnnfast import series, training
from fnnfast._checks import check_count
from fnnfast.embeddings.network import NetworkEmbedding, check_units
from fnnfast.embeddings.pruning import Judge, prune_one
from fnnfast.losses import FNNLoss, Penalty
from fnnfast.networks import Autoencoder, gated_autoencoder
from fnnfast.series.recording import Indices, Recording
from fnnfast.series.windows import Taps, Windows, check_window_size

NO_ATTRACTOR = ("noise", "undecided")
FLOW_TAPS = 20
LEAST_MAP_TAPS = 4
MAP_FALSE_SHARE = 0.05  # Noise stays well above this in Kennel's test, and noisy maps fall below.
RETRAINING_SHARE = 0.3  # of n_steps
RETRAINING_BATCH = 256


@dataclass(eq=False, repr=False)
class FNNEmbedding(NetworkEmbedding):
    """Unfold a series into as few coordinates as its attractor needs.

    A network predicts a later window from a window of the past. The false-neighbour
    penalty closes a latent unit once the units before it have unfolded the attractor.
    Then units are pruned, one at a time, while a retrained network does as well without.
    `transform` returns the units that stay active. A row describes its last tap.

    Parameters
    ----------
    n_latent : int
        The most units that can be active.
    strength : float
        Of the "auto" penalty. A ``latent_regularizer`` that you pass keeps its own.
    time_window : int, optional
        Taps in a window. By default 20, or about 4 for a series that behaves like a map.
    horizon : int, optional
        How many taps the target lies ahead. By default half of the window.
    lag : int, optional
        Samples between taps. By default the first minimum of mutual information,
        ``delay_``, divided by ``taps_per_delay`` and kept between 1 and ``max_lag``.
    taps_per_delay, max_lag : int
    hidden : tuple of int
        Widths of the encoder's hidden layers, which the decoder mirrors.
    max_pruned : int
        The most units that pruning may close. There is no pruning without a penalty.

    Attributes
    ----------
    verdict_ : str
        The word of `fnnfast.dynamics.classify` for the training series.
    dimension_ : int or None
        ``n_active_``, or None if the verdict is "noise" or "undecided".
    n_pruned_ : int
        How many it closed.

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.

    Examples
    --------
    >>> attractor = FNNEmbedding().fit_transform(x)  # doctest: +SKIP
    """

    n_latent: int = 10
    _: KW_ONLY
    strength: float = 0.1
    time_window: int | None = None  # type: ignore[assignment]
    lag: int | None = None  # type: ignore[assignment]
    taps_per_delay: int = 10
    max_lag: int = 20
    horizon: int | None = None  # type: ignore[assignment]
    hidden: tuple[int, ...] = (32, 32)
    max_pruned: int = 3
    input_noise: float = 0.0
    latent_noise: float = 0.2
    batch_size: int = 1024

    def default_penalty(self) -> Penalty:
        return FNNLoss(self.strength, cutoff=0.02, momentum=0.02, queries=256)

    def build_network(self, n_inputs: int) -> Autoencoder:
        hidden = [check_count(width, "each width in hidden") for width in self.hidden]
        return gated_autoencoder(n_inputs, check_units(self.n_latent), hidden)

    def choose_taps(self, recording: Recording) -> Taps:
        given = self.time_window
        taps = FLOW_TAPS if given is None else check_count(given, "time_window")
        check_window_size(taps, recording.channels)
        self.n_pruned_ = 0
        check_count(self.max_pruned, "max_pruned", minimum=0)
        if self.lag is None:
            all_taps = taps + self._horizon(taps)
            Windows(recording, Taps.even(all_taps)).require(2)
            self.delay_: int | None = series.choose_delay(recording)
            lag = round(self.delay_ / check_count(self.taps_per_delay, "taps_per_delay"))
            # A window and its target may take up half of a short series at most.
            room = int(recording.lengths.max()) // (2 * all_taps)
            lag = max(1, min(lag, check_count(self.max_lag, "max_lag"), room))
            if self.delay_ == 1 and given is None:
                # Each step of a map folds the attractor again, so a long window adds dimensions.
                estimate = series.estimate_dimension(
                    recording, 1, threshold=MAP_FALSE_SHARE, noise_test=False
                )
                taps = max(estimate.dimension or taps, LEAST_MAP_TAPS)
        else:
            self.delay_, lag = None, check_count(self.lag, "lag")
        self.horizon_ = self._horizon(taps)
        return Taps.even(taps, lag)

    def start_fit(self, x: Any) -> tuple[Self, Windows]:
        draft, windows = super().start_fit(x)
        classification = series.classify(windows.recording)
        draft.verdict_ = classification.verdict
        if not classification.has_dynamics:
            warnings.warn(f"{classification} So dimension_ is None.", stacklevel=6)
        return draft, windows

    def measure(self, windows: Windows) -> None:
        super().measure(windows)
        self.dimension_ = None if self.verdict_ in NO_ATTRACTOR else self.n_active_
        if self.dimension_ == len(self.variances_) > 1 and self._is_penalized():
            warnings.warn(
                f"nothing unfolded: all {self.n_active_} units stayed active, so the series may "
                "need a larger n_latent or more steps",
                stacklevel=6,
            )

    def refine(self, windows: Windows, data: training.Data, seed: int) -> None:
        if not (self.max_pruned and self._is_penalized()):
            return
        judge = Judge(data.source)
        if not judge.has_enough_rows:
            return
        options = self.training_options()
        options = replace(
            options,
            n_steps=max(1, round(RETRAINING_SHARE * options.n_steps)),
            batch_size=min(options.batch_size, RETRAINING_BATCH),
            patience=None,
            verbose=False,
        )
        runs: list[training.Run] = []

        def retrain(network: Autoencoder) -> None:
            runs.append(training.fit([network], [None], [seed + 1 + len(runs)], data, options))
            if runs[-1].interrupted:
                raise KeyboardInterrupt

        # With every unit active nothing has unfolded, and no smaller count would mean anything.
        while self.n_pruned_ < self.max_pruned and 1 < self.n_active_ < len(self.variances_):
            with training.full_precision(data.source.device):
                smaller = prune_one(self.network_, self.active_units_.tolist(), judge, retrain)
            if smaller is None:
                break
            self.network_ = smaller
            self.measure(windows)
            self.validation_error_ = errors[0] if (errors := runs[-1].validation_errors) else None
            self.n_pruned_ += 1

    def output_units(self) -> Indices:
        return self.active_units_

    def _horizon(self, taps: int) -> int:
        return taps // 2 if self.horizon is None else check_count(self.horizon, "horizon", 0)

    def _is_penalized(self) -> bool:
        penalty = self.new_penalty()
        return penalty is not None and getattr(penalty, "strength", 1) > 0
