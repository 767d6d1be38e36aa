import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import fnnfast

pytestmark = [pytest.mark.cuda, pytest.mark.filterwarnings("ignore:nothing unfolded")]


@pytest.fixture
def model(network_estimator):
    return network_estimator.set_params(device="cuda", validation_fraction=0.2)


@pytest.fixture
def replays(monkeypatch):
    calls, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda self: calls.append(replay(self)))
    return calls


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_the_default_graph_equals_eager_training(model, x, replays, mixed_precision):
    model.set_params(n_steps=130, mixed_precision=mixed_precision)
    eager = clone(model).set_params(cuda_graph=False).fit(x)
    assert not replays
    assert_allclose(model.fit_transform(x), eager.transform(x), atol=1e-5)
    assert len(replays) == 130
    for name, column in eager.history_.items():
        assert_allclose(model.history_[name], column, rtol=1e-5)


def test_fits_repeat_and_leave_the_gpus_generator_alone(model, x):
    state = torch.cuda.get_rng_state()
    assert_array_equal(model.fit_transform(x), model.fit_transform(x))
    assert torch.equal(torch.cuda.get_rng_state(), state)


def test_a_sweep_is_one_graph_and_equals_single_fits(model, x, replays):
    result = fnnfast.sweep(model, x, [0, 0.1], seeds=2)
    assert len(replays) == model.n_steps
    for member in result.models:
        # cuDNN runs a single LSTM in TensorFloat-32.
        assert_allclose(member.transform(x), clone(member).fit_transform(x), atol=2e-2)


def test_a_gpu_model_loads_on_the_cpu(model, x, tmp_path):
    z = model.fit_transform(torch.tensor(x, device="cuda"))
    model.save(tmp_path / "model")
    assert b"cuda:" not in (tmp_path / "model").read_bytes()
    loaded = fnnfast.load(tmp_path / "model", device="cpu")
    assert next(loaded.network_.parameters()).is_cpu
    assert_allclose(loaded.transform(x), z, atol=1e-2)
