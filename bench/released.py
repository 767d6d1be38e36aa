"""The default embedding of another release, as a baseline.

That release fits the model in a process of its own, and saves it; this one loads the file.
Install it from a checkout of that release, with ``pip install --no-deps --target FOLDER .``.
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

NAME = "previous release"
_SERVER = """
import sys, warnings, numpy, fnnfast
warnings.simplefilter("ignore")
for line in sys.stdin:
    seed, stem = line.strip().split(" ", 1)
    model = fnnfast.FNNEmbedding(random_state=int(seed), device="cpu", verbose=False)
    model.fit(numpy.load(stem + ".npy")).save(stem + ".safetensors")
    print(flush=True)
"""


class Released(BaseEstimator):
    """``FNNEmbedding()`` of the fnnfast in ``folder``. Its models stay in the user's cache."""

    def __init__(self, folder: Path, seed: int = 0) -> None:
        self.folder, self.seed = folder, seed

    def fit(self, x: Any) -> Any:
        """Return the fitted model."""
        folder = self.folder.resolve()
        code = [file.read_bytes() for file in sorted(folder.glob("fnnfast/**/*.py"))]
        if not code:
            raise FileNotFoundError(f"{folder} holds no fnnfast package")
        digest = joblib.hash((code, self.seed, np.ascontiguousarray(x)))
        stem = pooch.os_cache("fnnfast") / "released" / digest
        if not stem.with_suffix(".safetensors").exists():
            stem.parent.mkdir(parents=True, exist_ok=True)
            np.save(stem, x)
            server: Any = _server(folder)
            print(self.seed, stem, file=server.stdin, flush=True)
            server.stdout.readline()
            stem.with_suffix(".npy").unlink()
        return fnnfast.load(stem.with_suffix(".safetensors"), "cpu")


@cache
def _server(folder: Path) -> subprocess.Popen[str]:
    """It ends with this process, which closes its input."""
    environment = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", _SERVER], cwd=folder, env=environment, **pipes)
