import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io

import fnnfast

T = np.arange(200) / 50
X, Y = np.round(1000 * np.sin(9 * T)), np.round(1000 * np.cos(5 * T))
DATES = pd.date_range("2024-01-01", periods=200, freq="h", name="when")
FRAME = pd.DataFrame({"x": X, "y": Y}, DATES).drop(DATES[50:60])
HOLED = np.where((np.arange(200) // 10 == 5)[:, None], np.nan, np.c_[X, Y])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def load(tmp_path):
    return lambda name, *columns, **options: fnnfast.read(tmp_path / name, columns, **options)


def test_parquet(load):
    FRAME.tz_localize("CET").to_parquet("a.parquet")
    recording = load("a.parquet")
    np.testing.assert_array_equal(recording.samples, HOLED)
    assert (list(recording.labels), recording.dt) == (["x", "y"], 3600)


def test_xlsx(load):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame(["A pond"] * 20).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Levels;\nin 2024"
    with pytest.raises(ValueError, match="sheet= from the sheets Notes, Data"):
        load("a.xlsx")
    recording = load("a.xlsx", sheet="data")
    np.testing.assert_array_equal(recording.samples, HOLED)
    assert (list(recording.labels), recording.dt) == (["x", "y"], 3600)


def test_wav(load):
    scipy.io.wavfile.write("a.WAV", 8000, np.c_[X, Y].astype(np.int16))
    recording = load("a.WAV", "2")
    np.testing.assert_array_equal(recording.samples[:, 0], Y)
    assert (recording.dt, recording.unit) == (1 / 8000, "s")


def test_edf(load):
    import edfio

    channels = {"EEG Fz": (X, 50), "EEG Cz": (Y, 50), "Resp": (X[::5], 10)}
    signals = [edfio.EdfSignal(x, rate, label=name) for name, (x, rate) in channels.items()]
    edfio.Edf(signals).write("a.edf")
    with pytest.raises(ValueError, match=r"EEG Cz \(50 Hz\), Resp \(10 Hz\)"):
        load("a.edf")
    np.testing.assert_allclose(load("a.edf", "eeg cz").samples[:, 0], Y, atol=0.1)
    assert load("a.edf", "Resp").dt == 0.1


def test_mat(load):
    scipy.io.savemat("a.mat", {"fs": 50, "note": "a", "run": {"t": T, "both": np.c_[X, Y]}})
    recording = load("a.mat")
    np.testing.assert_array_equal(recording.samples, np.c_[X, Y])
    assert (list(recording.labels), recording.dt) == (
        ["run/both:1", "run/both:2"],
        pytest.approx(0.02),
    )
    np.testing.assert_array_equal(load("a.mat", "both:2").samples[:, 0], Y)


@pytest.mark.parametrize("name", ["a.h5", "a.mat"])
def test_hdf5_which_is_also_matlabs_newest_format(load, name):
    import h5py

    with h5py.File(name, "w", userblock_size=512) as file:
        file["run/both"] = (np.c_[X, Y].T if name == "a.mat" else np.c_[X, Y]).astype(">f4")
        file["other"], file["gain"] = X[:99], 2.0
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(ValueError, match=r"other \(99 samples\), run/both \(200 samples\)"):
        load(name)
    np.testing.assert_array_equal(load(name, "both:1", "run/both:2").samples, np.c_[X, Y])
    np.testing.assert_array_equal(load(name, "other").samples[:, 0], X[:99])


def test_a_lesser_array_is_not_read_in_place_of_one_that_does_not_fit(load):
    np.savez("a.npz", both=[X, Y], trigger=X % 2)
    with pytest.raises(ValueError, match="transpose=True"):
        load("a.npz")
    np.testing.assert_array_equal(load("a.npz", "both:2", transpose=True).samples[:, 0], Y)
    np.savez("a.npz", trials=X.reshape(2, 50, 2), trigger=X % 2)
    with pytest.raises(ValueError, match=r"trials has the shape \(2, 50, 2\)"):
        load("a.npz")


def test_npz_with_a_code_in_single_precision(load):
    np.savez("a.npz", x=np.where(T == 1, -99.99, X).astype(np.float32))
    assert np.flatnonzero(np.isnan(load("a.npz", missing=["-99.99"]).samples)).tolist() == [50]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "mat", "wav", "edf", "h5", "npz"])
def test_a_damaged_file_is_named(read, suffix):
    with pytest.raises(ValueError, match=f"a.{suffix}: not a .{suffix} file"):
        read("1,2\n3,4\n", name=f"a.{suffix}")


@pytest.mark.parametrize(
    ("suffix", "library"),
    [("xlsx", "openpyxl"), ("parquet", "pyarrow"), ("edf", "edfio"), ("h5", "h5py")],
)
def test_a_missing_library_names_the_extra(read, monkeypatch, suffix, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=r"fnnfast\[formats\]"):
        read("", name=f"a.{suffix}")
