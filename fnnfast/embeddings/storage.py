"""Fitted models as single safetensors files.

Arrays are the file's tensors; a dict of arrays, such as the weights, becomes tensors named
"attribute/key". The class, its parameters and all other fitted values are JSON in the metadata.
"""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialize

from fnnfast._files import atomic_path
from fnnfast.embeddings.parameters import decode_parameter, encode_parameter

FORMAT_VERSION = 3
_VERSION_KEY = "fnnfast_format"


class Saved(NamedTuple):
    """The content of a model's file."""

    kind: str
    params: dict[str, Any]
    state: dict[str, Any]
    version: int = FORMAT_VERSION


def is_fitted_name(name: str) -> bool:
    """Follow scikit-learn: what a fit learns ends in an underscore."""
    return name.endswith("_") and not name.startswith("_")


def write(saved: Saved, path: str | PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}
    values = {}
    for name, value in saved.state.items():
        if isinstance(value, dict):
            arrays |= {f"{name}/{key}": np.array(item, order="C") for key, item in value.items()}
        elif isinstance(value, np.ndarray) and value.dtype != object:
            arrays[name] = np.array(value, order="C")
        else:
            values[name] = encode_parameter(value)
    params = {k: encode_parameter(v) for k, v in saved.params.items() if k != "device"}
    description = json.dumps({"class": saved.kind, "params": params, "fitted": values})
    metadata = {_VERSION_KEY: str(saved.version), "model": description}
    metadata["sha256"] = _checksum(description, arrays)
    with atomic_path(path) as temporary:
        temporary.write_bytes(serialize(arrays, metadata))


def read(path: Path) -> Saved:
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

    description = json.loads(metadata["model"])
    params = {name: decode_parameter(value) for name, value in description["params"].items()}
    state = {name: decode_parameter(value) for name, value in description["fitted"].items()}
    for full_name, array in arrays.items():
        name, nested, key = full_name.partition("/")
        if nested:
            state.setdefault(name, {})[key] = array
        else:
            state[name] = array
    if "feature_names_in_" in state:
        state["feature_names_in_"] = np.array(state["feature_names_in_"], object)
    state = {name: value for name, value in state.items() if is_fitted_name(name)}
    return Saved(description["class"], params, state, int(metadata[_VERSION_KEY]))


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
