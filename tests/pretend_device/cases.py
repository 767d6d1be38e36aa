"""What the Python side must do for a GPU, on a device that CI has."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pretend import DEVICE, Generator, Rules
from torch.testing import assert_close

import fnnfast
from fnnfast import FNNBottleneck, FNNLoss
from tests.test_any_series import EVERY, STATES, X, expected, numbers

NETWORKS = [fnnfast.FNNEmbedding, fnnfast.MLPEmbedding]  # Off the CPU, an LSTM needs CUDA's cell.


@pytest.fixture(autouse=True)
def rules(monkeypatch):
    autocast = torch.autocast
    monkeypatch.setattr(torch, "Generator", Generator)
    monkeypatch.setattr(
        torch, "autocast", lambda _, *given, **named: autocast("cpu", *given, **named)
    )
    torch._C._set_only_lift_cpu_tensors(True)
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    with Rules() as rules, torch.autograd.set_multithreading_enabled(False):
        yield rules


def test_the_device_refuses_what_a_gpu_would(rules):
    remote = torch.ones(3, device=DEVICE)
    with pytest.raises(RuntimeError, match="mixes the device"):
        remote + torch.ones(3)
    with pytest.raises(RuntimeError, match="CPU's generator"):
        remote.normal_(generator=torch.Generator())
    with pytest.raises(TypeError, match="no array"):
        remote.numpy()
    assert not rules.waits
    assert remote.sum().item() == 3
    assert len(rules.waits) == 1


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: FNNLoss(1, k=3),
        lambda: FNNLoss(1, momentum=0.5, monotone=True, depth=3, queries=20, spread=True),
        lambda: FNNBottleneck(5, noise=0, momentum=0.5),
    ],
)
def test_a_training_step_matches_the_cpus_and_never_waits(rules, make, timed):
    def run(device):
        module, results = make().to(device), []
        batches = torch.randn(3, 600, 5, generator=torch.Generator().manual_seed(0)).to(device)
        times = torch.arange(600).to(device) if timed else None
        rules.waits.clear()
        for h in batches:
            output = module(h.requires_grad_(), times)
            penalty = output[1] if isinstance(output, tuple) else output
            results += [penalty, *torch.autograd.grad(penalty, h)]
        assert not rules.waits
        return [each.cpu() for each in (*results, *module.buffers())]

    assert_close(run(DEVICE), run("cpu"))


@pytest.mark.filterwarnings("ignore:nothing unfolded")
@pytest.mark.parametrize("kind", NETWORKS)
def test_a_fit_matches_the_cpus_and_loads_there(kind, tmp_path):
    options = {"n_steps": 3, "batch_size": 32, "validation_fraction": 0.2}
    model = kind(device=DEVICE, **options).fit(torch.tensor(X).to(DEVICE))
    assert next(model.network_.parameters()).device == DEVICE
    z = kind(device="cpu", **options).fit_transform(X)
    assert_allclose(model.transform(X), z, atol=1e-3)
    model.save(tmp_path / "model")
    for device in ("cpu", DEVICE):
        assert_allclose(fnnfast.load(tmp_path / "model", device=device).transform(X), z, atol=1e-3)


def test_a_flow_is_drafted_on_the_device_as_on_the_cpu(rules):
    local = fnnfast.LatentFlow(n_steps=3, device="cpu").fit_transform(X)
    assert not rules.waits
    assert_allclose(fnnfast.LatentFlow(n_steps=3, device=DEVICE).fit_transform(X), local, atol=0.01)
    assert rules.waits


@pytest.mark.parametrize("name", EVERY)
def test_every_analysis_ignores_the_default_device(name):
    with DEVICE:
        found = numbers(name, X)
    assert_allclose(found, expected(name), rtol=1e-6)


def test_a_model_loads_whatever_the_default_device(tmp_path):
    model = fnnfast.MLPEmbedding(n_steps=2, device="cpu").fit(X)
    model.save(tmp_path / "model")
    with DEVICE:
        loaded = fnnfast.load(tmp_path / "model", device="cpu")
        assert np.array_equal(loaded.transform(X), model.transform(X))


def test_the_matrix_takes_the_device_only_when_told(rules, monkeypatch):
    options = {"horizon": 0, "n_surrogates": 0}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    local = fnnfast.dynamics.cross_map_matrix(STATES, **options)
    assert not rules.waits
    remote = fnnfast.dynamics.cross_map_matrix(STATES, device=DEVICE, **options)
    assert rules.waits
    assert_allclose(remote.skill, local.skill, atol=1e-4)
