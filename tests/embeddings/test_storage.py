from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from safetensors import safe_open
from safetensors.numpy import save_file
from sklearn.exceptions import NotFittedError
from torch import nn

import fnnfast
from fnnfast.embeddings import storage

pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded", "ignore:FastICA")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def test_a_loaded_model_is_the_saved_one(estimator, x, path):
    z = estimator.fit_transform(x)
    estimator.save(path)
    loaded = fnnfast.load(path, device="cpu")
    assert loaded.get_params() == estimator.get_params()
    assert_equal(loaded._fitted_state(), estimator._fitted_state())
    assert_array_equal(loaded.transform(x), z)
    assert_array_equal(loaded.inverse_transform(z), estimator.inverse_transform(z))


def test_a_kernel_model_round_trips(x, path):
    model = fnnfast.ETDEmbedding(3, kernel="rbf", n_landmarks=20).fit(x)
    model.save(path)
    assert_allclose(fnnfast.load(path).transform(x), model.transform(x), atol=1e-12)


@pytest.mark.parametrize(
    "penalty",
    [None, fnnfast.FNNLoss(0.3, 2, cutoff=0.5), fnnfast.DeCov(2, True), fnnfast.compat.FNN(0.2)],
)
def test_a_loaded_model_can_repeat_its_fit(mlp, x, path, penalty):
    z = mlp.set_params(latent_regularizer=penalty, n_latent=np.int64(4)).fit_transform(x)
    mlp.set_params(n_latent=7).save(path)
    assert_array_equal(fnnfast.load(path, "cpu").fit_transform(x), z)


def test_own_modules_are_passed_to_load(x, path):
    def modules(units):
        return {"encoder": nn.Linear(10, units), "decoder": nn.Linear(units, 10)}

    model = fnnfast.AutoencoderEmbedding(**modules(2), n_steps=3).fit(x)
    model.save(path)
    assert_array_equal(fnnfast.load(path, **modules(2)).transform(x), model.transform(x))
    with pytest.raises(ValueError, match="encoder= and decoder="):
        fnnfast.load(path)
    with pytest.raises(ValueError, match="do not fit"):
        fnnfast.load(path, **modules(3))


def test_a_file_of_format_1_still_loads():
    model = fnnfast.load(Path(__file__).with_name("mlp-format-1.safetensors"))
    x = np.sin(np.arange(100) / 4)
    z = model.transform(x)
    assert_allclose(z[0], [-1.34806, -0.03624], atol=1e-4)
    assert_allclose(model.inverse_transform(z), x[:91], atol=0.25)


def test_the_file_holds_no_device(mlp, x, path):
    mlp.fit(x).save(path)
    with safe_open(path, "numpy") as file:
        assert "cpu" not in str(file.metadata())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-10],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b'lag_\\": 1', b'lag_\\": 2'),
    ],
)
def test_a_damaged_file_is_refused(mlp, x, path, damage):
    mlp.fit(x).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        fnnfast.load(path)


def test_missing_foreign_and_newer_files_are_refused(mlp, x, path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="no model file"):
        fnnfast.load(path)
    save_file({"weight": np.ones(3)}, path)
    with pytest.raises(ValueError, match="not a model saved by fnnfast"):
        fnnfast.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 2)
        mlp.fit(x).save(path)
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        fnnfast.load(path)


def test_a_failed_save_keeps_the_old_file(mlp, x, path, monkeypatch):
    def write_half(self, data):
        self.write_text("half")
        raise OSError("disk full")

    path.write_text("old")
    with pytest.raises(NotFittedError):
        mlp.save(path)
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(OSError, match="disk full"):
        mlp.fit(x).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
