import subprocess
import sys
import warnings

import pytest
import torch

from fnnfast import backend_info
from fnnfast.neighbors import backends, using


def test_info_follows_torch_and_the_overrides():
    info = backend_info()
    assert info["instruction_set"] == info["instruction_sets"][0]
    assert info["threads"] in (1, torch.get_num_threads())
    assert info["cuda"] == ("the kernels run" in info["cuda_reason"])
    with using(instruction_set="baseline"):
        assert backend_info()["instruction_set"] == "baseline"
    assert backend_info() == info


def test_an_unknown_instruction_set_is_named():
    with pytest.raises(ValueError, match="instruction_set must be"), using(instruction_set="mmx"):
        pass


def test_a_gpu_without_kernels_warns_once_with_the_cure(monkeypatch):
    monkeypatch.setattr(backends._fnnfast, "cuda_version", "")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert not backends._cuda_ready(99)
        assert not backends._cuda_ready(99)
    assert len(caught) == 1
    assert "put nvcc on PATH" in str(caught[0].message)


def test_the_loss_loads_nothing_heavy():
    program = (
        "import sys, torch, fnnfast\n"
        "fnnfast.FNNLoss(1)(torch.randn(9, 3, requires_grad=True)).backward()\n"
        "heavy = {'scipy', 'sklearn', 'pandas', 'matplotlib', 'sympy', 'torch._dynamo'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
