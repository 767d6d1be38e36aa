"""The classical delay embedding."""

from dataclasses import KW_ONLY, dataclass

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.embeddings.base import Embedding
from fnnfast.embeddings.states import delay_taps
from fnnfast.series.dimension import MAX_DIMENSION
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, check_window_size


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

    def learn_scaling(self, recording: Recording) -> Recording:
        copies = None if self.n_latent is None else check_count(self.n_latent, "n_latent")
        check_window_size(copies or MAX_DIMENSION, recording.channels)
        standard = super().learn_scaling(recording)
        taps = delay_taps(recording, copies, self.delay, warn=True)
        self.dimension_, self.delay_ = len(taps), taps.lag
        return standard

    def choose_taps(self, recording: Recording) -> Taps:
        return Taps.even(self.dimension_, self.delay_)

    def to_latent(self, rows: Floats) -> Floats:
        return rows

    def from_latent(self, latent: Floats) -> Floats:
        return latent
