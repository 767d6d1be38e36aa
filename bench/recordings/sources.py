"""The recordings in a data folder, and the length of each one's cycle.

The cycles are model-labelled from plots of the series, and only set the scores' time scales.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
MOST_CYCLES = 600  # that are read from a long recording


class Source(NamedTuple):
    name: str
    file: str
    cycle: int
    rhythmic: bool
    read: Callable[[Path], Array]

    def load(self, folder: Path) -> Array:
        return np.array(self.read(folder / self.file)[: MOST_CYCLES * self.cycle], float)


def _column(index: int, path: Path, skip: int = 0, delimiter: str | None = ",") -> Array:
    return np.loadtxt(path, delimiter=delimiter, skiprows=skip, usecols=index)


def _row(index: int, path: Path) -> Array:
    return np.loadtxt(path, delimiter=",")[index]


def _first_worm(path: Path) -> Array:
    return np.loadtxt(path, max_rows=1)[1:]


_first, _text = partial(_column, 0), partial(_column, 0, delimiter=None)
_GAIT = "more/gait_force_patient1_speed1.csv.gz"
SOURCES = (
    Source("ECG, patient 1", "ecg_train.csv.gz", 62, True, _first),
    Source("ECG, patient 2", "ecg_test.csv.gz", 60, True, _first),
    Source("raw ECG", "more/biosppy_ecg.txt.gz", 1000, True, _text),
    Source("pulse", "more/biosppy_ppg.txt.gz", 640, True, _text),
    Source("gait force", _GAIT, 1600, True, partial(_column, 4, skip=1)),
    Source("accelerometer", "accelerometer_subject1.csv.gz", 110, True, partial(_first, skip=1)),
    Source("geyser", "geyser_train_test.csv.gz", 46, True, _first),
    Source("electricity", "electricity_train_test.csv.gz", 96, True, _first),
    Source(
        "seven heartbeats",
        "StandWalkJump.npz",
        370,
        False,
        lambda p: np.load(p)["X_train"][0, :, 0],
    ),
    Source("breathing", "more/biosppy_resp.txt.gz", 4000, False, _text),
    Source("laser", "more/santafe_laser.npy", 8, False, lambda path: np.load(path).ravel()),
    Source("neuron", "mouse.csv.gz", 30, False, _first),
    Source("worm posture", "dwelling_worm1_2.csv.gz", 250, False, _text),
    Source("worm, 900 samples", "Worms_TRAIN.tsv.gz", 60, False, _first_worm),
    Source("double pendulum", "pendulum_train.csv.gz", 26, False, partial(_row, 3)),
    Source("ecosystem, simulated", "ecosystem.csv.gz", 50, False, partial(_row, 0)),
)
