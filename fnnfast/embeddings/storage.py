"""Fitted models as single safetensors files.

Arrays are the file's tensors; a dict of arrays, such as the weights, becomes tensors named
"attribute/key". The class, its parameters and all other fitted values are JSON in the metadata.
"""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialize

from fnnfast import embeddings
from fnnfast._files import atomic_path
from fnnfast.embeddings.parameters import decode_parameter, encode_parameter

if TYPE_CHECKING:
    from fnnfast.embeddings.base import Embedding

FORMAT_VERSION = 1
_VERSION_KEY = "fnnfast_format"


def is_fitted_name(name: str) -> bool:
    """Follow scikit-learn: what a fit learns ends in an underscore."""
    return name.endswith("_") and not name.startswith("_")


def save(model: "Embedding", path: str | PathLike[str]) -> None:
    """Write a fitted model; see `Embedding.save`."""
    kind = type(model).__name__
    if getattr(embeddings, kind, None) is not type(model):
        raise TypeError(f"only fnnfast's own estimators can be saved, not {kind}; pickle it")
    arrays: dict[str, np.ndarray] = {}
    values = {}
    for name, value in model._fitted_state().items():
        if isinstance(value, dict):
            arrays |= {f"{name}/{key}": np.array(item, order="C") for key, item in value.items()}
        elif isinstance(value, np.ndarray):
            arrays[name] = np.array(value, order="C")
        else:
            values[name] = encode_parameter(value)
    params = {k: encode_parameter(v) for k, v in model._fitted_params.items() if k != "device"}
    description = json.dumps({"class": kind, "params": params, "fitted": values})
    metadata = {_VERSION_KEY: str(FORMAT_VERSION), "model": description}
    metadata["sha256"] = _checksum(description, arrays)
    with atomic_path(Path(path)) as temporary:
        temporary.write_bytes(serialize(arrays, metadata))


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
    description, arrays = _read(Path(path))
    kind = getattr(embeddings, description["class"], None)
    if not (isinstance(kind, type) and issubclass(kind, embeddings.Embedding)):
        raise ValueError(f"{path} holds a {description['class']}; upgrade fnnfast to load it")
    params = {name: decode_parameter(value) for name, value in description["params"].items()}
    if "encoder" in params and not {"encoder", "decoder"} <= modules.keys():
        raise ValueError(f"{path} holds your own modules: pass encoder= and decoder= to fill")
    if unknown := params.keys() - kind._get_param_names():
        raise ValueError(f"{path} has unknown parameters {sorted(unknown)}; upgrade fnnfast")
    if "device" in kind._get_param_names():
        params["device"] = device
    model = kind(**params | modules)

    state = {name: decode_parameter(value) for name, value in description["fitted"].items()}
    for full_name, array in arrays.items():
        name, nested, key = full_name.partition("/")
        if nested:
            state.setdefault(name, {})[key] = array
        else:
            state[name] = array
    model._restore({name: value for name, value in state.items() if is_fitted_name(name)})
    return model


def _read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not path.is_file():
        raise FileNotFoundError(f"there is no model file at {path}")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_version(metadata.get(_VERSION_KEY, ""), path)
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged, or is not a saved model: {error}") from None
    if _checksum(metadata.get("model", ""), arrays) != metadata.get("sha256"):
        raise ValueError(f"{path} is damaged: its checksum does not match")
    return json.loads(metadata["model"]), arrays


def _check_version(version: str, path: Path) -> None:
    if not version.isdecimal():
        raise ValueError(f"{path} is not a model saved by fnnfast")
    if int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, which is newer than version "
            f"{FORMAT_VERSION}; upgrade fnnfast to load it"
        )


def _checksum(description: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.name}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
