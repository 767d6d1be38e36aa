"""The classical delay embedding."""

import warnings
from dataclasses import KW_ONLY, dataclass

from fnnfast import series
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.embeddings.base import Embedding
from fnnfast.embeddings.states import unfolding_copies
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
        copies = None if self.n_latent is None else check_count(self.n_latent, "n_latent")
        check_window_size(copies or MOST_COPIES_TRIED, recording.channels)
        delay = self.delay
        self.delay_ = (
            series.choose_delay(recording) if delay is None else check_count(delay, "delay")
        )
        if copies is None:
            estimate = series.estimate_dimension(
                recording, self.delay_, max_dimension=MOST_COPIES_TRIED
            )
            copies = unfolding_copies(estimate)
            if estimate.dimension is None:
                warnings.warn(
                    f"nothing unfolded, so using {copies} dimensions. {estimate}", stacklevel=4
                )
        self.dimension_ = copies
        return Taps.even(copies, self.delay_)

    def to_latent(self, rows: Floats) -> Floats:
        return rows

    def from_latent(self, latent: Floats) -> Floats:
        return latent
