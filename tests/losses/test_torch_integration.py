import numpy as np
import pytest
import torch
from backends import every_criterion, every_device
from clouds import cloud
from torch.testing import assert_close

from fnnfast import FNNLoss, fnn_loss, prefix_distances, prefix_neighbors
from fnnfast.neighbors import kernels, ops


def batch(device="cpu", seed=0, rows=30, dtype=np.float64):
    return torch.tensor(cloud("gaussian", rows, 4, seed, dtype), device=device, requires_grad=True)


def with_gradient(function, z):
    loss = function(z)
    return loss, torch.autograd.grad(loss, z)[0]


@every_device
@every_criterion
def test_gradcheck(device, criterion):
    def loss(z):
        return 10 * fnn_loss(z, 2, criterion=criterion)

    assert torch.autograd.gradcheck(loss, batch(device, rows=12))
    assert torch.autograd.gradgradcheck(loss, batch(device, rows=12))


@every_device
def test_opcheck(device):
    z, times = batch(device).detach(), torch.arange(30, device=device)
    reports = [
        torch.library.opcheck(ops.false_counts, (z, times, 2, 1.0, 0, 30, 0, 10.0, 2.0)),
        torch.library.opcheck(ops.neighbors, (z, None, 2, 0.0, 20)),
        torch.library.opcheck(ops.distances, (z,)),
    ]
    assert {outcome for report in reports for outcome in report.values()} == {"SUCCESS"}


@every_device
def test_autocast_keeps_full_precision(device):
    z = batch(device, dtype=np.float32)
    with torch.autocast(device, torch.bfloat16):
        actual = with_gradient(fnn_loss, z)
    assert_close(actual, with_gradient(fnn_loss, z), rtol=0, atol=0)


@every_device
def test_vmap_of_grad_makes_one_search(device, monkeypatch):
    stack, times = torch.stack([batch(device, seed) for seed in range(3)]), torch.arange(30)

    def loss(z):
        return FNNLoss(0.5, 2, theiler=1)(z, times)

    expected = torch.stack([with_gradient(loss, z)[1] for z in stack])
    searches, search = [], kernels._search
    monkeypatch.setattr(kernels, "_search", lambda *a: searches.append(search(*a)))
    assert_close(torch.vmap(torch.func.grad(loss), in_dims=1)(stack.transpose(0, 1)), expected)
    assert len(searches) == 1


@every_device
def test_nested_vmap_of_the_inspection_functions(device):
    stack = torch.stack([batch(device, seed) for seed in range(4)]).reshape(2, 2, 30, 4)
    for function in (prefix_distances, lambda z: prefix_neighbors(z, 3)[1]):
        assert torch.equal(torch.vmap(torch.vmap(function))(stack)[1, 0], function(stack[1, 0]))


@every_device
@pytest.mark.parametrize(
    ("make", "compiler"),
    [
        (lambda: lambda z: fnn_loss(z, 0.05), "inductor"),
        (lambda: FNNLoss(0.1, queries=35), "aot_eager"),
        (lambda: FNNLoss(0.1, cutoff=0.9, momentum=0.5), "inductor"),
    ],
    ids=["function", "module", "momentum"],
)
def test_compiles_to_one_graph_at_any_batch_size(device, make, compiler):
    torch.compiler.reset()
    eager, compiled = make(), torch.compile(make(), fullgraph=True, backend=compiler)
    for rows in (30, 41, 52):
        z = batch(device, rows, rows, np.float32)
        assert_close(with_gradient(compiled, z), with_gradient(eager, z))
    assert_close(getattr(compiled, "weights", None), getattr(eager, "weights", None))


@pytest.mark.cuda
@pytest.mark.parametrize(("rows", "k"), [(500, 1), (20_000, 1), (5000, 50)])
def test_a_cuda_graph_captures_the_loss(rows, k):
    z, graph, side = batch("cuda", 0, rows, np.float32), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        with_gradient(lambda z: fnn_loss(z, k), z)
    with torch.cuda.graph(graph, stream=side):
        captured = with_gradient(lambda z: fnn_loss(z, k), z)
    other = batch("cpu", 1, rows, np.float32)
    z.detach().copy_(other.detach())
    graph.replay()
    assert_close(captured, with_gradient(lambda z: fnn_loss(z, k), other), check_device=False)


def test_a_forked_worker_can_search_after_its_parent():
    z = batch(rows=3000).detach()
    expected = fnn_loss(z)
    loader = torch.utils.data.DataLoader([z], None, num_workers=1, collate_fn=fnn_loss, timeout=60)
    assert_close(next(iter(loader)), expected)
