"""Does an effect tell more about a cause than chance, a trend or a shared season would?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast.dynamics.lags import LagScan
from fnnfast.dynamics.local import NOTABLE
from fnnfast.dynamics.seasons import SHIFTS, Seasons
from fnnfast.embeddings.states import MIN_STATES, States
from fnnfast.series.recording import Recording

PLATEAU = 0.9  # of a peak's height


class Links:
    """Each standardised cause against each effect, at one ``horizon`` or, without, at many lags.

    Arrays start with the axes (causes, effects). Only the ``wanted`` pairs that have enough samples
    in common are scored. Of those the ``tested`` get a p-value, given a ``count`` of surrogates.

    Attributes
    ----------
    scanned : ndarray of shape (effects, lags)
    curves : ndarray
        The skill at each of those lags.
    horizons, skills : ndarray
        The peak of each curve among the lags where the cause comes first, and its height.
    anomaly_skills, null : ndarray
        That height for the cause less its trend and seasons, and for each surrogate.
    lags : ndarray
        The first with nearly the anomaly's best skill, on that side of 0.
    p_values : ndarray
    periods : list
        Each cause's seasons, in samples, over a stretch of ``span``.
    """

    def __init__(
        self,
        causes: Sequence[Recording],
        effects: Sequence[States],
        horizon: int | None,
        count: int,
        rng: np.random.Generator,
        wanted: Any = True,
        tested: Any = True,
    ) -> None:
        if horizon:
            causes = [x.with_samples(x.later(np.arange(len(x)), horizon)) for x in causes]
        wanted = np.broadcast_to(wanted, shape := (len(causes), len(effects)))
        scan = LagScan(causes, effects, int(wanted.sum()), is_wide=horizon is None)
        self.scanned, self.span = scan.lags - (horizon or 0), scan.span
        ahead = slice(scan.lags.shape[1] // 2, None)
        self.curves = np.full((*shape, scan.lags.shape[1]), np.nan)
        self.lags = np.full(shape, -(horizon or 0))
        self.periods: list[list[float]] = [[] for _ in causes]
        peaks = np.zeros((*shape, 1 + count + SHIFTS * bool(count)))

        for i, (x, places) in enumerate(map(scan.cause, causes)):
            enough = (scan.overlaps(x, places) >= MIN_STATES) & wanted[i, :, None]
            if not len(js := np.flatnonzero(enough.any(axis=1))):
                continue
            seasons = Seasons(x)
            self.periods[i] = [scan.stride * period for period in seasons.periods]
            both = np.array([x.samples - np.nanmean(x.samples, axis=0), seasons.anomalies])
            found = np.where(enough[js, :, None], scan.skills(both, places, js), np.nan)
            self.curves[i, js] = found[..., 0]
            if seasons.explain_all:
                continue
            anomalous = np.nan_to_num(found[..., 1])
            self.lags[i, js] = self.scanned[js, [*map(_onset, anomalous)]]
            best = [anomalous[:, ahead].max(axis=1, keepdims=True)]
            for copies in seasons.stand_ins(count, 2 * scan.margin, rng) if count else ():
                best.append(np.nan_to_num(scan.skills(copies, places, js, ahead)).max(axis=1))
            peaks[i, js] = np.hstack(best)

        peak = ahead.start + np.nan_to_num(self.curves[..., ahead], nan=-2).argmax(axis=2)
        self.horizons = -self.scanned[np.arange(len(effects)), peak]
        self.skills = np.take_along_axis(self.curves, peak[..., None], 2)[..., 0]
        self.anomaly_skills, self.null = peaks[..., 0], peaks[..., 1 : 1 + count]
        self.p_values, tested = np.full(shape, np.nan), tested & np.isfinite(self.skills)
        if count and tested.any():
            self.p_values[tested] = corrected_p_values(peaks[tested], count)


def corrected_p_values(peaks: Floats, count: int) -> Floats:
    """Rank each pair's skill among the highest that any pair has with each stand-in.

    A row holds a skill, those of ``count`` surrogates, and those of the shifts. Each pair is
    measured in its own surrogates' deviations, so that one with a wide null hides no other.
    """
    pool = peaks[:, : 1 + count]
    z = (peaks - pool.mean(axis=1)[:, None]) / (pool.std(axis=1)[:, None] + 1e-12)
    by_phases, by_shifts = np.hsplit(z[:, 1:].max(axis=0) >= z[:, :1], [count])
    return np.maximum((by_phases.sum(axis=1) + 1) / (count + 1), by_shifts.mean(axis=1))


def direction(skill: Any, reverse_skill: Any, lag: Any, reverse_lag: Any) -> Any:
    """Return over 0 if a link runs from the cause, under 0 if it runs back, and 0 if in doubt.

    A clear lead in skill is one vote. A cause that comes first in only one of the two cross maps
    is another (Ye et al., Sci. Rep. 5, 14750, 2015).
    """
    lead = np.subtract(skill, reverse_skill)
    return 1 * (lead >= NOTABLE) - (lead <= -NOTABLE) + (lag >= 0) - (reverse_lag >= 0)


def _onset(curve: Floats) -> int:
    """Return where a peak first shows: it comes again at each of a state's older samples."""
    start = (middle := len(curve) // 2) * (curve.argmax() >= middle)
    return int(start + np.argmax(curve[start:] >= min(PLATEAU * curve.max(), curve.max())))
