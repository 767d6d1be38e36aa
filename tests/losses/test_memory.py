"""The bottleneck at small batches, and after wild ones."""

import copy
import pickle

import numpy as np
import oracle
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.distributed import checkpoint
from torch.testing import assert_close

from bench.counts import methods, tasks
from fnnfast import FNNBottleneck


def cloud(rows, units=4, seed=0):
    return torch.randn(rows, units, generator=torch.Generator().manual_seed(seed))


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(2, 99), st.sampled_from([torch.int64, torch.float64]))
def test_a_batch_is_tested_against_the_latest_rows(seed, rows, kind):
    neck = FNNBottleneck(4, momentum=1, memory=100, rtol=10, atol=2, theiler=3).double()
    neck.raw_gain.data *= torch.tensor([2, 1, -1, 0.1])
    batches = (5 + 3 * cloud(rows * (100 // rows + 2), seed=seed)).double().split(rows)
    clocks = (2**40 + torch.randperm(len(batches) * rows).to(kind)).split(rows)
    for h, times in zip(batches, clocks, strict=True):
        neck(h, times)
    h, times = (torch.cat(parts[::-1])[:100].numpy() for parts in (batches, clocks))
    z = neck.gain.detach().numpy() * h / np.sqrt(neck.running_var.numpy() + neck.eps)
    expected = oracle.fractions(z, times=times, theiler=3, queries=rows)
    assert_allclose(neck.penalty.false_fractions, expected)


def settled(h, rows, times=False, **options):
    torch.manual_seed(0)
    neck = FNNBottleneck(h.shape[1], **options)
    for _ in range(500):
        chosen = torch.randint(len(h), (rows,))
        neck(h[chosen], chosen if times else None)
    return neck


def test_the_fractions_do_not_depend_on_the_batch_size():
    h = cloud(50_000, 3)
    small, large, alone = (
        settled(h, rows, True, memory=memory).penalty.false_fractions
        for rows, memory in ((16, 1024), (1024, 1024), (16, 0))
    )
    assert_close(small, large, atol=0.04, rtol=0)
    assert (large - alone > 0.3).all()


@pytest.mark.parametrize("times", [False, True])
def test_a_row_of_a_small_data_set_does_not_find_its_old_self(times):
    fractions = settled(cloud(200, 3), 32, times).penalty.false_fractions
    assert (fractions > 0.1).all()


def test_nothing_is_penalised_until_the_memory_is_full():
    neck = FNNBottleneck(4, memory=100, cutoff=1)
    penalties = [neck(h)[1] for h in cloud(120).split(30)]
    assert penalties[:3] == [0, 0, 0]
    assert penalties[3] > 0


@pytest.mark.parametrize("dimension", [3, 8])
def test_a_manifold_is_counted_at_batch_16(dimension):
    task = tasks.Task("", lambda seed: tasks.lifted(dimension, seed), dimension, 16, 1200, 0)
    assert methods.bottleneck(task, 0) == {0: dimension}


@pytest.mark.parametrize("rows", [16, 1024])
@pytest.mark.parametrize("where", [(3, 2), (3, ...), ...], ids=["value", "row", "batch"])
@pytest.mark.parametrize("wild", [1e4, -1e30, torch.nan, torch.inf])
def test_one_wild_batch_spoils_neither_eval_mode_nor_later_steps(wild, where, rows):
    neck, unseen = settled(cloud(5000), rows), cloud(300, seed=1)
    twin, h = copy.deepcopy(neck), cloud(rows, seed=2)
    spoilt = h.clone()
    spoilt[where] = wild
    neck(spoilt)
    assert_close(neck.eval()(unseen)[0], twin.eval()(unseen)[0], atol=0.2, rtol=0.1)
    assert_close(neck.memory.state_dict(), twin.memory.state_dict())
    for each in (neck, twin):
        each.train()(h)
    assert_close(neck.penalty.false_fractions, twin.penalty.false_fractions, atol=0.021, rtol=0)


def test_a_lasting_change_of_scale_is_followed():
    neck = settled(cloud(5000), 64)
    for h in (300 + 1000 * cloud(6400, seed=1)).split(64):
        neck(h)
    assert_close(neck.running_var.sqrt(), torch.full((4,), 1000.0), rtol=0.1, atol=0)
    assert neck.memory.rows.std() > 900


@pytest.mark.filterwarnings("ignore:torch.distributed is disabled")
def test_a_distributed_checkpoint_with_no_memory_loads_as_the_changelog_says(tmp_path):
    neck, loaded = settled(cloud(5000), 64), FNNBottleneck(4)
    old = {name: value for name, value in neck.state_dict().items() if "memory" not in name}
    checkpoint.save(old, checkpoint_id=tmp_path)
    planner = checkpoint.DefaultLoadPlanner(allow_partial_load=True)
    checkpoint.load(loaded.state_dict(), checkpoint_id=tmp_path, planner=planner)
    assert_close(loaded.eval()(cloud(9))[0], neck.eval()(cloud(9))[0])


def test_a_module_saved_by_version_0_2_loads_and_trains():
    neck = settled(cloud(5000), 64)
    names = ("raw_gain", "running_mean", "running_var", "penalty.smoothed")
    loaded, old = FNNBottleneck(4), copy.deepcopy(neck)
    loaded.load_state_dict({name: neck.state_dict()[name] for name in names})
    del old.memory, old.latest_var, old.penalty.soft
    for each in (loaded, pickle.loads(pickle.dumps(old))):
        assert_close(each.eval()(cloud(9))[0], neck.eval()(cloud(9))[0])
        each.train()(cloud(64))
        assert_close(each.penalty.false_fractions, neck.penalty.false_fractions, atol=0.02, rtol=0)
