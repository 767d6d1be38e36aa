"""The default embedding of another release, as a baseline.

That release fits the model in a process of its own, and saves it; this one loads the file.
Install it with ``pip install --no-deps --target FOLDER fnnfast==0.1.0``.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pooch
from sklearn.base import BaseEstimator

import fnnfast

NAME = "previous recipe"
_SERVER = """
import sys, warnings, numpy, fnnfast
warnings.simplefilter("ignore")
for line in sys.stdin:
    stem = line.strip()
    model = fnnfast.FNNEmbedding(device="cpu", verbose=False)
    model.fit(numpy.load(stem + ".npy")).save(stem + ".safetensors")
    print(flush=True)
"""


class Released(BaseEstimator):
    """``FNNEmbedding()`` of the fnnfast in ``folder``. Its models stay in the user's cache."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def fit(self, x: Any) -> Any:
        """Return the fitted model."""
        folder = self.folder.resolve()
        code = [file.read_bytes() for file in sorted(folder.glob("fnnfast/**/*.py"))]
        if not code:
            raise FileNotFoundError(f"{folder} holds no fnnfast package")
        stem = pooch.os_cache("fnnfast") / "released" / joblib.hash((code, np.ascontiguousarray(x)))
        if not stem.with_suffix(".safetensors").exists():
            stem.parent.mkdir(parents=True, exist_ok=True)
            np.save(stem, x)
            server: Any = _server(folder)
            print(stem, file=server.stdin, flush=True)
            server.stdout.readline()
            stem.with_suffix(".npy").unlink()
        return fnnfast.load(stem.with_suffix(".safetensors"), "cpu")


@cache
def _server(folder: Path) -> subprocess.Popen[str]:
    """It ends with this process, which closes its input."""
    environment = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", _SERVER], cwd=folder, env=environment, **pipes)
