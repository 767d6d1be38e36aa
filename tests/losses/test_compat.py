"""golden/ holds figures computed with Gilpin's TensorFlow code (commit 4fdeb15)."""

import json
from pathlib import Path

import pytest
import torch
from backends import every_backend
from numpy.testing import assert_allclose

from fnnfast import compat


def golden(name):
    cases = json.loads((Path(__file__).parent / "golden" / f"{name}.json").read_text())["cases"]
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


@every_backend
@golden("loss_false")
def test_the_false_neighbour_loss(backend, case):
    z = torch.tensor(case["input"], device=backend.device, requires_grad=True)
    loss, penalty = backend.call(compat.loss_false, z, case["k"]), compat.FNN(3, case["k"])
    assert_allclose(loss.item(), case["loss"], rtol=1e-5)
    assert_allclose(torch.autograd.grad(loss, z)[0].cpu(), case["grad"], rtol=1e-5, atol=1e-9)
    assert_allclose(backend.call(penalty, z).item(), 3 * case["loss"], rtol=1e-5)
    assert_allclose(penalty.weights.cpu(), case["weights"][1:], atol=1e-6)


@golden("loss_cov")
def test_decov(case):
    z = torch.tensor(case["input"], requires_grad=True)
    loss = compat.loss_cov(z, case["whiten"])
    assert_allclose(loss.item(), case["loss"], rtol=1e-5)
    assert_allclose(torch.autograd.grad(loss, z)[0], case["grad"], rtol=1e-4, atol=1e-6)
    assert_allclose(compat.DeCov(2, case["whiten"])(z).item(), 2 * case["loss"], rtol=1e-5)
