import numpy as np
import pytest
import torch
from clouds import cloud
from numpy.testing import assert_allclose

from fnnfast import DeCov, FNNLoss, L1Reg, L2Reg, compat

Z = cloud("curve", 50, 3, dtype=np.float64)


@pytest.mark.parametrize(
    ("penalty", "expected"),
    [
        (L1Reg(), 0.01 * np.abs(Z).mean()),
        (L2Reg(2), 2 * (Z**2).mean()),
        (DeCov(), (np.triu(np.cov(Z.T, bias=True), 1) ** 2).sum()),
        (DeCov(3, whiten=True), 3 * (np.triu(np.corrcoef(Z.T), 1) ** 2).sum()),
    ],
)
def test_values_and_gradients(penalty, expected):
    z = torch.tensor(Z.reshape(5, 10, 3), requires_grad=True)
    assert_allclose(penalty(z).item(), expected)
    assert torch.autograd.gradcheck(penalty, z)


def test_whitening_passes_over_a_dead_unit():
    z = torch.tensor(np.c_[Z, np.zeros(50)], requires_grad=True)
    loss = DeCov(whiten=True)(z)
    assert_allclose(loss.item(), DeCov(whiten=True)(z[:, :3]).item())
    assert torch.autograd.grad(loss, z)[0].isfinite().all()


@pytest.mark.parametrize(
    "penalty", [L1Reg(2), DeCov(whiten=True), FNNLoss(0.1, 3, cutoff=0.9), compat.FNN(k=2)]
)
def test_settings_build_the_same_penalty(penalty):
    z = torch.tensor(Z)
    assert type(penalty)(**penalty.settings())(z) == penalty(z) > 0


def test_the_repr_shows_what_was_changed():
    assert repr(FNNLoss(0.1, cutoff=0.02)) == "FNNLoss(strength=0.1, cutoff=0.02)"
