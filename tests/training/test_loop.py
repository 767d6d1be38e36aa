import copy
import sys
from itertools import repeat

import pytest
import torch
from torch import nn

from fnnfast import FNNLoss, networks
from fnnfast.training import Objective, TrainingOptions, train
from fnnfast.training.graph import warm_up
from fnnfast.training.monitor import Monitor
from fnnfast.training.optimizers import Muon
from fnnfast.training.schedule import learning_rate_at
from fnnfast.training.step import TrainingStep


@pytest.fixture
def objective():
    network = networks.gated_autoencoder(6, 3, [8])
    networks.initialize(network, torch.Generator().manual_seed(0))
    penalty = FNNLoss(0.1, momentum=0.5)
    penalty.reset(3)
    return Objective(network, penalty)


@pytest.fixture
def batch():
    generator = torch.Generator().manual_seed(1)
    inputs, targets, noise = (torch.randn(32, n, generator=generator) for n in (6, 6, 3))
    return inputs, targets, noise, torch.arange(32) // 2


def test_schedule_warms_up_for_a_tenth_then_falls_as_a_cosine():
    rates = [learning_rate_at(step, 1000, 2.0) for step in (0, 49, 99, 100, 550, 999)]
    assert rates == pytest.approx([0.02, 1, 2, 2, 1, 0], abs=1e-4)


def test_loop_equals_a_plain_loop_with_torchs_adam(objective, batch):
    network, penalty = copy.deepcopy((objective.network, objective.penalty))
    inputs, targets, noise, times = batch
    adam, losses = torch.optim.Adam(network.parameters(), eps=1e-7), []
    for step in range(40):
        adam.param_groups[0]["lr"] = learning_rate_at(step, 40, 0.01)
        latent = network.encoder(inputs)
        loss = (network.decoder(latent + noise) - targets).square().mean() + penalty(latent, times)
        adam.zero_grad()
        loss.backward()
        adam.step()
        losses.append(loss.item())

    (history,) = train(objective, repeat(batch), TrainingOptions(40, 0.01)).histories
    torch.testing.assert_close(objective.network.state_dict(), network.state_dict())
    assert history["step"].tolist() == list(range(2, 41, 2))
    assert history["loss"] == pytest.approx(torch.tensor(losses).view(20, 2).mean(1), rel=1e-4)
    assert history["penalty"].min() > 0


@pytest.mark.parametrize("muon", [False, True])
def test_warm_up_leaves_no_trace(objective, batch, muon):
    twin, arguments = copy.deepcopy(objective), (torch.tensor(0.01), *batch)
    warmed, cold = TrainingStep(objective, 1, False, muon), TrainingStep(twin, 1, False, muon)
    warm_up(warmed, arguments)
    for step in (warmed, cold, warmed, cold):
        step(*arguments)
    torch.testing.assert_close(objective.state_dict(), twin.state_dict(), rtol=0, atol=0)
    assert torch.equal(warmed.take_loss_sums(), cold.take_loss_sums())


def test_each_model_stops_on_its_own_and_gets_its_best_weights():
    stacked = nn.ParameterList([torch.zeros(2)])
    monitor = Monitor(stacked, n_models=2, patience=2)
    for step, errors in enumerate([(3, 5), (2, 4), (4, 3), (5, 2), (1, 6), (0, 7)], start=1):
        assert not monitor.all_stopped
        stacked[0].data.fill_(step)
        monitor.report(step, torch.ones(2, 2), torch.tensor(errors))
    assert monitor.all_stopped
    assert [len(history["step"]) for history in monitor.finish()] == [4, 6]
    assert stacked[0].tolist() == [2, 4]


def test_denormals_are_flushed_only_while_training(objective, batch):
    if not torch.set_flush_denormal(False):
        pytest.skip("this CPU cannot flush denormals")
    seen = []
    objective.register_forward_hook(lambda *_: seen.append(sys.float_info.min / 2))
    train(objective, repeat(batch), TrainingOptions(1, 0.01))
    assert seen == [0]
    assert sys.float_info.min / 2 > 0


def test_muon_steps_along_the_gradients_singular_vectors_at_about_the_rate():
    generator = torch.Generator().manual_seed(0)
    gradients = [torch.randn(shape, generator=generator) for shape in ((5, 12), (12, 5))]
    weights = [torch.zeros_like(gradient) for gradient in gradients]
    Muon(weights).update([1e3 * gradients[0], 1e-3 * gradients[1]], torch.tensor(0.1))
    for weight, gradient in zip(weights, gradients, strict=True):
        left, _, right = torch.linalg.svd(gradient, full_matrices=False)
        sizes = left.T @ weight @ right.T / -0.1
        torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)
        assert 0.65 < sizes.diag().min() <= sizes.diag().max() < 1.25


def test_the_stress_adds_its_gradient_and_leaves_the_error(objective, batch):
    inputs, targets, noise, _ = batch
    network, wanted = objective.network, torch.rand(len(inputs))
    error, _ = Objective(network, None, 3.0)(inputs, targets, noise, None, wanted / wanted.norm())
    z = network.encoder(inputs)
    plain = (network.decoder(z + noise) - targets).square().mean()
    own = torch.stack([(z[i] - z[i - 1]).norm() for i in range(len(z))])
    stress = 1 - torch.cosine_similarity(own, wanted, dim=0) ** 2
    weights = list(network.parameters())
    torch.testing.assert_close(error, plain)
    torch.testing.assert_close(
        torch.autograd.grad(error, weights), torch.autograd.grad(plain + 3 * stress, weights)
    )


def test_the_penalty_cannot_move_the_open_units(objective, batch):
    network = objective.network
    _, penalty = Objective(network, lambda z: z.square().mean(), open_units=2)(*batch)
    (pulls,) = torch.autograd.grad(penalty, network.encoder[-1].neck.raw_gain)
    assert (pulls != 0).tolist() == [False, False, True]
