"""Searches under Ctrl-C, forks and other threads."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from clouds import cloud
from numpy.testing import assert_array_equal

import fnnfast
from fnnfast.neighbors import Library

# Each takes many minutes if nothing stops it.
LONG_SEARCHES = {
    "nearest": lambda z: Library(z).nearest(2),
    "pairs": lambda z: Library(z).count_pairs(np.linspace(5, 10, 100)),
    "loss": lambda z: fnnfast.false_fractions(torch.from_numpy(z)),
    "loss with k": lambda z: fnnfast.false_fractions(torch.from_numpy(z), 20),
}


@pytest.fixture(scope="module")
def unprunable():
    return np.random.default_rng(0).standard_normal((300_000, 32), np.float32)


@pytest.mark.parametrize(("search", "threads"), list(zip(LONG_SEARCHES, [1, 2, 2, 1], strict=True)))
def test_ctrl_c_stops_a_search(unprunable, search, threads):
    usual = torch.get_num_threads(), signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    torch.set_num_threads(threads)
    # The clock counts processor time, so it rings in the kernel even on a busy machine. It goes on
    # to measure how much more the search took.
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5, 1000)
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_SEARCHES[search](unprunable)
    finally:
        left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual[1])
        torch.set_num_threads(usual[0])
    assert 1000 - left < 20


def test_a_forked_pool_works_after_a_search_in_the_parent():
    program = """
import multiprocessing, torch, fnnfast
from fnnfast.neighbors import Library

def work(seed):
    z = torch.randn(20_000, 3, generator=torch.Generator().manual_seed(seed))
    by_torch = z.repeat(20, 1).abs().max().item()  # Large enough for its own threads.
    return by_torch, Library(z).count_pairs(0.1).item(), fnnfast.false_fractions(z).tolist()

torch.set_num_threads(2)
expected = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, [0, 0]).get(60) == [expected] * 2, torch.get_num_threads())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True 2\n"


def test_threads_can_share_a_library():
    rows = cloud("gaussian", 3000, 6)
    library, widths = Library(rows), [1, 2, 3, 4, 5, 6] * 3
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda width: library.nearest(2, prefixes=[width])[1][0], widths))
    for width, index in zip(widths, found, strict=True):
        assert_array_equal(index, Library(rows[:, :width]).nearest(2)[1])
