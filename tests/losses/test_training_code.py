"""Both modules with running state, inside the things that training code does to any layer."""

import copy
import io

import pytest
import torch
import torch.distributed.checkpoint as dcp
from backends import every_device
from torch import nn
from torch.func import functional_call, grad, stack_module_state, vmap
from torch.optim.swa_utils import AveragedModel
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from fnnfast import FNNBottleneck, FNNLoss
from fnnfast.neighbors import using

UNITS = 5


class Model(nn.Module):
    """Returns a loss that is not linear in the penalty, so that a repeated call must match too."""

    def __init__(self, layer):
        super().__init__()
        self.encoder, self.layer = nn.Linear(3, UNITS), layer

    def forward(self, x):
        h = self.encoder(x).tanh()
        z, penalty = self.layer(h) if isinstance(self.layer, FNNBottleneck) else (h, self.layer(h))
        return (z.float() - 0.5).pow(3).mean() + penalty + penalty.square()

    @property
    def fractions(self):
        return getattr(self.layer, "penalty", self.layer).false_fractions


@pytest.fixture(params=["loss", "bottleneck", "memory"])
def make(request):
    def make(noise=0.0):
        torch.manual_seed(0)
        if request.param == "loss":
            return Model(FNNLoss(1, momentum=0.5))
        options = {"cutoff": 1, "momentum": 0.5, "depth": 4, "queries": 50, "eps": 1e-12}
        memory = 100 if request.param == "memory" else 0  # The second batch fills it.
        return Model(FNNBottleneck(UNITS, 1, noise=noise, memory=memory, **options))

    return make


def batch(seed=0, rows=60):
    return torch.randn(rows, 3, generator=torch.Generator().manual_seed(seed)).requires_grad_()


def outcome(model, call=None, steps=((0,), (1,)), convert=lambda x: x):
    """Losses, gradients and state, after a backward pass for each group of batches."""
    torch.manual_seed(1)
    call, losses = model if call is None else call, []
    for seeds in steps:
        losses.append(sum(call(convert(batch(seed))) for seed in seeds))
        losses[-1].backward()
    return losses, [weight.grad for weight in model.parameters()], model.state_dict()


def trained(make):
    model = make()
    outcome(model)
    model.zero_grad()
    return model


@every_device
@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("steps", [[[0], [0], [1]], [[0, 1, 2], [3, 4]]], ids=["one", "several"])
def test_checkpointing_gives_the_plain_gradient_and_state(make, device, reentrant, steps):
    model, twin = make(noise=0.2).to(device), make(noise=0.2).to(device)

    def call(x):
        return checkpoint(model, x, use_reentrant=reentrant)

    assert_close(
        outcome(model, call, steps, lambda x: x.to(device)),
        outcome(twin, None, steps, lambda x: x.to(device)),
    )


def checkpointed(function):
    return lambda x: checkpoint(function, x, use_reentrant=False)


def compiled(function):
    return torch.compile(function, fullgraph=True, backend="aot_eager")


@pytest.mark.parametrize(
    ("wrap", "steps", "momentum"),
    [
        (compiled, [[0], [1, 2]], 0.1),
        (lambda model: compiled(checkpointed(model)), [[0], [1]], 0.1),
        # Here the running statistics move twice in a step, as batch norm's do.
        (lambda model: checkpointed(compiled(model)), [[0], [1]], 0),
    ],
    ids=["alone", "around a checkpoint", "inside a checkpoint"],
)
def test_compiling_gives_the_plain_gradient(make, monkeypatch, wrap, steps, momentum):
    monkeypatch.setattr("fnnfast.losses.bottleneck.STATISTICS_MOMENTUM", momentum)
    torch.compiler.reset()
    model, twin = make(), make()
    assert_close(outcome(model, wrap(model), steps)[:2], outcome(twin, None, steps)[:2])
    assert_close(model.fractions, twin.fractions)


def test_compiling_gives_the_plain_state(make):
    torch.compiler.reset()
    model = make()
    assert_close(outcome(model, compiled(model)), outcome(make()))


@pytest.mark.parametrize("mode", [lambda: using(fallback=True), lambda: FlopCounterMode(display=0)])
def test_the_kernel_and_the_torch_formula_agree(make, mode):
    with mode():
        expected = outcome(make())
    assert_close(outcome(make()), expected)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_training_follows_a_first_call_under_inference_mode(make, training, dtype):
    model, twin = make(), make()
    for each, mode in ((model, torch.inference_mode), (twin, torch.no_grad)):
        each.encoder.to(dtype)
        with mode():
            each.train(training)(batch(9).to(dtype))
    assert_close(*(outcome(each.train(), convert=lambda x: x.to(dtype)) for each in (model, twin)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("autocast", [False, True])
def test_half_types_keep_the_state_in_float32(make, dtype, autocast):
    model = make() if autocast else make().to(dtype)
    buffers = list(model.buffers())
    with torch.autocast("cpu", dtype, enabled=autocast):
        losses, gradients, _ = outcome(model, convert=lambda x: x if autocast else x.to(dtype))
    assert all(a is b for a, b in zip(buffers, model.buffers(), strict=True))
    assert {buffer.dtype for buffer in buffers} - {torch.int64} == {torch.float32}
    # In a memory, rounding swaps one of the 50 neighbours.
    swapped = 0.02 if getattr(model.layer, "memory", None) else 0
    assert_close(losses, outcome(make())[0], rtol=0.1, atol=swapped)
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


@pytest.mark.parametrize("use_buffers", [False, True])
def test_an_averaged_model_follows_the_state(make, use_buffers):
    model, history = make(), []
    averaged = AveragedModel(model, use_buffers=use_buffers)
    for seed in range(3):
        model(batch(seed))
        averaged.update_parameters(model)
        history.append(model.fractions)
    assert_close(averaged.module.fractions, sum(history) / 3 if use_buffers else history[-1])


def test_loading_is_in_place(make):
    model, fresh = trained(make), make()
    places = [buffer.data_ptr() for buffer in fresh.buffers()]
    fresh.load_state_dict(model.state_dict())
    assert places == [buffer.data_ptr() for buffer in fresh.buffers()]
    assert_close(outcome(fresh), outcome(model))
    model.zero_grad()
    model.load_state_dict(make().state_dict())
    assert_close(outcome(model), outcome(make()))


@pytest.mark.filterwarnings("ignore:torch.distributed is")
def test_a_distributed_checkpoint_fills_a_fresh_model(make, tmp_path):
    model, fresh = trained(make), make()
    dcp.save(model.state_dict(), checkpoint_id=tmp_path)
    dcp.load(fresh.state_dict(), checkpoint_id=tmp_path)
    assert_close(fresh.fractions, model.fractions)
    assert_close(outcome(fresh), outcome(model))


def test_copies_train_alike(make):
    model, file = trained(make), io.BytesIO()
    torch.save(model.layer, file)
    file.seek(0)
    copied, unpickled = copy.deepcopy(model), make()
    unpickled.layer = torch.load(file, weights_only=False)
    assert_close([outcome(copied), outcome(unpickled)], [outcome(model)] * 2)


def test_a_model_built_on_the_meta_device_starts_alike(make):
    with torch.device("meta"):
        layer = make().layer
    layer.to_empty(device="cpu").reset_parameters()
    assert_close(layer.state_dict(), make().layer.state_dict())


@pytest.mark.parametrize("pass_buffers", [False, True])
def test_func_grad_gives_the_plain_gradient_and_state(make, pass_buffers):
    model, x = make(), batch()
    weights = {name: weight.detach() for name, weight in model.named_parameters()}
    buffers = dict(model.named_buffers()) if pass_buffers else {}
    gradients = grad(lambda *state: functional_call(model, state, x))(weights, buffers)
    _, *expected = outcome(make(), steps=[[0]])
    assert_close([list(gradients.values()), model.state_dict()], expected)


def test_stacked_models_keep_their_own_state(make):
    models, batches = [make(), trained(make)], torch.stack([batch(0), batch(1)])
    weights, buffers = stack_module_state(models)
    losses = vmap(lambda state, x: functional_call(models[0], state, x))(weights | buffers, batches)
    assert_close(losses, torch.stack([model(x) for model, x in zip(models, batches, strict=True)]))
    assert_close(buffers, stack_module_state(models)[1])


def test_vmap_refuses_to_share_one_state():
    penalty, batches = FNNLoss(1, momentum=0.5), torch.stack([batch(0), batch(1)])
    with pytest.raises(RuntimeError, match="its own running state"):
        vmap(penalty)(batches)
    assert vmap(penalty.eval())(batches).shape == (2,)


@pytest.mark.cuda
def test_a_cuda_graph_moves_the_state(make):
    model, twin, x = make().cuda(), make().cuda(), batch().detach().cuda()
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.autograd.grad(model(x), model.encoder.weight)
    with torch.cuda.graph(graph, stream=side):
        captured = torch.autograd.grad(model(x), model.encoder.weight)
    twin(x)
    for seed in (1, 2):
        x.copy_(batch(seed).detach())
        graph.replay()
        assert_close(captured, torch.autograd.grad(twin(x), twin.encoder.weight))
    assert_close(model.state_dict(), twin.state_dict())


@pytest.mark.parametrize("saved", [[], [1, 0.5, 0.25]], ids=["unused", "used"])
def test_a_state_saved_by_version_0_1_loads(saved):
    penalty, z = FNNLoss(2, momentum=0.02).eval(), batch()
    penalty.load_state_dict({"smoothed": torch.tensor(saved)})
    weights = 1 - torch.tensor(saved or [1.0, 1, 1])
    assert_close(penalty(z), 2 * weights @ z.square().mean(0).sqrt())
    assert_close(penalty.weights, weights[1:] if saved else None)
