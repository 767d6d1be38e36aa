"""One timed call for each public name of the library."""

import inspect
import io
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.base import clone

import fnnfast
from fnnfast import compat, datasets, dynamics, metrics, plots, series
from fnnfast._arrays import Floats
from fnnfast.neighbors import Library

Call = Callable[[], object]
SAMPLES = 5000
BATCH = 1000


class Case(NamedTuple):
    """`prepare(size)` builds the input and returns the call to time; size 0 means it has none."""

    size: int
    prepare: Callable[[int], Call]
    warm_up: bool = True  # with a small call, so that imports are not timed


def library_cases(steps: int | None) -> dict[str, Case]:
    return _losses() | _estimators(steps) | _dynamics() | _metrics() | _datasets() | _plots()


@cache
def states(n: int) -> Floats:
    return datasets.lorenz(n).states


def saved_states(n: int) -> str:
    np.savetxt("states.csv", states(n), fmt="%.6f", delimiter=",", header="x,y,z", comments="")
    return "states.csv"


def _series(n: int) -> Floats:
    return states(n)[:, 0]


def _cloud(n: int) -> Floats:
    return fnnfast.ETDEmbedding().fit_transform(np.r_[_series(n), _series(n)[:9]])


def _calling(function: Any, *inputs: Callable[[int], Any], size: int = SAMPLES) -> Case:
    return Case(size, lambda n: partial(function, *(make(n) for make in inputs)))


def _losses() -> dict[str, Case]:
    def latent(n: int) -> torch.Tensor:
        return torch.tensor(_cloud(n), dtype=torch.float32, requires_grad=True)

    def with_backward(loss: Any) -> Case:
        return _calling(lambda z: loss(z).backward(), latent, size=BATCH)

    neck = fnnfast.FNNBottleneck(10)
    penalties = {
        name: getattr(fnnfast, name)(1.0) for name in ("FNNLoss", "DeCov", "L1Reg", "L2Reg")
    }
    penalties |= {
        "fnn_loss": fnnfast.fnn_loss,
        "compat.FNN": compat.FNN(),
        "compat.loss_false": compat.loss_false,
        "compat.loss_cov": compat.loss_cov,
    }
    return {name: with_backward(loss) for name, loss in penalties.items()} | {
        "FNNBottleneck": with_backward(lambda h: neck(h)[1]),
        "neighbors.Library": _calling(lambda rows: Library(rows).nearest(10), states),
        "false_fractions": _calling(fnnfast.false_fractions, latent, size=BATCH),
        "prefix_neighbors": _calling(partial(fnnfast.prefix_neighbors, k=10), latent, size=BATCH),
        "prefix_distances": _calling(fnnfast.prefix_distances, latent, size=200),
        "backend_info": _calling(fnnfast.backend_info, size=0),
        "estimate_delay": _calling(fnnfast.estimate_delay, _series),
        "estimate_dimension": _calling(fnnfast.estimate_dimension, _series),
        "intrinsic_dimension": _calling(fnnfast.intrinsic_dimension, _series),
        "Recording": _calling(fnnfast.Recording, states),
        "read": _calling(fnnfast.read, saved_states),
    }


def _estimators(steps: int | None) -> dict[str, Case]:
    options: dict[str, Any] = {"random_state": 0, "verbose": False}
    options |= {"n_steps": steps} if steps else {}
    networks = ["FNN", "MLP", "LSTM", "Causal", "Linear"]
    models = [getattr(fnnfast, f"{name}Embedding")(**options) for name in networks]
    models += [
        fnnfast.AutoencoderEmbedding(torch.nn.Linear(10, 4), torch.nn.Linear(4, 10), **options),
        fnnfast.ETDEmbedding(),
        fnnfast.TICAEmbedding(),
        fnnfast.ICAEmbedding(random_state=0),
        fnnfast.DelayEmbedding(),
        fnnfast.LatentFlow(**options),
    ]
    cases = {}
    for model in models:
        name = type(model).__name__
        trains = hasattr(model, "n_steps")
        cases[name] = _calling(model.fit, _series)._replace(warm_up=not trains)
        cases[f"{name}.transform"] = Case(SAMPLES, partial(_transforming, model))

    def loading(_: int) -> Call:
        _briefly_fitted(models[0]).save("model.safetensors")
        return partial(fnnfast.load, "model.safetensors")

    short = fnnfast.MLPEmbedding(n_steps=steps or 200, verbose=False)
    return cases | {
        "FNNEmbedding.inverse_transform": _calling(
            lambda z: _briefly_fitted(models[0]).inverse_transform(z),
            lambda n: _briefly_fitted(models[0]).transform(_series(n)),
        ),
        "FNNEmbedding.score": _calling(lambda x: _briefly_fitted(models[0]).score(x), _series),
        "FNNEmbedding.save": _calling(lambda: _briefly_fitted(models[0]).save("saved"), size=0),
        "load": Case(0, loading),
        "analyze": _calling(partial(fnnfast.analyze, steps=steps), _series),
        "sweep": _calling(partial(fnnfast.sweep, short, strengths=[0, 0.01], seeds=2), _series),
    }


@cache
def _briefly_fitted(model: Any) -> Any:
    brief = {"n_steps": 20} if hasattr(model, "n_steps") else {}
    return clone(model).set_params(**brief).fit(_series(SAMPLES))


def _transforming(model: Any, n: int) -> Call:
    return partial(_briefly_fitted(model).transform, _series(n))


def _dynamics() -> dict[str, Case]:
    of_a_series: dict[str, Any] = {
        name: getattr(dynamics, name)
        for name in ("classify", "lyapunov", "divergence", "choose_dimension", "simplex", "smap")
    }
    of_a_series |= {
        "surrogates": partial(dynamics.surrogates, n=19),
        "forecast": partial(dynamics.forecast, horizon=20, flow=False),
        "recurrence": dynamics.recurrence,
    }
    cases = {name: _calling(function, _series) for name, function in of_a_series.items()} | {
        "cross_map": _calling(lambda s: dynamics.cross_map(cause=s[:, 1], effect=s[:, 0]), states),
        "cross_map_matrix": _calling(dynamics.cross_map_matrix, states),
        "cross_map_matrix, skills alone": _calling(
            partial(dynamics.cross_map_matrix, horizon=0, n_surrogates=0), states
        ),
    }
    helpers = ("choose_delay", "choose_theiler", "match_ends")
    return {f"dynamics.{name}": case for name, case in cases.items()} | {
        f"series.{name}": _calling(getattr(series, name), _series) for name in helpers
    }


def _metrics() -> dict[str, Case]:
    paired = [name for name in dir(metrics) if name.endswith("_score")]
    paired += ["compare", "procrustes_align"]
    cases = {name: _calling(getattr(metrics, name), states, _cloud) for name in paired} | {
        "forecast_skill": _calling(metrics.forecast_skill, _series, _cloud),
        "correlation_dimension": _calling(metrics.correlation_dimension, states),
        "correlation_sum": _calling(partial(metrics.correlation_sum, radius=1.0), states),
    }
    return {f"metrics.{name}": case for name, case in cases.items()}


def _datasets() -> dict[str, Case]:
    def is_generator(function: Any) -> bool:
        return (
            inspect.isfunction(function)
            and next(iter(inspect.signature(function).parameters)) == "n"
        )

    def oscillator(n: int) -> object:
        return datasets.integrate(lambda x, v: (v, -x), (1.0, 0.0), n, 0.1)

    def markers(n: int) -> Floats:
        return np.random.default_rng(0).normal(size=(n, 3, 2))

    public = {name: getattr(datasets, name) for name in dir(datasets)}
    generators = {name: item for name, item in public.items() if is_generator(item)}
    generators |= {"integrate": oscillator, "splits": partial(datasets.splits, datasets.lorenz)}
    cases = {name: _calling(make, int, size=1000) for name, make in generators.items()} | {
        "smooth": _calling(datasets.smooth, _series),
        "detrend": _calling(partial(datasets.detrend, window=101), _series),
        "markers_to_angles": _calling(partial(datasets.markers_to_angles, dt=0.01), markers),
    }
    if os.environ.get("FNNFAST_DATA"):  # never time a download
        cases["fetch_recording"] = _calling(partial(datasets.fetch_recording, "ecg"), size=0)
    return {f"datasets.{name}": case for name, case in cases.items()}


def _plots() -> dict[str, Case]:
    def draw(name: str, subject: Any) -> None:
        figure = Figure()
        ax = figure.add_subplot(projection="3d" if name == "attractor" else None)
        getattr(plots, name)(subject, *[_series(SAMPLES)] * (name == "free_run"), ax=ax)
        figure.savefig(io.BytesIO(), format="png")

    model = fnnfast.MLPEmbedding(n_steps=20, verbose=False)
    subjects: dict[str, tuple[int, Callable[[int], Any]]] = {
        "attractor": (SAMPLES, states),
        "series": (SAMPLES, _series),
        "return_map": (SAMPLES, _series),
        "poincare_section": (SAMPLES, states),
        "free_run": (0, lambda _: _briefly_fitted(fnnfast.LatentFlow(verbose=False))),
        "variances": (0, lambda _: _briefly_fitted(model)),
        "history": (0, lambda _: _briefly_fitted(model)),
        "false_neighbors": (0, lambda _: _briefly_fitted(model)),
        "mutual_information": (0, lambda _: fnnfast.estimate_delay(_series(SAMPLES))),
        "intrinsic_dimension": (0, lambda _: fnnfast.intrinsic_dimension(_series(SAMPLES))),
        "classification": (0, lambda _: dynamics.classify(_series(SAMPLES))),
        "sweep": (0, lambda _: fnnfast.sweep(model, _series(SAMPLES), [0, 0.01], seeds=1)),
    }
    return {
        f"plots.{name}": _calling(partial(draw, name), make, size=size)
        for name, (size, make) in subjects.items()
    }
