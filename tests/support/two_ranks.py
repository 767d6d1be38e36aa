"""Run under torchrun: each of two ranks checks itself against one process on the whole batch."""

import copy

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.testing import assert_close

from fnnfast import FNNLoss

dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.group.WORLD
torch.manual_seed(0)
inputs, times = torch.randn(301, 6, dtype=torch.float64), torch.randperm(301)
single = nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 4)).double()
shared = nn.parallel.DistributedDataParallel(copy.deepcopy(single))

for cut in (150, 17, 300, 0):
    own = slice(cut, None) if rank else slice(cut)
    for options in (
        {},
        {"k": 0.02, "criterion": "paper"},
        {"queries": 100, "theiler": 5},
        {"momentum": 0.5, "cutoff": 0.9},
    ):
        timed = "theiler" in options
        single.zero_grad()
        shared.zero_grad()
        expected = FNNLoss(0.7, **options)(single(inputs), times if timed else None)
        penalty = copy.deepcopy(FNNLoss(0.7, group=world, **options))
        actual = penalty(shared(inputs[own]), times[own] if timed else None)
        expected.backward()
        actual.backward()
        assert expected > 0
        assert_close(actual, expected)
        assert_close([p.grad for p in shared.parameters()], [p.grad for p in single.parameters()])

with pytest.raises(ValueError, match="same units"):
    FNNLoss(1.0, group=world)(torch.ones(5, 3 + rank))
print(f"rank {rank} agrees")
dist.destroy_process_group()
