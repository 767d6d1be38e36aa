"""`LatentFlow`."""

import math
import warnings
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from fnnfast import series, training
from fnnfast._arrays import ROUNDING, Floats
from fnnfast._checks import check_count
from fnnfast._devices import choose_device
from fnnfast.embeddings.channels import RawChannels
from fnnfast.embeddings.parameters import as_seed
from fnnfast.flows import drafts
from fnnfast.flows.faithfulness import Sample
from fnnfast.flows.following import last_state, run_on
from fnnfast.flows.lead import Lead, extended, find_lead, led
from fnnfast.flows.model import MAX_UNITS, Model, Track
from fnnfast.flows.refinement import refine
from fnnfast.flows.selection import Choice, choose
from fnnfast.flows.smoothing import noise_in
from fnnfast.flows.spectrum import listed
from fnnfast.flows.steps import Coding, step_length
from fnnfast.series.checks import check_one_dt
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import MOST, SOME
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.slopes import white_noise
from fnnfast.series.windows import Taps, TooShort, Windows, fading_windows

LEAST_SAMPLES, LEAST_CYCLES = 500, 25
HELD_OUT = 0.2
WINDOW_CYCLES, MOST_TAPS = 1.5, 48
SPARE = (0, 1, 3)  # units, in each of the models
STEPS_PER_UPDATE = 6
JUDGED_STEPS, JUDGED_CYCLES = 6000, 150
MARGIN = 0.25  # of the data's range, by which a run may pass it
MAX_VALUES = 10**8


@dataclass(eq=False, repr=False, kw_only=True)
class LatentFlow(RawChannels):
    """Learn the motion on an attractor: a model that forecasts, runs free and denoises.

    An encoder turns a window into a state, a small network moves that state on, and a read-out
    gives the samples. Models of three sizes are trained, and the last fifth of the series, which
    none has seen, chooses among them. A model is *faithful* if its own long run matches that
    fifth in distribution, power spectrum and divergence. Only then is there a spectrum.

    The series needs 500 samples and 25 cycles. Ctrl-C ends training and keeps the model.

    Parameters
    ----------
    n_steps : int
        Of gradient descent. One Gauss-Newton step follows for every six.
    random_state : int, numpy generator or None
    device : str or torch.device, optional
        For gradient descent; by default a CUDA GPU if there is one. All else uses the CPU.
    verbose : bool, optional
        Show progress bars. By default, only in a terminal.

    Attributes
    ----------
    is_faithful_ : bool
    reason_ : str
        Why the model is not faithful; otherwise empty.
    spectrum_ : ndarray or None
        The Lyapunov exponents per unit of ``dt_``, largest first: as many as the dimension
        needs, since a recording says nothing of the others. They are those of the smallest
        model that does about as well.
    kaplan_yorke_ : float or None
        The dimension that they imply.
    held_out_from_ : int
        The first sample that took no part in training, with trials end to end.
    dt_, unit_ : float, str
        Those of the `Recording`; 1 and "sample" for an array.

    See Also
    --------
    RawChannels, Embedding : ``transform`` gives the encoder's states, and ``save`` a file.

    Examples
    --------
    >>> x = fnnfast.datasets.henon(2000).observed
    >>> flow = LatentFlow(n_steps=150).fit(x[:-5])
    >>> bool(abs(flow.predict(x[:-5], 5) - x[-5:]).max() < 0.05)
    True
    >>> flow.is_faithful_, round(flow.kaplan_yorke_, 1)
    (True, 1.3)
    """

    n_steps: int = 400
    random_state: Any = 0
    device: str | torch.device | None = None
    verbose: bool | None = None

    def predict(self, past: Any, horizon: int) -> Floats:
        """Return the ``horizon`` samples that follow any stretch of the same system.

        Parameters
        ----------
        past : Recording or array_like
            At least ``window_`` samples; ten cycles give a better state. Of trials, the last.
        horizon : int

        Returns
        -------
        ndarray of shape (horizon,) or (horizon, channels)
            One path, which keeps moving after it has parted from the truth. For the best guess
            at each step, and its bounds, use `fnnfast.dynamics.forecast`.
        """
        check_is_fitted(self)
        horizon, recording = self._check_length(horizon, "horizon"), self.standardize(past, "past")
        if recording.lengths[-1] < self.window_:
            raise TooShort(f"past is too short: its last trial needs {self.window_} samples")
        windows = Windows(recording[recording.bounds[-2] :], self.layout_).require(1)
        first, parts = windows.recording.samples[:0], (self.model_, self.coding_)
        if self.lead_:
            first = led(self.lead_, *parts, windows, horizon)
            windows = Windows(extended(windows.recording, first), self.layout_)
        rest, strays = run_on(*parts, *last_state(*parts, windows), horizon - len(first))
        return self._in_range(np.concatenate([first, rest]), np.pad(strays, (len(first), 0)))

    def simulate(self, n: int) -> Floats:
        """Return ``n`` samples of the model's own run, from the end of the training series."""
        check_is_fitted(self)
        n = self._check_length(n, "n")
        return self._in_range(*run_on(self.model_, self.coding_, self.state_, 0, n))

    def denoise(self, x: Any) -> Any:
        """Return a series without its measurement noise, in the same shape.

        Samples move towards the model's nearest path, as far as white noise can explain the
        difference. Gaps stay gaps, and all that the model cannot follow stays as it is.
        """
        check_is_fitted(self)
        given = Recording.of(x)
        noise, is_lost = noise_in(self.model_, self.coding_, self.state_, self.windows(given))
        if is_lost:
            part = "at least one channel" if given.channels > 1 else "it"
            warnings.warn(f"the model cannot follow x, so {part} is left as it is", stacklevel=2)
        noise = self.unstandardize(noise) - self.unstandardize(np.zeros(noise.shape[1]))
        matched = self.matched(given)
        if matched is not given:
            noise = noise[:, [matched.labels.index(label) for label in given.labels]]
        samples = given.samples - noise
        return given.per_trial(samples[:, 0] if given.is_flat else samples)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        if self.spectrum_ is None:
            return f"The model is not faithful, so it gives no spectrum: {self.reason_}."
        return (
            f"The model is faithful, with the Lyapunov exponents {listed(self.spectrum_)} per "
            f"{self.unit_} and a Kaplan-Yorke dimension of {self.kaplan_yorke_:.2f}."
        )

    def matched(self, x: Any, name: str = "x") -> Recording:
        recording = super().matched(x, name)
        fitted = recording.changed(dt=self.dt_, unit=self.unit_)
        check_one_dt(fitted, recording, f"the training series and {name}")
        return recording

    def start_fit(self, x: Any) -> tuple[Self, Windows]:
        x = Recording.of(x)
        draft, windows = super().start_fit(x)
        draft._estimate = series.intrinsic_dimension(x)
        return draft, windows

    def learn_scaling(self, recording: Recording) -> Recording:
        self.dt_, self.unit_ = recording.dt, recording.unit
        standard = super().learn_scaling(recording)
        needed = max(LEAST_SAMPLES, math.ceil(LEAST_CYCLES * recording.cycle))
        if (count := int(standard.complete.sum())) < needed:
            raise TooShort(
                f"{recording.label} is too short for a flow: it has {count} whole samples, and "
                f"needs at least {needed}"
            )
        self.cycle_, self.extremes_ = recording.cycle, cleaned(recording).extremes
        return standard

    def choose_taps(self, recording: Recording) -> Taps:
        is_map = self.cycle_ <= LONGEST_MAP_CYCLE
        self._length = 1 if is_map else step_length(recording, self.cycle_, white_noise(recording))
        span = WINDOW_CYCLES * max(self.cycle_, LONGEST_MAP_CYCLE)
        width = max(self._length, math.ceil(span / MOST_TAPS))
        return fading_windows(recording, span, width, 0)[0].taps

    @torch.inference_mode(False)
    @torch.enable_grad()
    def learn(self, windows: Windows) -> None:
        steps, seed = check_count(self.n_steps, "n_steps"), as_seed(self.random_state)
        rng, device = np.random.default_rng(seed), choose_device(self.device)
        windows.require(LEAST_SAMPLES // 2, self._length)
        taught = windows.select(slice(round((1 - HELD_OUT) * len(windows))))
        coding = self.coding_ = Coding.learn(taught, self._length)
        grid, cut = coding.grid(windows), int(taught.ends[-1])
        self.held_out_from_ = cut + 1
        track, sample = self._to_judge(windows, grid, cut)

        options = training.TrainingOptions(
            steps, drafts.LEARNING_RATE, muon=True, cuda_graph=True, verbose=self.verbose
        )
        models, run = drafts.draft(
            coding, windows, taught, self.cycle_, self._sizes(), options, seed, device
        )
        unseen = Track(*(part[sample.unseen :][:SOME] for part in track))
        updates = 0 if run.interrupted else steps // STEPS_PER_UPDATE
        hidden = training.hides_progress(self.verbose)
        with tqdm(total=updates, desc="refining", unit="step", disable=hidden) as progress:
            seen = grid[grid + 2 * coding.length <= cut]
            models, stopped = refine(models, coding, windows, seen, unseen, updates, rng, progress)
        self.interrupted_ = run.interrupted or stopped
        if self.interrupted_:
            warnings.warn("training was interrupted; the model keeps what it learned", stacklevel=5)

        choice = choose(models, track, sample, self._estimate, rng)
        self.model_, self.state_ = choice.model, last_state(choice.model, coding, windows)[0]
        self.lead_ = find_lead(choice, track, taught, coding.length, sample.cycle, rng)
        self._conclude(choice)
        del self._estimate, self._length

    def to_latent(self, rows: Floats) -> Floats:
        return self.model_.encode(rows @ self.coding_.filters)

    def from_latent(self, latent: Floats) -> Floats:
        return self.coding_.samples(self.model_.run(latent, 1).values).reshape(len(latent), -1)

    def target_taps(self) -> Taps:
        return Taps.even(self.coding_.length)

    def target_shift(self) -> int:
        return self.coding_.length if hasattr(self, "coding_") else 0

    def fitted_state(self) -> dict[str, Any]:
        parts = {"model_": asdict(self.model_), "coding_": self.coding_._asdict()}
        return super().fitted_state() | parts | {"lead_": self.lead_ and asdict(self.lead_)}

    def restore(self, state: dict[str, Any]) -> None:
        parts = {"model_": Model(**state["model_"]), "coding_": Coding(**state["coding_"])}
        super().restore(state | parts | {"lead_": state["lead_"] and Lead(**state["lead_"])})

    def _sizes(self) -> list[int]:
        estimate = self._estimate
        least = int(estimate.dimension or 2) + 1
        if self.cycle_ <= LONGEST_MAP_CYCLE:  # A map of an interval needs only one unit.
            least = max(1, estimate.least_units - 1)
        else:  # A flow that does not repeat needs three, however thin its attractor.
            least = max(least, min(estimate.least_units, 3))
        return [min(least, MAX_UNITS - SPARE[-1]) + spare for spare in SPARE]

    def _conclude(self, choice: Choice) -> None:
        verdict = self._estimate.classification
        self.reason_ = choice.fault if verdict.has_dynamics else verdict.clause
        self.is_faithful_ = not self.reason_
        self.spectrum_: Floats | None = None
        self.kaplan_yorke_: float | None = None
        if self.is_faithful_ and choice.spectrum:
            self.spectrum_ = choice.spectrum.exponents / self.coding_.length / self.dt_
            self.kaplan_yorke_ = choice.spectrum.dimension

    def _to_judge(self, windows: Windows, grid: Any, cut: int) -> tuple[Track, Sample]:
        """Return the last steps of the series, which are mostly or wholly held out."""
        length = self.coding_.length
        cycle = max(self.cycle_, LONGEST_MAP_CYCLE) / length
        last = grid[-int(np.clip(JUDGED_CYCLES * cycle, JUDGED_STEPS, MOST)) :]
        track = self.coding_.track(windows, last)
        steps = windows.recording.changed(
            samples=track.values,
            bounds=np.append(np.flatnonzero(track.breaks), len(last)),
            labels=tuple(range(track.values.shape[1])),
        )
        return track, Sample(steps, int(last.searchsorted(cut)), cycle)

    def _check_length(self, count: int, name: str) -> int:
        return check_count(count, name, maximum=MAX_VALUES // max(self.n_features_in_, 10))

    def _in_range(self, standard: Floats, is_confined: Any) -> Floats:
        """Return a run in the series' units, and say if it strays."""
        samples = self.unstandardize(standard)
        low, high = self.extremes_ + MARGIN * np.ptp(self.extremes_, axis=0) * [[-1], [1]]
        kept = samples.clip(low, high)
        outside = is_confined | (np.abs(kept - samples) > ROUNDING * self.scale_).any(axis=1)
        if outside.any():
            warnings.warn(
                f"the run leaves the range of the training data at sample {outside.argmax()}, and "
                "means nothing from there on",
                stacklevel=3,
            )
        return kept[:, 0] if self.input_ndim_ == 1 else kept
