"""The classical delay embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass

from fnnfast import series
from fnnfast._checks import check_count
from fnnfast.embeddings.base import Embedding
from fnnfast.series.checks import Series
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, check_window_size

MOST_COPIES_TRIED = 10


@dataclass(eq=False, repr=False)
class DelayEmbedding(Embedding):
    """Delayed copies of the standardised series: ``..., x[t - delay], x[t]`` for sample t.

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

    def choose_taps(self, recording: Recording) -> Taps:
        delay = self.delay
        copies = None if self.n_latent is None else check_count(self.n_latent, "n_latent")
        check_window_size(copies or MOST_COPIES_TRIED, recording.channels)
        self.delay_ = (
            series.choose_delay(recording) if delay is None else check_count(delay, "delay")
        )
        self.dimension_ = copies or self._choose_dimension(recording)
        return Taps.even(self.dimension_, self.delay_)

    def _choose_dimension(self, recording: Recording) -> int:
        estimate = series.estimate_dimension(
            recording, self.delay_, max_dimension=MOST_COPIES_TRIED
        )
        if estimate.dimension is not None:
            return estimate.dimension
        best = int(estimate.false_fractions.argmin())
        warnings.warn(
            f"nothing unfolded, so the series may be noise; using {best + 1} dimensions, which "
            f"leave the fewest false neighbours ({estimate.false_fractions[best]:.0%})",
            stacklevel=5,
        )
        return best + 1

    def to_latent(self, rows: Series) -> Series:
        return rows

    def from_latent(self, latent: Series) -> Series:
        return latent
