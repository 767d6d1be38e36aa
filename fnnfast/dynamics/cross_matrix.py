"""Cross mapping between every pair of channels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast._devices import choose_device
from fnnfast.dynamics.dimensions import observed, predictive_settings
from fnnfast.dynamics.scoring import sample, simplex_correlation
from fnnfast.embeddings.states import MIN_STATES, States
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.sampling import MOST
from fnnfast.series.windows import TooShort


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

    skill: Floats
    names: tuple[str, ...]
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

    def to_frame(self) -> Any:
        """Return the skills, with causes down the rows and effects across."""
        import pandas as pd

        index, columns = (pd.Index(self.names, name=role) for role in ("cause", "effect"))
        return pd.DataFrame(self.skill, index, columns)

    def plot(self, ax: Any = None) -> Any:
        """Draw the skills as a heat map, without the diagonal."""
        return fnnfast.plots.causes.matrix(self, ax)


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
    table : Recording or array_like of shape (samples, channels)
    dimension : int, or one for each channel, optional
    delay, horizon, theiler : int, optional
        As in :func:`cross_map`. Those left None are chosen for each channel.
    device : str or torch.device, optional
        By default a CUDA GPU, if there is one.

    Examples
    --------
    >>> cross_map_matrix(fnnfast.datasets.lorenz(2000).states).skill.shape
    (3, 3)
    """
    recording = cleaned(Recording.of(table, "table"))
    count = recording.channels
    if count < 2:
        raise ValueError("table needs at least two channels, one in each column")
    wanted: Any = list(dimension) if np.ndim(dimension) else [dimension] * count  # type: ignore[arg-type]
    if len(wanted) != count:
        raise ValueError(f"dimension has {len(wanted)} entries, but table has {count} channels")
    horizon = check_count(horizon, "horizon", minimum=-TRIAL_SPACING)
    varying = recording.varying
    if len(varying) < 2:
        raise ValueError("table needs at least two channels that vary")
    standard = recording.pick(varying).standardized()
    later = standard.later(np.arange(len(standard)), horizon)
    causes = torch.from_numpy(later).to(choose_device(device), torch.float32)
    columns = np.ascontiguousarray(standard.samples.T)
    skill, shortage = np.full((count, count), np.nan), None
    used: list[tuple[int | None, ...]] = [(None, None, None)] * count

    found: dict[Any, Any] = {}  # Channels with the same settings and gaps have the same windows.
    for slot, column in enumerate(varying):
        effect = standard.with_samples(columns[slot])
        try:
            settings = predictive_settings(effect, wanted[column], delay, theiler)
            if (key := (settings, np.isnan(columns[slot]).tobytes())) not in found:
                found = {key: _library(States(effect, *settings), horizon, causes)}
        except TooShort as error:
            shortage = error
            continue
        states, times, targets, enough = found[key]
        library = (
            torch.from_numpy(states.rows(table=np.float32(columns[slot]))).to(causes.device),
            times,
            targets,
        )
        rho = simplex_correlation(library, sample(library, MOST), states.theiler, [states.columns])
        skill[varying[enough], column] = rho.cpu().numpy()[0, enough]
        used[column] = states.dimension, states.delay, states.theiler
    if np.isnan(skill[~np.eye(count, dtype=bool)]).all():
        raise shortage or ValueError(
            f"no two channels of table have {MIN_STATES} samples in common"
        )
    return CrossMapMatrix(skill, tuple(map(str, recording.labels)), *zip(*used, strict=True))


def _library(states: States, horizon: int, causes: torch.Tensor) -> tuple[Any, ...]:
    """Return the states that have causes, their times, those causes, and which are known enough."""
    states = observed(states, horizon, states.recording)
    targets = causes[states.ends]
    enough = (len(targets) - targets.isnan().sum(0) >= MIN_STATES).cpu().numpy()
    return states, torch.from_numpy(states.times).to(causes.device), targets, enough
