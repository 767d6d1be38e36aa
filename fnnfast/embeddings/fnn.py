"""The default embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace

import torch

from fnnfast import training
from fnnfast.embeddings.base import Indices
from fnnfast.embeddings.network import HeldOut, NetworkEmbedding
from fnnfast.embeddings.pruning import Judge, prune_one
from fnnfast.losses import FNNLoss, Penalty
from fnnfast.networks import Autoencoder, gated_autoencoder
from fnnfast.series.checks import Series, check_count, check_lengths
from fnnfast.series.delay import choose_delay
from fnnfast.series.dimension import estimate_dimension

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

    def _default_penalty(self) -> Penalty:
        return FNNLoss(0.1, cutoff=0.02, momentum=0.02, queries=256)

    def _architecture(self) -> Autoencoder:
        hidden = [check_count(width, "each width in hidden") for width in self.hidden]
        n_latent = check_count(self.n_latent, "n_latent")
        return gated_autoencoder(self.taps_ * self.n_features_in_, n_latent, hidden)

    def _choose_window(self, trajectories: list[Series]) -> tuple[int, int]:
        taps = (
            FLOW_TAPS if self.time_window is None else check_count(self.time_window, "time_window")
        )
        check_count(self.max_pruned, "max_pruned", minimum=0)
        if self.lag is None:
            all_taps = taps + self._horizon(taps)
            check_lengths(trajectories, all_taps)
            longest = max(trajectories, key=len)
            self.delay_: int | None = choose_delay(longest)
            lag = round(self.delay_ / check_count(self.taps_per_delay, "taps_per_delay"))
            # A window and its target may take up half of a short series at most.
            room = len(longest) // (2 * all_taps)
            lag = max(1, min(lag, check_count(self.max_lag, "max_lag"), room))
            if self.delay_ == 1 and self.time_window is None:
                # Each step of a map folds the attractor again, so a long window adds dimensions.
                copies = estimate_dimension(longest, 1, threshold=MAP_FALSE_SHARE).dimension
                taps = taps if copies is None else max(copies, LEAST_MAP_TAPS)
        else:
            self.delay_, lag = None, check_count(self.lag, "lag")
        self.offset_ = (taps - 1) * lag
        return taps, lag

    def _horizon(self, taps: int) -> int:
        return taps // 2 if self.horizon is None else super()._horizon(taps)

    def _choose_units(self) -> Indices:
        units = super()._choose_units()
        if self._is_penalized() and len(units) == len(self.variances_) > 1:
            warnings.warn(
                f"nothing unfolded: all {len(units)} units stayed active, so the series may be "
                "noise, or need a larger n_latent or more steps",
                stacklevel=9,
            )
        return units

    def _is_penalized(self) -> bool:
        return getattr(self._new_penalty(), "strength", 0) > 0

    def _keep(self, run: training.Run, member: int, trajectories: list[Series]) -> None:
        self.n_pruned_ = 0
        super()._keep(run, member, trajectories)

    def _refine(
        self, trajectories: list[Series], sampler: training.Sampler, held_out: HeldOut
    ) -> None:
        if not (self.max_pruned and self._is_penalized()):
            return
        judge = Judge(sampler.source)
        if not judge.has_enough_rows:
            return
        # A stream of its own, since the models of a batched sweep share their first one.
        generator = torch.Generator(sampler.generator.device)
        generator.manual_seed(sampler.generator.initial_seed() + 1)
        sampler = replace(
            sampler, generator=generator, batch_size=min(sampler.batch_size, RETRAINING_BATCH)
        )
        steps = max(1, round(RETRAINING_SHARE * self.n_steps))
        options = replace(self._training_options(None), n_steps=steps, patience=None, verbose=False)
        runs: list[training.Run] = []

        def retrain(network: Autoencoder) -> None:
            batches = training.stream_batches([sampler])
            runs.append(
                training.train(training.Objective(network, None), batches, options, held_out)
            )
            if runs[-1].interrupted:
                raise KeyboardInterrupt

        # With every unit active nothing has unfolded, and no smaller count would mean anything.
        while self.n_pruned_ < self.max_pruned and 1 < self.n_active_ < len(self.variances_):
            smaller = prune_one(self.network_, self.active_units_.tolist(), judge, retrain)
            if smaller is None:
                break
            self.network_ = smaller
            self._measure(trajectories)
            self.validation_error_ = errors[0] if (errors := runs[-1].validation_errors) else None
            self.n_pruned_ += 1

    def _output_units(self) -> Indices:
        return self.active_units_
