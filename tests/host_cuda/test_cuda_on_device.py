"""Sizes that the host cannot emulate, on a GPU, against the CPU's kernels."""

import numpy as np
import pytest
import torch
from clouds import cloud

from fnnfast import false_fractions, prefix_neighbors
from fnnfast.neighbors import using

pytestmark = pytest.mark.cuda


def assert_same_as_on_the_cpu(function, z, *arguments, pruning=None, **options):
    z = torch.from_numpy(z)
    with using(pruning=pruning):
        actual = function(z.to("cuda"), *arguments, **options)
    expected = function(z, *arguments, **options)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_device=False)


@pytest.mark.parametrize("kind", ["gaussian", "curve", "grid", "equal"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("k", "criterion"), [(1, "kennel"), (1, "paper"), (8, "gilpin"), (0.01, "paper")]
)
def test_the_chosen_search(kind, dtype, k, criterion):
    z = cloud(kind, 30_011, 10, dtype=dtype)
    options = {"criterion": criterion, "times": torch.arange(len(z)), "theiler": 5}
    assert_same_as_on_the_cpu(false_fractions, z, k, **options)


@pytest.mark.parametrize(("units", "k"), [(20, 1), (40, 1), (500, 1), (40, 30), (500, 3)])
def test_wide_batches(units, k):
    z = cloud("gaussian", 5003, units)
    assert_same_as_on_the_cpu(false_fractions, z, k, rtol=0.3, pruning=False)


@pytest.mark.parametrize("k", [257, 4000])
def test_long_lists(k):
    assert_same_as_on_the_cpu(prefix_neighbors, cloud("grid", 9001, 3), k, queries=500)


@pytest.mark.parametrize("direction", [1, -1], ids=["short-list", "overflowing-list"])
def test_an_unfair_sample_is_repeated(memory_checked, direction):
    rows = 20_000
    z = np.empty((rows, 1), np.float32)
    z[memory_checked.scan_order(rows), 0] = np.arange(rows)[::direction]
    assert_same_as_on_the_cpu(prefix_neighbors, z, 200, pruning=False)
