"""Check output paths."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

TABLES = (".csv", ".csv.gz", ".npy")
PICTURES = (".png", ".pdf", ".svg")
ANY_NAME = ("",)


def check_outputs(
    outputs: Mapping[str, tuple[Path | None, tuple[str, ...]]], inputs: Sequence[Path | None] = ()
) -> None:
    """Refuse bad paths before any long work; `outputs` maps an option to (path, endings)."""
    taken = {identity(path): "the input" for path in inputs if path}
    for option, (path, endings) in outputs.items():
        if path is None:
            continue
        folder = path.resolve().parent
        if owner := taken.get(identity(path)):
            raise ValueError(f"{option} {path} would overwrite {owner}; choose another name")
        if path.exists() and not path.is_file():
            raise ValueError(f"{option} {path} is a folder or a device; name a file")
        if not path.name.lower().endswith(endings):
            raise ValueError(f"{option} {path} must end in {' or '.join(endings)}")
        if not folder.is_dir():
            raise ValueError(f"{option} {path}: there is no folder {folder}")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise ValueError(f"{option} {path}: no permission to write there")
        taken[identity(path)] = f"the file of {option}"


def identity(path: Path) -> object:
    """Return what is equal for all the names of one file, links included."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino
