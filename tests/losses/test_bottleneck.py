import numpy as np
import oracle
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch import nn
from torch.testing import assert_close

from fnnfast import FNNBottleneck, FNNLoss, datasets
from fnnfast.neighbors import using


def batch(seed=0, rows=80, units=6):
    generator = torch.Generator().manual_seed(seed)
    return 3 + 5 * torch.randn(rows, units, generator=generator, dtype=torch.float64)


def train(windows, units, steps, rows=128):
    """The bottleneck, the error, and the error with its inactive units silenced."""
    torch.manual_seed(0)
    width = windows.shape[1]
    encoder, decoder = (
        nn.Sequential(nn.Linear(n_in, 32), nn.ELU(), nn.Linear(32, n_out))
        for n_in, n_out in ((width, units), (units, width))
    )
    neck = FNNBottleneck(units)
    model = nn.ModuleList([encoder, neck, decoder])
    optimizer = torch.optim.Adam(model.parameters(), 0.005, fused=True)
    for _ in range(steps):
        x = windows[torch.randint(len(windows), (rows,))]
        z, penalty = neck(encoder(x))
        optimizer.zero_grad()
        (nn.functional.mse_loss(decoder(z), x) + penalty).backward()
        optimizer.step()
    z = neck.eval()(encoder(windows))[0]
    kept = torch.isin(torch.arange(units), neck.active_units)
    return neck, *(nn.functional.mse_loss(decoder(each), windows) for each in (z, z * kept))


def test_the_spare_units_of_lorenz_are_closed():
    x = torch.tensor(datasets.lorenz(5000, dt=0.02).observed).float()
    neck, error, silenced = train(((x - x.mean()) / x.std()).unfold(0, 20, 1), 32, 800)
    assert neck.n_active in (3, 4)
    assert error < 0.06
    assert silenced < 1.1 * error


def test_noise_closes_nothing():
    noise = torch.randn(5000, 20, generator=torch.Generator().manual_seed(0))
    assert train(noise, 12, 500)[0].n_active == 12


@settings(max_examples=20)
@given(st.integers(0, 99), st.floats(0.02, 1), st.booleans())
def test_it_follows_the_formula(seed, cutoff, fallback):
    options = {"cutoff": cutoff, "momentum": 0.9, "rtol": 10, "atol": 2, "memory": 80}
    neck = FNNBottleneck(6, 0.3, noise=0, **options).double()
    neck.raw_gain.data = torch.linspace(-0.2, 0.3, 6).double()
    h = batch(seed).numpy()
    z = np.linspace(-2, 3, 6, dtype=np.float32) * (h - h.mean(0)) / np.sqrt(h.var(0) + 1e-5)
    with using(fallback=fallback), torch.no_grad():
        actual, penalty = neck(batch(seed))
    least = np.minimum.accumulate(0.1 + 0.9 * oracle.fractions(actual.numpy()))
    weights = np.maximum(0, 1 - least / min(1, 10 * cutoff)) / (1 + least / cutoff)
    assert_allclose(actual, z, atol=1e-5)
    assert_allclose(neck.penalty.weights, weights, atol=1e-9)
    assert_allclose(penalty, 0.3 * weights @ z.std(0)[1:], atol=1e-5)


@pytest.mark.parametrize("momentum", [0.9, 1])
def test_units_past_the_depth_share_the_last_weight(momentum):
    shallow = FNNLoss(1, momentum=momentum, monotone=True, depth=4)
    narrow, z = FNNLoss(1, momentum=momentum, monotone=True), batch()
    rest = z[:, 4:].square().mean(0).sqrt().sum()
    assert_close(shallow(z), narrow(z[:, :4]) + narrow.weights[-1] * rest)
    assert_close(shallow.weights, narrow.weights[[0, 1, 2, 2, 2]])
    with pytest.raises(ValueError, match="depth must come with monotone"):
        FNNLoss(1, depth=4)


@pytest.mark.parametrize("rows", [1000, 1024])
def test_spread_queries_stand_for_an_ordered_batch(rows):
    z, times = batch(rows=rows, units=2), torch.arange(rows)
    z[: rows // 4] = 50 + 1e-3 * times[: rows // 4, None]  # The start has no false neighbours.
    whole, first, spread = (
        FNNLoss(1, theiler=9, **options)
        for options in ({}, {"queries": 200}, {"queries": 200, "spread": True})
    )
    for penalty in (whole, first, spread):
        penalty(z, times)
    assert first.false_fractions == 0 < 0.3 < whole.false_fractions
    assert_close(spread.false_fractions, whole.false_fractions, atol=0.1, rtol=0)


def test_eval_mode_needs_no_times():
    assert FNNBottleneck(6, theiler=5).eval()(batch())[1] == 0


def test_eval_mode_is_a_fixed_map_without_noise():
    neck, reference = FNNBottleneck(6), nn.BatchNorm1d(6)
    reference.weight.data = 4 / torch.arange(2, 8)
    for seed in range(3):
        z, clean = neck(batch(seed).float())[0], reference(batch(seed).float())
        assert (z - clean).std().item() == pytest.approx(0.2, rel=0.15)
    h, before = batch(5).float(), neck.penalty.false_fractions
    z = neck.eval()(h)[0]
    assert_close(z, reference.eval()(h), rtol=0.01, atol=1e-5)  # Torch divides by rows - 1.
    assert_close(neck(h[:1])[0], z[:1])
    assert torch.equal(neck.penalty.false_fractions, before)


def test_the_strength_can_be_scheduled():
    neck, h = FNNBottleneck(6, cutoff=1).eval(), batch().float()
    neck.penalty.smoothed.fill_(0.5)
    before = neck(h)[1]
    neck.strength *= 3
    assert neck(h)[1].item() == pytest.approx(3 * before.item()) != 0
    with pytest.raises(TypeError, match="strength must"):
        FNNBottleneck(6, penalty=None).strength = 1


def test_the_stages_make_up_the_whole():
    neck, twin, h = FNNBottleneck(6, cutoff=1), FNNBottleneck(6, cutoff=1), batch().float()
    torch.manual_seed(0)
    draws = torch.randn(h.shape)
    z = twin.normalize(h)
    torch.manual_seed(0)
    assert_close(neck(h), (twin.add_noise(z, draws), twin.penalize(z, h=h)))
    assert_close(neck.state_dict(), twin.state_dict())


@pytest.mark.parametrize(
    "penalty", [None, torch.var, FNNLoss(0.5)], ids=["none", "function", "module"]
)
def test_another_penalty_sees_the_noise_free_units(penalty):
    neck, h = FNNBottleneck(6, penalty=penalty), batch().float()
    expected = torch.zeros(()) if penalty is None else penalty(neck.normalize(h))
    assert_close(neck(h, torch.arange(80))[1], expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_z_has_the_shape_and_type_of_h(dtype):
    h = batch().to(dtype).view(4, 20, 6).transpose(0, 1)
    z, penalty = FNNBottleneck(6)(h)
    assert (z.shape, z.dtype, penalty.shape) == (h.shape, dtype, ())


def test_active_units_are_those_that_carry_a_signal():
    neck, h = FNNBottleneck(6), batch().float()
    assert neck.active_units.tolist() == [0, 1, 2, 3, 4, 5]
    neck.raw_gain.data = torch.tensor([5, 0.02, -0.4, 1, 0, 2]) / 10
    h[:, 3] = 1
    for _ in range(200):
        z = neck.normalize(h)
    assert (neck.active_units.tolist(), neck.n_active) == ([0, 2, 5], 3)
    assert_close(neck.sizes, z.std(0, correction=0), atol=0.01, rtol=0)


@pytest.mark.parametrize("rows", [0, 1])
def test_a_batch_too_small_for_statistics_leaves_them_alone(rows):
    neck = FNNBottleneck(6)
    z, penalty = neck(batch(rows=rows).float())
    (z.sum() + penalty).backward()
    assert penalty == 0
    assert neck.raw_gain.grad.isfinite().all()
    assert_close(neck.state_dict(), FNNBottleneck(6).state_dict())


@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_a_batch_that_overflows_shows_in_the_loss_and_not_in_the_state(bad):
    neck, h = FNNBottleneck(6), batch().float()
    neck(h)
    before = {name: value[2].clone() for name, value in neck.state_dict().items()}
    h[3, 2] = bad
    assert not neck(h)[1].isfinite()
    assert_close({name: value[2] for name, value in neck.state_dict().items()}, before)
    assert neck.n_active == 6


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_units", 0, ValueError),
        ("n_units", 5000, ValueError),
        ("n_units", 3.0, TypeError),
        ("strength", -1, ValueError),
        ("noise", torch.nan, ValueError),
        ("gain_speed", 0, ValueError),
        ("depth", 1, ValueError),
        ("memory", -1, ValueError),
        ("eps", 0, ValueError),
        ("penalty", "l1", TypeError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"^{name} must"):
        FNNBottleneck(**{"n_units": 6, name: value})


@pytest.mark.parametrize(
    ("h", "error", "message"),
    [
        (torch.ones(8, 6, 20), ValueError, r"6 units on its last axis, not shape \(8, 6, 20\)"),
        (torch.ones(6), ValueError, "h must have shape"),
        ((torch.ones(8, 6), None), TypeError, "h must be a torch.Tensor, not tuple"),
    ],
)
def test_a_bad_batch_is_named(h, error, message):
    with pytest.raises(error, match=message):
        FNNBottleneck(6)(h)
