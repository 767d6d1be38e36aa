"""Run under torchrun: the modules' state under DDP, FSDP and distributed checkpoints."""

import sys

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.nn.parallel import DistributedDataParallel
from torch.testing import assert_close

from fnnfast import FNNBottleneck, FNNLoss


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.encoder = nn.Sequential(nn.Linear(3, 6, bias=False), nn.Tanh())
        self.bare = FNNLoss(1, momentum=0.5)
        self.neck = FNNBottleneck(6, 1, cutoff=1, momentum=0.5, noise=0, memory=150)

    def forward(self, x):
        h = self.encoder(x)
        z, penalty = self.neck(h)
        return (z.float() - 0.5).pow(3).mean() + penalty + self.bare(h)


def batch(seed):
    return torch.randn(80, 3, generator=torch.Generator().manual_seed(seed))


def train(model, seeds):
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.001), []
    for seed in seeds:
        optimizer.zero_grad()
        losses.append(model(batch(seed)))
        losses[-1].backward()
        optimizer.step()
    return losses


def sharded(**options):
    model, mesh = Model(), init_device_mesh("cpu", (2,))
    fully_shard(model.neck, mesh=mesh, **options)
    fully_shard(model, mesh=mesh, **options)
    return model


def state_loaded_on_one_rank_reaches_the_other():
    single, model = Model(), Model()
    train(single, [0, 1])
    if rank == 0:
        model.load_state_dict(single.state_dict())
    shared = DistributedDataParallel(model)
    assert_close(model.bare.false_fractions, single.bare.false_fractions)
    assert_close(train(shared, [2, 3]), train(single, [2, 3]))
    (shared(batch(rank)) + shared(batch(2 + rank))).backward()


def a_sharded_model_trains_saves_and_resumes():
    single, model, fresh = Model(), sharded(), sharded()
    assert_close(train(model, [0, 1]), train(single, [0, 1]))
    assert_close(model.neck.sizes, single.neck.sizes)
    dcp.save(model.state_dict(), checkpoint_id=sys.argv[1])
    state = fresh.state_dict()
    dcp.load(state, checkpoint_id=sys.argv[1])
    fresh.load_state_dict(state)
    assert_close(train(fresh, [2]), train(single, [2]))
    fresh.neck.reset_parameters()
    assert_close(fresh.neck.sizes, Model().neck.sizes)
    halves = sharded(mp_policy=MixedPrecisionPolicy(torch.bfloat16))
    assert_close(train(halves, [0, 1]), train(Model(), [0, 1]), rtol=0.1, atol=0)


def ranks_with_their_own_memories_share_one_penalty():
    neck = FNNBottleneck(3, momentum=0.5, memory=100, group=dist.group.WORLD)
    for seed in range(4):
        neck(batch(10 * rank + seed)[: 80 if rank or seed < 3 else 0])  # A last shard is empty.
    both = [torch.empty(2), torch.empty(2)]
    dist.all_gather(both, neck.penalty.false_fractions)
    assert torch.equal(*both)
    assert both[0][-1] < 0.5


def sequences_on_different_ranks_are_unrelated():
    z = torch.randn(5, 30, 4, generator=torch.Generator().manual_seed(0)).cumsum(1)
    penalty = FNNLoss(1, theiler=5, group=dist.group.WORLD)
    for times in (None, torch.arange(30) / 2):
        assert_close(penalty(z[2:] if rank else z[:2], times), FNNLoss(1, theiler=5)(z, times))


dist.init_process_group("gloo")
rank = dist.get_rank()
state_loaded_on_one_rank_reaches_the_other()
if hasattr(torch.cpu.Stream, "record_event"):  # Older releases of FSDP need a GPU.
    a_sharded_model_trains_saves_and_resumes()
ranks_with_their_own_memories_share_one_penalty()
sequences_on_different_ranks_are_unrelated()
print(f"rank {rank} agrees")
dist.destroy_process_group()
