import pytest
import torch
from torch import nn

from fnnfast import networks
from fnnfast.networks.causal import CausalConvolution
from fnnfast.networks.normalization import BatchNorm


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


def test_batch_norm_is_torchs_with_the_constants_of_keras():
    ours, reference = BatchNorm(4), nn.BatchNorm1d(4, eps=1e-3, momentum=0.01)
    for training in (True, True, False):
        x = 3 * torch.randn(6, 5, 4) + 1
        expected = reference.train(training)(x.mT).mT
        torch.testing.assert_close(ours.train(training)(x), expected)


def test_cellwise_lstm_equals_the_fused_one():
    lstm, x = networks.LSTM(3, 5), torch.randn(7, 6, 3, requires_grad=True)
    results = []
    for lstm.cellwise in (False, True):
        y = lstm(x)
        results.append((y, torch.autograd.grad(y.square().sum(), [x, lstm.fused.weight_hh_l0])))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_causal_convolution_is_a_left_padded_dilated_convolution():
    layer, x = CausalConvolution(3, 4, dilation=2), torch.randn(5, 9, 3)
    kernel = layer.mix.weight.view(4, 2, 3).mT
    expected = nn.functional.conv1d(
        nn.functional.pad(x.mT, (2, 0)), kernel, layer.mix.bias, dilation=2
    )
    torch.testing.assert_close(layer(x), expected.mT)


@pytest.mark.parametrize("taps", [1, 2, 8, 9, 17])
def test_causal_encoder_reads_every_tap(taps):
    x = torch.randn(4, taps * 2, requires_grad=True)
    latent, outputs = networks.causal_autoencoder(taps, 2, 3, 6).eval()(x)
    assert outputs.shape == x.shape
    assert torch.autograd.grad(latent.sum(), x)[0].ne(0).all()


def test_initialisation_follows_keras():
    lstm = networks.LSTM(30, 10)
    networks.initialize(lstm, torch.Generator().manual_seed(0))
    weights = lstm.fused
    torch.testing.assert_close(weights.weight_hh_l0.T @ weights.weight_hh_l0, torch.eye(10))
    assert (weights.bias_ih_l0 + weights.bias_hh_l0).tolist() == [0] * 10 + [1] * 10 + [0] * 20
    assert weights.weight_ih_l0.abs().max().item() == pytest.approx((6 / 70) ** 0.5, rel=0.01)


def test_latent_noise_reaches_the_decoder_only():
    network = networks.Autoencoder(nn.Identity(), nn.Identity())
    latent, outputs = network(torch.zeros(2, 3), torch.ones(2, 3))
    assert latent.eq(0).all()
    assert outputs.eq(1).all()
