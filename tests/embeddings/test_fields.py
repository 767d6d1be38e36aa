"""FNNEmbedding on many channels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fnnfast
from fnnfast import FNNEmbedding, datasets


@pytest.fixture(scope="module")
def population():
    """Lorenz, as 600 channels that each hold more noise than signal, with its states and model."""
    random, states = np.random.default_rng(0), datasets.lorenz(2500).states
    clean = np.tanh((states - states.mean(0)) / states.std(0) @ random.normal(size=(3, 600)))
    x = clean + 2 * clean.std(0) * random.normal(size=clean.shape)
    return x, clean, FNNEmbedding(device="cpu").fit(x)


def test_all_sites_of_lorenz96_get_their_units():
    assert 6 <= FNNEmbedding().fit(datasets.lorenz96(10_000, sites=8).states).dimension_ <= 8


def test_the_kuramoto_sivashinsky_field_gets_its_units():
    assert 6 <= FNNEmbedding().fit(datasets.kuramoto_sivashinsky(10_000).states).dimension_ <= 9


def test_a_noisy_population_gives_its_attractor_and_its_clean_channels(population):
    x, clean, model = population
    assert model.verdict_ == fnnfast.dynamics.classify(x).verdict == "nonlinear"
    assert model.n_active_ in (3, 4)
    z = model.transform(x)
    assert np.mean((model.inverse_transform(z) - clean[model.offset_ :]) ** 2) < 0.2 * clean.var()
    assert model.decode(z[:5]).shape == (5, model.taps_, 600)


def test_scattered_gaps_cost_no_rows_and_an_empty_stretch_does(population):
    x, _, model = population
    holed = np.where(np.random.default_rng(1).random(x.shape) < 0.05, np.nan, x)
    z = model.transform(x)
    assert_allclose(model.transform(holed), z, atol=0.5 * z[:, 0].std())
    holed[1000:1020] = np.nan
    assert np.isnan(model.transform(holed)[1010 - model.offset_]).all()


def test_a_model_of_many_channels_is_saved_whole(population, tmp_path):
    x, _, model = population
    model.save(tmp_path / "model")
    assert_array_equal(fnnfast.load(tmp_path / "model", "cpu").transform(x), model.transform(x))


def test_many_channels_of_smooth_noise_get_no_dimension():
    x = np.random.default_rng(0).normal(size=(2010, 100))
    x = sum(x[i : i + 2000] for i in range(10))
    assert fnnfast.intrinsic_dimension(x).dimension is None


@pytest.mark.parametrize("job", [FNNEmbedding().fit, fnnfast.intrinsic_dimension])
def test_more_than_4096_channels_are_refused(job):
    with pytest.raises(ValueError, match="4097 channels, and the most is 4096"):
        job(np.broadcast_to(np.arange(4100.0)[:, None], (4100, 4097)))
