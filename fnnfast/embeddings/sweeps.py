"""Fits over a grid of penalty strengths and seeds."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from joblib import Parallel, delayed
from sklearn.base import clone
from tqdm import tqdm

from fnnfast._checks import check_count, check_number
from fnnfast._devices import choose_device
from fnnfast.embeddings.network import NetworkEmbedding, fit_together
from fnnfast.losses import Penalty
from fnnfast.series import Recording
from fnnfast.training import hides_progress

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_MULTIPLES = (0, 1 / 16, 1 / 4, 1, 4, 16)
_DEFAULT_VALIDATION_FRACTION = 0.2
_NEGLIGIBLE_ERROR = 0.02  # of the variance


@dataclass(frozen=True, eq=False)
class SweepResult:
    """The result of `sweep`.

    Attributes
    ----------
    models : list of NetworkEmbedding
        Fitted, with all seeds of the first strength first.
    table : pandas.DataFrame
        A row for each model: strength, seed, validation_error and n_active.
    """

    models: list[NetworkEmbedding]
    table: pd.DataFrame

    def best_strength(self, tolerance: float = 0.2) -> float:
        """Return the largest strength that costs little against strength 0.

        Its error, averaged over seeds, is at most ``tolerance`` times larger, or larger by no
        more than 2% of the series' variance: on clean data both errors are next to nothing.
        """
        errors = self.table.groupby("strength")["validation_error"].mean()
        if 0 not in errors.index:
            raise ValueError("choosing a strength needs the unregularised error; sweep 0 as well")
        base = errors.loc[0.0]
        limit = base + max(check_number(tolerance, "tolerance") * base, _NEGLIGIBLE_ERROR)
        return float(errors.index[errors <= limit].max())

    def best(self, tolerance: float = 0.2) -> NetworkEmbedding:
        """Return the model at `best_strength` with the fewest units, then the least error."""
        rows = self.table[self.table["strength"] == self.best_strength(tolerance)]
        return self.models[int(rows.sort_values(["n_active", "validation_error"]).index[0])]


def sweep(
    embedding: NetworkEmbedding,
    x: Any,
    strengths: Iterable[float] | None = None,
    seeds: int | Iterable[int] = 3,
    *,
    validation: Any = None,
    batched: bool | None = None,
    n_jobs: int | None = None,
) -> SweepResult:
    """Fit a copy of an embedding for every strength of its penalty and every seed.

    Parameters
    ----------
    embedding : NetworkEmbedding
        Sets everything else. It is not changed.
    x : array_like or list of array_like
        The series.
    strengths : iterable of float, optional
        By default 0, and 1/16 to 16 times the penalty's own strength.
    seeds : int or iterable of int
        The seeds, or how many.
    validation : array_like or list of array_like, optional
        Held-out series. Without it, the embedding's ``validation_fraction`` of ``x`` is
        held out, or 20% if that is zero.
    batched : bool, optional
        Train all copies as one batched model. This is the default on a GPU, except for
        your own modules and penalties, which have to allow ``torch.func.vmap``.
    n_jobs : int, optional
        joblib's workers when not batched; -1 is one per core. By default the setting of
        ``joblib.parallel_config``, which is otherwise 1.

    Returns
    -------
    SweepResult
    """
    import pandas as pd

    if not isinstance(embedding, NetworkEmbedding):
        raise TypeError(f"sweep needs an embedding that trains a network, not {embedding!r}")
    penalty = embedding.new_penalty()
    if not isinstance(penalty, Penalty):
        raise ValueError(f"sweep needs a latent_regularizer that is a Penalty, not {penalty!r}")
    if strengths is None:
        strengths = [penalty.strength * multiple for multiple in _DEFAULT_MULTIPLES]
    if not isinstance(seeds, Iterable):
        seeds = range(check_count(seeds, "seeds"))
    grid = list(
        product(
            [check_number(strength, "each strength") for strength in strengths],
            [check_count(seed, "each seed", minimum=0) for seed in seeds],
        )
    )
    if not grid:
        raise ValueError("strengths and seeds must not be empty")

    x = Recording.of(x)  # so that all models share what is found out about it
    models = [_variant(embedding, penalty, strength, seed) for strength, seed in grid]
    if validation is None and not embedding.validation_fraction:
        for model in models:
            model.validation_fraction = _DEFAULT_VALIDATION_FRACTION
    if batched is None:
        batched = choose_device(embedding.device).type == "cuda" and embedding.runs_only_own_code()
    if batched:
        _fit_group(models, x, validation)
    else:
        jobs = (delayed(_fit_quietly)(model, x, validation) for model in models)
        fitted = Parallel(n_jobs, return_as="generator")(jobs)
        hidden = hides_progress(embedding.verbose)
        models = list(tqdm(fitted, "sweep", len(models), unit="model", disable=hidden))

    table = pd.DataFrame(grid, columns=["strength", "seed"])
    table["validation_error"] = [model.validation_error_ for model in models]
    table["n_active"] = [model.n_active_ for model in models]
    return SweepResult(models, table)


def _variant(
    embedding: NetworkEmbedding, penalty: Penalty, strength: float, seed: int
) -> NetworkEmbedding:
    model = clone(embedding).set_params(random_state=seed)
    if "strength" in model.get_params(deep=False):
        model.set_params(strength=strength)
        if isinstance(model.latent_regularizer, str):
            return model
    penalty = copy.deepcopy(penalty)
    penalty.strength = strength
    return model.set_params(latent_regularizer=penalty)


def _fit_group(models: list[NetworkEmbedding], x: Any, validation: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "nothing unfolded")  # expected of the weak strengths
        fit_together(models, x, validation)


def _fit_quietly(model: NetworkEmbedding, x: Any, validation: Any) -> NetworkEmbedding:
    _fit_group([model.set_params(verbose=False)], x, validation)
    if model.interrupted_:
        raise KeyboardInterrupt  # it was meant for the whole sweep
    return model
