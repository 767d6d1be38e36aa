import subprocess
import sys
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
RELEASED = sorted(Path(__file__).parent.glob("format-*/*.safetensors"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def test_a_loaded_model_is_the_saved_one(estimator, x, path):
    z = estimator.fit_transform(x)
    estimator.save(path)
    loaded = fnnfast.load(path, device="cpu")
    assert loaded.get_params() == estimator.get_params()
    assert_equal(loaded.fitted_state(), estimator.fitted_state())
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


@pytest.mark.parametrize("file", RELEASED, ids=lambda f: f"{f.parent.name}-{f.stem}")
def test_a_file_of_an_earlier_format_gives_the_embedding_that_it_gave(file, path):
    t = np.arange(400)
    x = np.c_[np.sin(t / 4) + 0.3 * np.sin(t / 1.7), np.cos(t / 9) ** 3]
    own = {"encoder": nn.Linear(8, 2), "decoder": nn.Linear(2, 8)}
    modules, expected = (
        own if file.stem == "Autoencoder" else {},
        np.load(file.with_name("expected.npz")),
    )
    fnnfast.load(file, "cpu", **modules).save(path)
    for model in (fnnfast.load(source, "cpu", **modules) for source in (file, path)):
        z = model.transform(x)
        assert len(z) == len(x) - model.offset_
        assert_allclose(z[-5:], expected[file.stem], atol=1e-5)
        assert_allclose(model.decode(z[-5:]), expected[f"{file.stem} decoded"], atol=1e-5)
        if (inverse := expected.get(f"{file.stem} inverse")) is not None:
            assert_allclose(model.inverse_transform(z[-5:]), inverse, atol=1e-5)
    assert np.isfinite(model.fit_transform(x)).all()


def test_a_model_fitted_with_a_generator_repeats_its_fit_once_loaded(mlp, x, path):
    z = mlp.set_params(random_state=np.random.RandomState(5)).fit_transform(x)
    mlp.save(path)
    assert_array_equal(fnnfast.load(path, "cpu").fit_transform(x), z)


def test_sizes_that_the_weights_do_not_bear_out_are_refused_unbuilt(mlp, x, path):
    mlp.fit(x).save(path)
    saved = storage.read(path)
    storage.write(saved._replace(params=saved.params | {"width": 10**7}), path)  # 400 TB a layer
    with pytest.raises(ValueError, match="do not fit"):
        fnnfast.load(path)


def test_saving_keeps_a_files_mode_and_clears_what_a_killed_save_left(mlp, x, path):
    path.touch(0o600)
    crash = "import os, sys, fnnfast._files as f\nwith f.atomic_path(sys.argv[1]): os._exit(1)"
    subprocess.run([sys.executable, "-c", crash, path], check=False)
    assert len(list(path.parent.iterdir())) == 2
    mlp.fit(x).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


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
        lambda data: data.replace(b'lag\\": 1', b'lag\\": 2'),
    ],
)
def test_a_damaged_file_is_refused(mlp, x, path, damage):
    mlp.fit(x).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        fnnfast.load(path)


def test_missing_foreign_and_newer_files_are_refused(mlp, x, path):
    with pytest.raises(FileNotFoundError, match="no model file"):
        fnnfast.load(path)
    save_file({"weight": np.ones(3)}, path)
    with pytest.raises(ValueError, match="not a model saved by fnnfast"):
        fnnfast.load(path)
    mlp.fit(x).save(path)
    storage.write(storage.read(path)._replace(version=99), path)
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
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
