"""From a model's file to a fitted estimator, whichever release wrote it."""

import inspect
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import fnnfast
from fnnfast import embeddings
from fnnfast.embeddings import storage
from fnnfast.embeddings.layout import future_taps
from fnnfast.series.windows import Taps


def load(path: str | PathLike[str], device: Any = None, **modules: Any) -> Any:
    """Read a model that `Embedding.save` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : path-like
    device : str or torch.device, optional
        Where a network runs. By default a CUDA GPU if there is one, else the CPU.
    **modules
        ``encoder`` and ``decoder`` for an `AutoencoderEmbedding`: modules of the saved
        architecture, copies of which receive the weights. A ``latent_regularizer`` of your
        own is needed only to fit again.

    Returns
    -------
    Embedding
        The fitted estimator.
    """
    saved = storage.read(Path(path))
    if saved.version == 1:
        _upgrade_format_1(saved)
    if saved.version <= 2 and saved.kind == "FNNEmbedding":
        _upgrade_format_2(saved)
    kind = getattr(fnnfast, saved.kind, None)
    if not (isinstance(kind, type) and issubclass(kind, embeddings.Embedding)):
        raise ValueError(f"{path} holds a {saved.kind}; upgrade fnnfast to load it")
    if "encoder" in saved.params and not {"encoder", "decoder"} <= modules.keys():
        raise ValueError(f"{path} holds your own modules: pass encoder= and decoder= to fill")
    known = inspect.signature(kind).parameters.keys()
    if unknown := saved.params.keys() - known:
        raise ValueError(f"{path} has unknown parameters {sorted(unknown)}; upgrade fnnfast")
    model = kind(**saved.params | modules | ({"device": device} if "device" in known else {}))
    model.restore(saved.state)
    return model


def _upgrade_format_1(saved: storage.Saved) -> None:
    state, params = saved.state, saved.params
    state["layout_"] = Taps.even(state.pop("taps_"), state.pop("lag_"))
    del state["window_"], state["offset_"]
    if isinstance(params.get("random_state"), str):  # a generator, of which only the type was kept
        params["random_state"] = None
    if saved.kind == "FNNEmbedding":
        # Its series was never tested against noise, nor its cycle measured.
        state |= dict.fromkeys(("dimension_", "cycle_", "rhythmic_", "roughness_"))
        state |= {"verdict_": "undecided", "baseline_removed_": False}
        del params["max_pruned"], state["n_pruned_"]
        weights, gate = state["network_"], f"encoder.{2 * len(params['hidden']) + 1}"
        weights[f"{gate}.neck.raw_gain"] = weights.pop(f"{gate}.gain")
        for name in ("running_mean", "running_var"):
            weights[f"{gate}.neck.{name}"] = weights.pop(f"{gate}.{name}")


def _upgrade_format_2(saved: storage.Saved) -> None:
    """Give an `FNNEmbedding` the attributes under which it maps a series as it did."""
    state, params = saved.state, saved.params
    params.pop("bending", None)
    del state["roughness_"]
    layout, horizon = state["layout_"], state["horizon_"]
    if horizon is None:
        target = future_taps(layout, 1 if state["rhythmic_"] else 0.5)
    else:
        target = layout, horizon * layout.lag
    state["target_layout_"], state["target_shift_"] = target
    state |= dict.fromkeys(("intrinsic_dimension_", "patterns_", "limits_"))
    state |= {"is_lower_bound_": False, "least_units_": 1, "activation_": "ELU"}
    state["axes_"] = np.eye(len(state["variances_"]))
