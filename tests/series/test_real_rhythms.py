import numpy as np
import pandas as pd
import pytest

from fnnfast.series import classify

# The file, its header row, and the column to read.
RHYTHMS = {
    "ECG 1": ("ecg_train.csv.gz", None, 0),
    "ECG 2": ("ecg_test.csv.gz", None, 0),
    "raw ECG": ("more/biosppy_ecg.txt.gz", None, 0),
    "pulse": ("more/biosppy_ppg.txt.gz", None, 0),
    "gait": ("more/gait_force_patient1_speed1.csv.gz", 0, 4),
    "accelerometer": ("accelerometer_subject1.csv.gz", 0, 0),
    "geyser": ("geyser_train_test.csv.gz", None, 0),
    "electricity": ("electricity_train_test.csv.gz", None, 0),
}


@pytest.mark.parametrize("name", RHYTHMS)
def test_a_real_rhythm_is_not_noise_under_wander_hum_or_gaps(name, data_dir):
    file, header, column = RHYTHMS[name]
    x = pd.read_csv(data_dir / file, header=header, comment="#").iloc[:, column].to_numpy(float)
    t = np.arange(len(x))
    versions = {
        "whole": x,
        "first half": x[: len(x) // 2],
        "wander": x + 2 * x.std() * np.sin(20 * t / len(x)),
        "hum": x + 0.5 * x.std() * np.sin(2 * np.pi * t / 4.17),
        "gaps": np.where(np.random.default_rng(0).random(len(x)) < 0.2, np.nan, x),
    }
    assert [fault for fault, y in versions.items() if not classify(y).has_dynamics] == []
