"""Cross mapping between every pair of channels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast._devices import choose_device
from fnnfast.dynamics.dimensions import (
    cross_settings,
    decay_time,
    delay_for_cause,
    observed,
    predictive_settings,
)
from fnnfast.dynamics.lags import check_horizon
from fnnfast.dynamics.scoring import sample, simplex_correlation
from fnnfast.dynamics.significance import Links, direction
from fnnfast.embeddings.states import MIN_STATES, States
from fnnfast.series.glitches import cleaned
from fnnfast.series.noise.verdict import SIGNIFICANT
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import MOST
from fnnfast.series.windows import TooShort

UNCLEAR = ", though its direction is unclear"


@dataclass(frozen=True, eq=False)
class CrossMapMatrix:
    """The result of :func:`cross_map_matrix`.

    Attributes
    ----------
    skill : ndarray of shape (channels, channels)
        ``skill[i, j]`` is the evidence that channel ``i`` drives channel ``j``: Pearson's ρ
        between ``i`` and its estimate from the states of ``j``. NaN where a channel is constant,
        or a pair has too few samples in common.
    p_values : ndarray of shape (channels, channels)
        The chance that any pair, at any lag, would stand out as much with no link. NaN on the
        diagonal, where the skill is NaN, and with no surrogates.
    lags : ndarray of shape (channels, channels)
        The samples that each cause takes to act. It means something only in a link.
    names : tuple of str
        The columns' names, or their numbers.
    dimensions, delays, theilers : tuple of int or None
        The settings of each channel as an effect; None if it has no states. For a much rougher
        cause the delay is halved, as in :func:`cross_map`.
    """

    skill: Floats
    p_values: Floats
    lags: Indices = field(repr=False)
    names: tuple[str, ...]
    dimensions: tuple[int | None, ...] = field(repr=False)
    delays: tuple[int | None, ...] = field(repr=False)
    theilers: tuple[int | None, ...] = field(repr=False)

    @property
    def is_tested(self) -> bool:
        return bool(np.isfinite(self.p_values).any())

    @property
    def links(self) -> NDArray[np.bool_]:
        """Where p ≤ 0.05, unless the skills and the lags say that the link runs the other way."""
        return (self.p_values <= SIGNIFICANT) & (self.skill > 0) & (self._directions >= 0)

    @property
    def _directions(self) -> Any:
        return direction(self.skill, self.skill.T, self.lags, self.lags.T)

    def __str__(self) -> str:
        count, links = len(self.names), self.links
        if self.is_tested and not links.any():
            return f"Cross mapping gives no evidence that any of {count} channels drives another."
        shown = links if self.is_tested else ~np.eye(count, dtype=bool)
        i, j = np.unravel_index(np.nanargmax(np.where(shown, self.skill, np.nan)), shown.shape)
        pair = f"{self.names[i]} as a cause of {self.names[j]}"
        skills = f"ρ = {self.skill[i, j]:.2f}, and {self.skill[j, i]:.2f} in reverse"
        if not self.is_tested:
            return (
                f"Of {count} channels, {pair} has the most cross-map skill ({skills}), untested "
                "against chance or a shared season."
            )
        pairs = np.triu(links | links.T).sum()
        return (
            f"Cross mapping links {pairs} pair{'s' * int(pairs > 1)} of {count} channels, with the "
            f"most skill for {pair} at a lag of {self.lags[i, j]} ({skills}; p = "
            f"{self.p_values[i, j]:.2g}){'' if self._directions[i, j] else UNCLEAR}."
        )

    def to_frame(self) -> Any:
        """Return the skills, with causes down the rows and effects across."""
        import pandas as pd

        index, columns = (pd.Index(self.names, name=role) for role in ("cause", "effect"))
        return pd.DataFrame(self.skill, index, columns)

    def plot(self, ax: Any = None) -> Any:
        """Draw the skills as a heat map, in colour only for the links."""
        return fnnfast.plots.causes.matrix(self, ax)


class _Search(NamedTuple):
    """A channel's states at one delay, and the causes that this delay suits."""

    channel: int
    states: States
    causes: NDArray[np.bool_]


def cross_map_matrix(
    table: Any,
    dimension: int | Sequence[int] | None = None,
    *,
    delay: int | None = None,
    horizon: int | None = None,
    theiler: int | None = None,
    n_surrogates: int = 199,
    random_state: int | None = 0,
    device: str | torch.device | None = None,
) -> CrossMapMatrix:
    """Find :func:`cross_map`'s skill, lag and p-value for every pair of channels.

    One search of an effect's states serves all the causes that need the same delay. The
    p-values allow for the number of pairs and of lags.

    Parameters
    ----------
    table : Recording or array_like of shape (samples, channels)
    dimension : int, or one for each channel, optional
    delay, horizon, theiler : int, optional
        As in :func:`cross_map`. Those left None are chosen for each channel.
    n_surrogates : int
        0 leaves out the test. With a ``horizon`` too, only the skills are found, far sooner.
    random_state : int or None
        Seeds the surrogates.
    device : str or torch.device, optional
        Finds the skills at a given ``horizon``. By default the CPU, whose trees are faster.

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
    horizon, device = (
        check_horizon(horizon),
        choose_device("cpu" if device in (None, "auto") else device),
    )
    if check_count(n_surrogates, "n_surrogates", minimum=0):
        check_count(n_surrogates, "n_surrogates", minimum=19, maximum=9999)
    varying = recording.varying
    if len(varying) < 2:
        raise ValueError("table needs at least two channels that vary")
    standard = recording.pick(varying).standardized()
    columns = dict(zip(varying.tolist(), np.ascontiguousarray(standard.samples.T), strict=True))
    searches, chosen, shortage = _plan_searches(standard, columns, wanted, delay, theiler, horizon)

    skill, p_values = np.full((2, count, count), np.nan)
    lags = np.full((count, count), -(horizon or 0))
    owners = np.array([each.channel for each in searches], np.int64)
    served = np.array([each.causes for each in searches]).reshape(-1, len(varying)).T
    cells = varying[served.nonzero()[0]], owners[served.nonzero()[1]]
    if searches and (horizon is None or n_surrogates):
        causes = {
            i: standard.changed(samples=x[:, None], times=standard.times)
            for i, x in columns.items()
        }
        states = [States(causes[i], s.theiler, s.taps) for i, s, _ in searches]
        rng, tested = np.random.default_rng(random_state), varying[:, None] != owners
        links = Links([*causes.values()], states, horizon, n_surrogates, rng, served, tested)
        skill[cells], p_values[cells] = links.skills[served], links.p_values[served]
        lags[cells] = links.lags[served]
    if searches and horizon is not None:
        later = standard.later(np.arange(len(standard)), horizon)
        targets = torch.from_numpy(later).to(device, torch.float32)
        skill[cells] = np.transpose([*_skills(searches, columns, targets)])[served]
    if np.isnan(skill[~np.eye(count, dtype=bool)]).all():
        raise shortage or ValueError(
            f"no two channels of table have {MIN_STATES} samples in common"
        )
    used = zip(*(chosen.get(channel, [None] * 3) for channel in range(count)), strict=True)
    return CrossMapMatrix(skill, p_values, lags, tuple(map(str, recording.labels)), *used)


def _plan_searches(
    table: Recording,
    columns: dict[int, Floats],
    dimensions: list[Any],
    delay: int | None,
    theiler: int | None,
    horizon: int | None,
) -> tuple[list[_Search], dict[int, tuple[int, int, int]], TooShort | None]:
    """Return the searches, each channel's own settings, and why any channel has none."""
    decays = [1 if delay else decay_time(table.with_samples(x)) for x in columns.values()]
    distinct, of_cause = np.unique(decays, return_inverse=True)
    searches, chosen, shortage = [], {}, None
    found: dict[Any, States] = {}  # Channels with the same settings and gaps have the same windows.
    for channel, values in columns.items():
        effect = table.with_samples(values)
        try:
            width, own, window = cross_settings(effect, dimensions[channel], delay, theiler)
            spacings = [delay or delay_for_cause(d, effect, width, own) for d in distinct.tolist()]
            for spacing in sorted(set(spacings)):
                settings = predictive_settings(effect, width, spacing, window)
                if (key := (settings, np.isnan(values).tobytes())) not in found:
                    bare = effect.changed(times=table.times)  # It need remember nothing more.
                    found[key] = observed(States(bare, *settings), horizon or 0, bare)
                searches.append(_Search(channel, found[key], np.equal(spacings, spacing)[of_cause]))
                chosen[channel] = width, own, window
        except TooShort as error:
            shortage = error
    return searches, chosen, shortage


def _skills(
    searches: list[_Search], columns: dict[int, Floats], causes: torch.Tensor
) -> Iterator[Floats]:
    """Yield each effect's skill for every cause, at the full library and on the causes' device."""
    for states, alike in groupby(searches, attrgetter("states")):
        times, targets = torch.from_numpy(states.times).to(causes.device), causes[states.ends]
        enough = (len(targets) - targets.isnan().sum(0) >= MIN_STATES).cpu().numpy()
        for channel, *_ in alike:
            rows = torch.from_numpy(states.rows(table=np.float32(columns[channel])))
            library = rows.to(causes.device), times, targets
            queries = sample(library, MOST)
            rho = simplex_correlation(library, queries, states.theiler, [states.columns])
            yield np.where(enough, rho.cpu().numpy()[0], np.nan)
