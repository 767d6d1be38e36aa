"""The recordings in a data folder, and the length of each one's cycle.

The cycles are model-labelled from plots of the series, and only set the forecasts' time scales.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fnnfast._arrays import Floats

MOST_CYCLES = 600  # that are read from a long recording


class Source(NamedTuple):
    name: str
    file: str
    cycle: int
    read: Callable[[Path], Floats]
    start: int = 0

    def load(self, folder: Path) -> Floats:
        return np.array(
            self.read(folder / self.file)[self.start :][: MOST_CYCLES * self.cycle], float
        )


def _column(index: int, path: Path, skip: int = 0, delimiter: str | None = ",") -> Floats:
    return np.loadtxt(path, delimiter=delimiter, skiprows=skip, usecols=index)


def _row(index: int, path: Path) -> Floats:
    return np.loadtxt(path, delimiter=",")[index]


def _laser(path: Path) -> Floats:
    return np.load(path).ravel()


def _first_worm(path: Path) -> Floats:
    return np.loadtxt(path, max_rows=1)[1:]


_first, _text = partial(_column, 0), partial(_column, 0, delimiter=None)
_GAIT = "more/gait_force_patient1_speed1.csv.gz"
TUNING = (
    Source("ECG, patient 1", "ecg_train.csv.gz", 62, _first),
    Source("ECG, patient 2", "ecg_test.csv.gz", 60, _first),
    Source("raw ECG", "more/biosppy_ecg.txt.gz", 1000, _text),
    Source("pulse", "more/biosppy_ppg.txt.gz", 640, _text),
    Source("gait force", _GAIT, 1600, partial(_column, 4, skip=1)),
    Source("accelerometer", "accelerometer_subject1.csv.gz", 110, partial(_first, skip=1)),
    Source("geyser", "geyser_train_test.csv.gz", 46, _first),
    Source("electricity", "electricity_train_test.csv.gz", 96, _first),
    Source(
        "seven heartbeats",
        "StandWalkJump.npz",
        370,
        lambda p: np.load(p)["X_train"][0, :, 0],
    ),
    Source("breathing", "more/biosppy_resp.txt.gz", 4000, _text),
    Source("laser", "more/santafe_laser.npy", 8, _laser),
    Source("neuron", "mouse.csv.gz", 30, _first),
    Source("worm posture", "dwelling_worm1_2.csv.gz", 250, _text),
    Source("worm, 900 samples", "Worms_TRAIN.tsv.gz", 60, _first_worm),
    Source("double pendulum", "pendulum_train.csv.gz", 26, partial(_row, 3)),
    Source("ecosystem, simulated", "ecosystem.csv.gz", 50, partial(_row, 0)),
    Source("electrochemical", "more/electrochemical.csv.gz", 19, _first),
    Source("torus, simulated", "torus.csv.gz", 39, partial(_row, 0)),
)
_ACCELEROMETER = "accelerometer_subject1.csv.gz"
# Other channels of the same files, and the stretches past those above.
UNTOUCHED = (
    Source("ECG, patient 1, later", "ecg_train.csv.gz", 62, _first, 37_200),
    Source("ECG, patient 2, later", "ecg_test.csv.gz", 60, _first, 36_000),
    Source("gait, column 1", _GAIT, 1600, partial(_column, 0, skip=1)),
    Source("gait, column 3", _GAIT, 1600, partial(_column, 2, skip=1)),
    Source("accelerometer, y", _ACCELEROMETER, 110, partial(_column, 1, skip=1)),
    Source("accelerometer, z", _ACCELEROMETER, 110, partial(_column, 2, skip=1)),
    Source("geyser, later", "geyser_train_test.csv.gz", 46, _first, 70_000),
    Source("electricity, later", "electricity_train_test.csv.gz", 96, _first, 70_000),
    Source("laser, later", "more/santafe_laser.npy", 8, _laser, 4800),
    Source("neuron, later", "mouse.csv.gz", 30, _first, 18_000),
    Source(
        "worm, second mode", "dwelling_worm1_2.csv.gz", 250, partial(_column, 1, delimiter=None)
    ),
    Source("another pendulum", "pendulum_test.csv.gz", 26, partial(_row, 3)),
)
HALVES = {"tuning": TUNING, "untouched": UNTOUCHED}
