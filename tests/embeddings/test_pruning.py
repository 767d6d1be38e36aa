import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import fnnfast
from fnnfast import FNNEmbedding, training
from fnnfast.embeddings import fnn
from fnnfast.embeddings.pruning import Judge
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows

PHASE = 0.1 * np.arange(4000) * 2**0.5


def noisy(series, share=0.05):
    return series + share * series.std() * np.random.default_rng(0).normal(size=len(series))


@pytest.fixture(scope="module")
def cycle():
    return noisy(fnnfast.datasets.van_der_pol(10_000).observed)


@pytest.fixture(scope="module")
def pruned(cycle):
    return FNNEmbedding(device="cpu", validation_fraction=0.1).fit(cycle)


def test_a_noisy_limit_cycle_loses_its_third_unit(pruned, cycle):
    assert (pruned.n_active_, pruned.n_pruned_) == (2, 1)
    restored = pruned.inverse_transform(pruned.transform(cycle))
    assert np.mean((restored - cycle[pruned.offset_ :]) ** 2) < 0.01 * cycle.var()
    assert pruned.validation_error_ < 0.01


def test_a_pruned_model_is_saved_whole(pruned, cycle, tmp_path):
    pruned.save(tmp_path / "model")
    loaded = fnnfast.load(tmp_path / "model", device="cpu")
    assert loaded.n_pruned_ == 1
    assert_array_equal(loaded.transform(cycle), pruned.transform(cycle))


def test_noisy_chaos_keeps_its_third_unit():
    model = FNNEmbedding(device="cpu").fit(noisy(fnnfast.datasets.rossler(10_000, dt=0.2).observed))
    assert model.n_active_ == 3


@pytest.mark.parametrize(
    ("shadow", "as_good"), [([0, 1], True), ([1, 2], False)], ids=["circle", "figure-eight"]
)
def test_the_judge_accepts_only_a_shadow_that_does_not_cross_itself(shadow, as_good):
    windows = Windows(Recording.of(noisy(np.cos(PHASE), 0.01)), Taps.even(20)).followed(10)
    source = training.WindowSource(windows, 10, torch.device("cpu"))
    judge = Judge(source)
    phase = torch.from_numpy(PHASE)[judge._times]
    saddle = torch.stack([phase.cos(), phase.sin(), (2 * phase).sin()], 1)
    saddle += 0.02 * torch.randn(saddle.shape, generator=torch.Generator().manual_seed(0))
    assert judge.compare(saddle[:, shadow], saddle).as_good == as_good
    assert judge.least_useful(saddle, [0, 1, 2]) != 0


def test_ctrl_c_during_pruning_keeps_the_trained_model(cycle, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    options = {"n_steps": 600, "batch_size": 256, "device": "cpu"}
    expected = FNNEmbedding(max_pruned=0, **options).fit_transform(cycle)
    monkeypatch.setattr(fnn, "prune_one", interrupt)
    model = FNNEmbedding(**options)
    with pytest.warns(UserWarning, match="interrupted"):
        assert_array_equal(model.fit_transform(cycle), expected)
    assert model.interrupted_
