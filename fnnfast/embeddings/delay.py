"""The classical delay embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass

from fnnfast import series
from fnnfast.embeddings.base import Embedding, Rows
from fnnfast.series.checks import Series, check_count
from fnnfast.series.delay import choose_delay


@dataclass(eq=False, repr=False)
class DelayEmbedding(Embedding):
    """Delayed copies of the standardised series: row ``i`` is ``x[i], x[i + delay], ...``.

    Parameters
    ----------
    n_latent : int, optional
        The number of copies, each of which holds every channel. By default the dimension
        from Kennel's false-neighbour test.
    delay : int, optional
        Samples between copies. By default the first minimum of mutual information.

    Attributes
    ----------
    delay_ : int
    dimension_ : int
        The delay and the number of copies in use.

    See Also
    --------
    Embedding : The other fitted attributes.
    """

    n_latent: int | None = None
    _: KW_ONLY
    delay: int | None = None

    def _choose_window(self, trajectories: list[Series]) -> tuple[int, int]:
        longest = max(trajectories, key=len)
        delay, copies = self.delay, self.n_latent
        self.delay_ = choose_delay(longest) if delay is None else check_count(delay, "delay")
        self.dimension_ = (
            self._choose_dimension(longest) if copies is None else check_count(copies, "n_latent")
        )
        return self.dimension_, self.delay_

    def _choose_dimension(self, x: Series) -> int:
        estimate = series.estimate_dimension(x, self.delay_)
        if estimate.dimension is not None:
            return estimate.dimension
        best = int(estimate.false_fractions.argmin())
        warnings.warn(
            f"nothing unfolded, so the series may be noise; using {best + 1} dimensions, which "
            f"leave the fewest false neighbours ({estimate.false_fractions[best]:.0%})",
            stacklevel=5,
        )
        return best + 1

    def _encode(self, windows: Rows) -> Rows:
        return windows

    def _decode(self, latent: Rows) -> Rows:
        return latent
