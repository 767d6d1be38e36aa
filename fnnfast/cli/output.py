"""Check output paths, and write results to them and to the terminal."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fnnfast._files import atomic_path

TABLES = (".csv", ".csv.gz", ".npy")
PICTURES = (".png", ".pdf", ".svg")
ANY_NAME = ("",)

SCORE_NAMES = {
    "simp": "simplex forecast",
    "corr": "correlation dimension",
    "homol": "persistent homology",
    "proc": "Procrustes shape",
    "dtw": "dynamic time warping",
    "nn": "neighbour coverage",
    "dim": "dimension accuracy",
}


def check_outputs(
    outputs: Mapping[str, tuple[Path | None, tuple[str, ...]]], inputs: Sequence[Path | None] = ()
) -> None:
    """Refuse bad paths before any long work; `outputs` maps an option to (path, endings)."""
    taken = {path: "the input" for path in inputs if path}
    for option, (path, endings) in outputs.items():
        if path is None:
            continue
        folder = path.resolve().parent
        for other, owner in taken.items():
            if _same_file(path, other):
                raise ValueError(f"{option} {path} would overwrite {owner}; choose another name")
        if path.exists() and not path.is_file():
            raise ValueError(f"{option} {path} is a folder or a device; name a file")
        if not path.name.lower().endswith(endings):
            raise ValueError(f"{option} {path} must end in {' or '.join(endings)}")
        if not folder.is_dir():
            raise ValueError(f"{option} {path}: there is no folder {folder}")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise ValueError(f"{option} {path}: no permission to write there")
        taken[path] = f"the file of {option}"


def _same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def write_embedding(path: Path, z: NDArray[np.floating], offset: int) -> None:
    """Write `z`; as text, its first column is the sample, from 0, that each row describes."""
    with atomic_path(path) as draft:
        if path.suffix.lower() == ".npy":
            with draft.open("wb") as file:
                np.save(file, z)
        else:
            units = range(1, z.shape[1] + 1)
            np.savetxt(
                draft,
                np.column_stack([offset + np.arange(len(z)), z]),
                fmt="%d" + ",%.9g" * len(units),
                header=",".join(["sample", *(f"z{unit}" for unit in units)]),
                comments="",
            )


def say(name: str, value: object) -> None:
    print(f"{name + ':':<16}{value}", flush=True)


def say_scores(scores: Mapping[str, float]) -> None:
    say("scores", "1 is perfect")
    for key, score in scores.items():
        print(f"  {key:<6}{score:7.3f}  {SCORE_NAMES[key]}")
