import subprocess
import sys
import warnings
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from fnnfast import backend_info
from fnnfast.neighbors import backends, selfcheck, using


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


@pytest.fixture
def gpu(monkeypatch):
    """The CPU under the name of a GPU, whose kernels can be spoilt and stream captured."""
    state = SimpleNamespace(capturing=False, spoilt=lambda search: False, searches=0)
    results = selfcheck.Search.results

    def on_device(search, device):
        found = results(search, torch.device("cpu"))
        if device.type == "cuda":
            state.searches += 1
            found[-1][-1, -1, -1] += state.spoilt(search)
        return found

    monkeypatch.setattr(selfcheck.Search, "results", on_device)
    monkeypatch.setattr(backends, "_trusted", {})
    monkeypatch.setattr(
        backends, "_fnnfast", SimpleNamespace(cuda_version="13", cuda_probe=str, has_openmp=True)
    )
    stand_ins = {
        "is_available": lambda: True,
        "device": nullcontext,
        "current_device": int,
        "get_device_name": lambda: "a pretend GPU",
        "is_current_stream_capturing": lambda: state.capturing,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    return state


def is_used():
    return backends.has_kernels(SimpleNamespace(is_cpu=False, is_cuda=True, get_device=int))


def warning_of_two_uses():
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert [is_used(), is_used()] == [False, False]
    (warning,) = caught
    return str(warning.message)


def test_a_gpu_without_kernels_warns_once_with_the_cure(gpu):
    backends._fnnfast.cuda_version = ""
    assert "put nvcc on PATH" in warning_of_two_uses()


def test_a_sound_gpu_is_checked_once_and_leaves_the_generator_alone(gpu):
    state = torch.get_rng_state()
    assert [is_used(), is_used()] == [True, True]
    assert gpu.searches == len(selfcheck.SEARCHES)
    assert torch.equal(torch.get_rng_state(), state)
    assert "agree with the CPU's" in backend_info()["cuda_reason"]


@pytest.mark.parametrize("wrong", selfcheck.SEARCHES, ids=str)
def test_one_wrong_neighbour_brings_the_fallback(gpu, wrong):
    gpu.spoilt = wrong.__eq__
    assert f"disagree with the CPU's on {wrong}" in warning_of_two_uses()
    assert not backend_info()["cuda"]


@pytest.mark.parametrize("search", selfcheck.SEARCHES, ids=str)
def test_each_search_of_the_check_has_true_and_false_neighbours(search):
    (pairs, *false), distances, _ = search.results(torch.device("cpu"))
    assert 0 < false[0] < pairs
    assert (distances == 0).any()


def test_the_check_waits_for_the_end_of_a_capture(gpu):
    gpu.capturing, gpu.spoilt = True, lambda search: True
    assert is_used()
    assert gpu.searches == 0
    gpu.capturing = False
    assert "disagree" in warning_of_two_uses()


@pytest.mark.filterwarnings("error")
def test_a_variable_forces_the_fallback(gpu, monkeypatch):
    monkeypatch.setenv("FNNFAST_FALLBACK", "1")
    assert not is_used()
    assert gpu.searches == 0
    assert backend_info()["cuda_reason"] == "FNNFAST_FALLBACK is set"


@pytest.mark.cuda
def test_a_first_use_inside_a_capture_is_right():
    program = (
        "import torch, fnnfast\n"
        "z, graph = torch.randn(500, 4, device='cuda'), torch.cuda.CUDAGraph()\n"
        "with torch.cuda.graph(graph):\n"
        "    found = fnnfast.false_fractions(z)\n"
        "graph.replay()\n"
        "assert torch.equal(found.cpu(), fnnfast.false_fractions(z.cpu()))\n"
        "assert fnnfast.backend_info()['cuda']"
    )
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", program], check=True)


def test_the_loss_loads_nothing_heavy():
    program = (
        "import sys, torch, fnnfast\n"
        "fnnfast.FNNLoss(1)(torch.randn(9, 3, requires_grad=True)).backward()\n"
        "heavy = {'scipy', 'sklearn', 'pandas', 'matplotlib', 'sympy', 'torch._dynamo'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
