import copy
import pickle

import numpy as np
import oracle
import pytest
import torch
from backends import every_backend, every_criterion, every_device
from clouds import cloud, searches
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.testing import assert_close

from fnnfast import FNNLoss, false_fractions, fnn_loss
from fnnfast.neighbors import using


def batch(seed=0, rows=60, units=4, dtype=np.float64):
    return torch.from_numpy(cloud("gaussian", rows, units, seed, dtype)).requires_grad_()


@every_backend
@every_criterion
def test_value_and_gradient_follow_the_formula(backend, criterion):
    z = batch().detach().to(backend.device).requires_grad_()
    loss = backend.call(fnn_loss, z, 3, criterion=criterion)
    (gradient,) = torch.autograd.grad(10 * loss, z)

    values = z.detach().cpu().numpy()
    weights = np.r_[0, 1 - oracle.fractions(values, 3, criterion=criterion)]
    slope = 2 if criterion == "paper" else 1 / np.sqrt((values**2).mean(0))
    assert_allclose(loss.item(), oracle.loss(values, 3, criterion))
    assert_allclose(gradient.cpu(), 10 * weights * slope * values / len(values))


@every_device
@given(
    search=searches(),
    criterion=st.sampled_from(["kennel", "paper", "gilpin"]),
    cutoff=st.sampled_from([1.0, 0.4]),
)
def test_the_kernels_loss_is_the_torch_formula(device, search, criterion, cutoff):
    values, k, options = search
    z = torch.tensor(values, device=device, requires_grad=True)
    times = torch.from_numpy(options["times"]) if "times" in options else None
    options = {name: value for name, value in options.items() if name != "times"}
    results = []
    for fallback in (False, True):
        penalty = FNNLoss(0.3, k, cutoff=cutoff, criterion=criterion, **options)
        with using(fallback=fallback):
            loss = penalty(z, times)
        results.append((loss, torch.autograd.grad(loss, z), penalty.weights))
    assert_close(*results, rtol=1e-4, atol=1e-7)


def test_a_circle_needs_two_units():
    angle = torch.rand(2000, generator=torch.Generator().manual_seed(0)) * 2 * torch.pi
    second, third = false_fractions(torch.stack([angle.cos(), angle.sin(), (2 * angle).sin()], 1))
    assert second > 0.4
    assert third == 0


@given(
    power=st.integers(-20, 20),
    seed=st.integers(0, 99),
    criterion=st.sampled_from(["kennel", "paper"]),
)
def test_fractions_ignore_scale_sign_and_row_order(power, seed, criterion):
    z = batch(seed).detach()
    changed = -(2.0**power) * z.flip(0)
    assert torch.equal(*(false_fractions(x, 2, criterion=criterion) for x in (z, changed)))


@pytest.mark.parametrize(
    ("share", "count"), [(0.01, 1), (0.07, 7), (0.071, 8), (0.999, 99), (500, 99)]
)
def test_k_as_a_share_or_too_large(share, count):
    z = batch(rows=100)
    assert fnn_loss(z, share) == fnn_loss(z, count)


def test_leading_axes_and_strides():
    z, times = batch(), torch.arange(60)
    expected = fnn_loss(z, times=times, theiler=2)
    assert fnn_loss(z.reshape(3, 5, 4, 4), times=times.reshape(3, 5, 4), theiler=2) == expected
    assert_close(fnn_loss(z.T.contiguous().T, times=times, theiler=2), expected)


@every_device
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types_are_upcast(device, dtype):
    z = (300 * batch()).detach().to(device, dtype).requires_grad_()
    loss = fnn_loss(z)
    loss.backward()
    assert loss == fnn_loss(z.float())
    assert z.grad.dtype == dtype
    assert z.grad.isfinite().all()


@pytest.mark.parametrize("shape", [(0, 4), (1, 4), (9, 1), (9, 0), (1, 1)])
@pytest.mark.parametrize("penalty", [fnn_loss, FNNLoss(1.0), FNNLoss(1.0, momentum=0.5)])
def test_tiny_batches_give_a_zero_that_backpropagates(shape, penalty):
    z = torch.ones(shape, requires_grad=True)
    loss = penalty(z)
    loss.backward()
    assert loss == 0
    assert torch.equal(z.grad, torch.zeros(shape))


def test_a_window_that_excludes_every_row_penalises_nothing():
    assert fnn_loss(batch(), times=torch.arange(60), theiler=60) == 0


@every_criterion
def test_a_dead_unit_has_zero_gradient(criterion):
    z = (batch() * torch.tensor([1, 1, 0, 1])).detach().requires_grad_()
    (first,) = torch.autograd.grad(fnn_loss(z, criterion=criterion), z, create_graph=True)
    (second,) = torch.autograd.grad(first.square().sum(), z)
    assert not first[:, 2].any()
    assert first[:, 3].any()
    assert second.isfinite().all()


@every_backend
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("unit", [0, 3])
@pytest.mark.parametrize("times", [None, np.arange(60)])
def test_a_value_that_is_not_finite_reaches_the_loss(backend, bad, unit, times):
    z = cloud("gaussian", 60, 4)
    z[5, unit] = bad
    for penalty in (fnn_loss, FNNLoss(1.0, cutoff=0.02, momentum=0.1)):
        assert not backend.call(penalty, z, times=times).isfinite()


def test_the_module_scales_the_function_and_keeps_no_state():
    penalty, z = FNNLoss(0.3, 2, criterion="paper", queries=40).eval(), batch()
    assert penalty.false_fractions is None
    assert_close(penalty(z), 0.3 * fnn_loss(z, 2, criterion="paper", queries=40))
    assert_close(penalty.weights, 1 - false_fractions(z, 2, criterion="paper", queries=40))
    assert not penalty.state_dict()


def test_momentum_and_cutoff_follow_the_formula():
    penalty, smoothed = FNNLoss(2.0, cutoff=0.6, momentum=0.4), np.ones(3)
    for seed in range(5):
        z = batch(seed).detach()
        smoothed += 0.4 * (oracle.fractions(z.numpy()) - smoothed)
        weights = np.maximum(0, 1 - smoothed / 0.6)
        assert_allclose(penalty(z), 2 * weights @ z.square().mean(0).sqrt()[1:].numpy())
    assert 0 == weights.min() < weights.max()
    assert_allclose(penalty.false_fractions, smoothed)
    assert_allclose(penalty.weights, weights)


def test_the_state_moves_only_on_sound_training_batches():
    penalty = FNNLoss(1.0, momentum=0.5)
    assert penalty.eval()(batch()) == 0
    penalty.train()(batch())
    before = penalty.false_fractions
    penalty(batch(1) * torch.nan)
    assert penalty(batch(rows=1)) == 0
    penalty.eval()(batch(2))
    assert torch.equal(penalty.false_fractions, before)


def test_two_calls_before_one_backward():
    penalty, twin, first, second = (
        FNNLoss(1.0, momentum=0.5),
        FNNLoss(1.0, momentum=0.5),
        batch(0),
        batch(1),
    )
    (penalty(first) + penalty(second)).backward()
    assert_close(first.grad, torch.autograd.grad(twin(first), first)[0])


def test_the_state_survives_saving_and_copying():
    penalty, fresh = FNNLoss(1.0, momentum=0.5), FNNLoss(1.0, momentum=0.5)
    penalty(batch(dtype=np.float32))
    fresh.load_state_dict(penalty.state_dict())
    others = [fresh, copy.deepcopy(penalty), pickle.loads(pickle.dumps(penalty))]
    z = batch(1, dtype=np.float32)
    expected = penalty(z)
    assert [other(z) for other in others] == [expected] * 3


def test_a_change_of_width_is_named():
    penalty = FNNLoss(1.0, momentum=0.5)
    penalty(batch())
    with pytest.raises(ValueError, match=r"z has 6 units.*following 4"):
        penalty(batch(units=6))
    penalty.reset(6)
    assert penalty(batch(units=6)) > 0
