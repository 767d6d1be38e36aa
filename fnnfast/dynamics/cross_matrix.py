"""Cross mapping between every pair of channels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from fnnfast._checks import check_count
from fnnfast.dynamics import delays
from fnnfast.dynamics.scoring import MAX_SCORED, sample, simplex_correlation
from fnnfast.series.recording import TRIAL_SPACING, Names, Recording

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class CrossMapMatrix:
    """The result of :func:`cross_map_matrix`.

    Attributes
    ----------
    skill : ndarray of shape (channels, channels)
        ``skill[i, j]`` is the evidence that channel ``i`` drives channel ``j``: Pearson's ρ
        between ``i`` and its estimate from the states of ``j``. NaN where a channel is constant,
        or a pair has too few samples in common.
    names : tuple of str
        The columns' names, or their numbers.
    dimensions, delays, theilers : tuple of int or None
        The settings of each channel as an effect; None if it has no states.
    """

    skill: NDArray[np.float64]
    names: Names
    dimensions: tuple[int | None, ...] = field(repr=False)
    delays: tuple[int | None, ...] = field(repr=False)
    theilers: tuple[int | None, ...] = field(repr=False)

    def __str__(self) -> str:
        pairs = np.where(np.eye(len(self.names), dtype=bool), np.nan, self.skill)
        i, j = np.unravel_index(np.nanargmax(pairs), pairs.shape)
        return (
            f"Of {len(self.names)} channels, {self.names[i]} as a cause of {self.names[j]} has the "
            f"most cross-map skill (ρ = {pairs[i, j]:.2f}, and {pairs[j, i]:.2f} in reverse), "
            "untested against chance or a shared season."
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return the skills, with causes down the rows and effects across."""
        import pandas as pd

        index, columns = (pd.Index(self.names, name=role) for role in ("cause", "effect"))
        return pd.DataFrame(self.skill, index, columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the skills as a heat map, without the diagonal."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.matrix(self, ax)


def cross_map_matrix(
    table: Any,
    dimension: int | Sequence[int] | None = None,
    *,
    delay: int | None = None,
    horizon: int = 0,
    theiler: int | None = None,
    device: str | torch.device | None = None,
) -> CrossMapMatrix:
    """Find :func:`cross_map`'s skill for every pair of channels, at the full library.

    Each channel is searched once, as an effect, and its neighbours estimate all the others.

    Parameters
    ----------
    table : array_like of shape (samples, channels), or a list of such trials
    dimension : int, or one for each channel, optional
    delay, horizon, theiler : int, optional
        As in :func:`cross_map`. Those left None are chosen for each channel.
    device : str or torch.device, optional
        By default a CUDA GPU, if there is one.

    Examples
    --------
    >>> from fnnfast.datasets import lorenz
    >>> cross_map_matrix(lorenz(2000).states).skill.shape
    (3, 3)
    """
    recording = Recording.of(table, "table")
    count = recording.channels
    if count < 2:
        raise ValueError("table needs at least two channels, one in each column")
    wanted: Any = list(dimension) if np.ndim(dimension) else [dimension] * count  # type: ignore[arg-type]
    if len(wanted) != count:
        raise ValueError(f"dimension has {len(wanted)} entries, but table has {count} channels")
    horizon = check_count(horizon, "horizon", minimum=-TRIAL_SPACING)
    device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))

    varying = np.flatnonzero(np.fmin.reduce(recording.samples) < np.fmax.reduce(recording.samples))
    if len(varying) < 2:
        raise ValueError("table needs at least two channels that vary")
    standard = recording.with_samples(recording.samples[:, varying]).standardized()
    later = standard.later(np.arange(len(standard)), horizon)
    causes = torch.from_numpy(later).to(device, torch.float32)
    columns = np.ascontiguousarray(standard.samples.T)
    skill, shortage = np.full((count, count), np.nan), None
    used: list[tuple[int | None, ...]] = [(None, None, None)] * count

    # Channels with the same settings and gaps have the same windows, which are then found once.
    groups = defaultdict(list)
    for slot, column in enumerate(varying):
        try:
            effect = standard.with_samples(columns[slot])
            chosen = delays.settings(effect, wanted[column], delay, theiler)
            groups[chosen, np.isnan(columns[slot]).tobytes()].append(slot)
        except delays.TooFewStates as error:
            shortage = error
    for (chosen, _), slots in groups.items():
        try:
            rho = _skills(standard, columns[slots], causes, horizon, *chosen)
        except delays.TooFewStates as error:
            shortage = error
            continue
        skill[np.ix_(varying, varying[slots])] = rho.T
        for column in varying[slots]:
            used[column] = chosen
    if np.isnan(skill[~np.eye(count, dtype=bool)]).all():
        raise shortage or ValueError(
            f"no two channels of table have {delays.MIN_STATES} samples in common"
        )
    names = recording.names or tuple(map(str, range(count)))
    return CrossMapMatrix(skill, names, *zip(*used, strict=True))


def _skills(
    recording: Recording,
    effects: NDArray[np.float64],
    causes: torch.Tensor,
    horizon: int,
    dimension: int,
    delay: int,
    theiler: int,
) -> NDArray[np.float64]:
    """Return ρ, (effects, causes), for effects that have the same gaps, one in each row."""
    first = recording.with_samples(effects[0])
    needed = delays.states_needed(dimension + 1, theiler, first)
    windows = delays.observed(
        delays.delay_windows(first, dimension, delay), first, horizon, needed
    )[0]
    taps = windows.ends[:, None] + windows.offsets
    times, targets = torch.from_numpy(windows.times).to(causes.device), causes[windows.ends]
    scores = []
    for effect in effects.astype(np.float32):
        library = torch.from_numpy(effect.take(taps)).to(causes.device), times, targets
        scores.append(
            simplex_correlation(library, sample(library, MAX_SCORED), theiler, [dimension])
        )
    enough = len(targets) - targets.isnan().sum(0) >= delays.MIN_STATES
    return torch.cat(scores).where(enough, torch.nan).cpu().numpy()
