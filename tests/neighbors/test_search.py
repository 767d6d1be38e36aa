import functools

import numpy as np
import oracle
import pytest
import torch
from backends import FALLBACK, every_backend, every_criterion, every_kernel
from clouds import KINDS, cloud, searches
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial import cKDTree

from fnnfast import false_fractions, prefix_distances, prefix_neighbors
from fnnfast.neighbors import fallback, using


@every_backend
@settings(max_examples=40)
@given(search=searches())
def test_neighbors_match_the_oracle(backend, search):
    z, k, options = search
    found = backend.call(prefix_neighbors, z, k, **options)
    for actual, expected in zip(found, oracle.neighbors(z, k, **options), strict=True):
        assert_array_equal(actual.cpu(), expected)


@every_backend
@settings(max_examples=60)
@given(
    search=searches(),
    criterion=st.sampled_from(["kennel", "paper", "gilpin"]),
    rtol=st.sampled_from([None, 1.0, 10**0.5]),
    atol=st.sampled_from([2.0, 0.5]),
)
def test_fractions_match_the_oracle(backend, search, criterion, rtol, atol):
    z, k, options = search
    options = {**options, "criterion": criterion, "rtol": rtol, "atol": atol}
    counts = oracle.counts(z, k, **options).astype(z.dtype)
    with np.errstate(invalid="ignore"):
        expected = counts[1:] / counts[0]
    assert_array_equal(backend.call(false_fractions, z, k, **options).cpu(), expected)


@every_backend
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(37, 6), (1, 3), (5, 1), (0, 3)])
def test_distances_match_the_oracle(backend, dtype, shape):
    z = cloud("gaussian", *shape, dtype=dtype)
    assert_array_equal(backend.call(prefix_distances, z).cpu(), oracle.distances(z))


@functools.cache
def by_fallback(kind, rows, units, k, criterion):
    return FALLBACK.call(false_fractions, cloud(kind, rows, units), k, criterion=criterion)


@every_kernel
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("k", "criterion"), [(1, "kennel"), (2, "gilpin"), (21, "paper")])
def test_deep_trees_and_full_buffers_match_the_fallback(backend, kind, k, criterion):
    actual = backend.call(false_fractions, cloud(kind, 1301, 5), k, criterion=criterion)
    assert_array_equal(actual.cpu(), by_fallback(kind, 1301, 5, k, criterion))


@every_kernel
@pytest.mark.parametrize("kind", ["trained", "duplicates", "curve"])
@pytest.mark.parametrize(("k", "theiler"), [(1, 0), (1, 500), (7, 500), (250, 3)])
def test_lists_in_deep_trees_with_wide_windows(backend, kind, k, theiler):
    z = cloud(kind, 700, 4, dtype=np.float64 if theiler == 3 else np.float32)
    found = backend.call(prefix_neighbors, z, k, times=np.arange(700), theiler=theiler, queries=650)
    for actual, expected in zip(found, by_oracle(kind, z.dtype, k, theiler), strict=True):
        assert_array_equal(actual.cpu(), expected)


@functools.cache
def by_oracle(kind, dtype, k, theiler):
    return oracle.neighbors(cloud(kind, 700, 4, dtype=dtype), k, np.arange(700), theiler, 650)


@every_kernel
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("kind", "units"), [("lattice", 8), ("tails", 9), ("tails", 32)])
def test_rounding_to_16_bits_loses_no_neighbour(backend, kind, units, dtype):
    rng = np.random.default_rng(0)
    if kind == "lattice":  # Many rows are farther than the nearest by less than the rounding.
        z = rng.integers(0, 3, (1100, units)) + 1e-5 * rng.normal(size=(1100, units))
    else:  # Some rows lie beyond the grid, and far from every other.
        z = rng.standard_t(3, (1100, units)) + 100
    z = z.astype(dtype)
    expected = FALLBACK.call(prefix_neighbors, z, 1)[1]
    assert_array_equal(backend.call(prefix_neighbors, z, 1)[1].cpu(), expected)


@every_kernel
def test_a_time_that_is_nan_is_in_no_window(backend):
    z, times = cloud("curve", 200, 3), np.zeros(200)
    times[77] = np.nan
    index = backend.call(prefix_neighbors, z, 1, times=times, theiler=5)[1]
    assert (index[:, times == 0] == 77).all()


@every_backend
@every_criterion
@pytest.mark.parametrize(("units", "k"), [(50, 1), (50, 3), (256, 1), (256, 2)])
def test_many_units(backend, criterion, units, k):
    actual = backend.call(false_fractions, cloud("gaussian", 70, units), k, criterion=criterion)
    assert_array_equal(actual.cpu(), by_fallback("gaussian", 70, units, k, criterion))


@every_backend
def test_distances_exactly_at_the_radius(backend):
    z = np.array([[0, 0], [0.1, 0], [0, 0.1], [0.1, 0.1]] * 75)
    options = {"criterion": "paper", "times": np.arange(300) % 4}
    actual = backend.call(false_fractions, z, **options)
    assert_array_equal(actual.cpu(), FALLBACK.call(false_fractions, z, **options))


@every_backend
@pytest.mark.parametrize(
    "times", [np.arange(40) + 2**62, np.arange(40, dtype=np.uint8), np.arange(40.0)]
)
def test_any_kind_of_time(backend, times):
    z = cloud("curve", 40, 3)
    index = backend.call(prefix_neighbors, z, 2, times=times, theiler=3.5)[1]
    assert_array_equal(index.cpu(), oracle.neighbors(z, 2, np.arange(40), 3)[1])


@every_backend
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("k", [1, 4])
def test_a_batch_that_is_not_finite_has_no_neighbors(backend, bad, k):
    z = cloud("gaussian", 90, 3)
    z[17, 1] = bad
    distances, indices = backend.call(prefix_neighbors, z, k)
    assert distances.isnan().all()
    assert (indices == -1).all()
    assert backend.call(false_fractions, z, k).isnan().all()


@every_kernel
@pytest.mark.parametrize("k", [1, 3])
def test_the_papers_ranks_are_compared_across_trees(backend, k):
    """Enough rows for several trees and a copy by columns. The window leaves some no neighbour."""
    z, times = cloud("gaussian", 9000, 5), np.arange(9000.0) % 300
    options = {"criterion": "paper", "rtol": 2, "times": times, "theiler": 280, "queries": 900}
    actual = backend.call(false_fractions, z, k, **options)
    assert_array_equal(actual.cpu(), FALLBACK.call(false_fractions, z, k, **options))


def test_the_papers_lists_can_be_too_long_for_a_seam():
    z = torch.from_numpy(cloud("gaussian", 20_000, 4))
    with using(pruning=True):
        actual = false_fractions(z, 210, criterion="paper")
    with using(pruning=False):
        assert_array_equal(actual, false_fractions(z, 210, criterion="paper"))


def test_the_fallback_in_small_chunks(monkeypatch):
    monkeypatch.setattr(fallback, "CHUNK_PAIRS", 500)
    z = cloud("grid", 67, 4, dtype=np.float64)
    assert_array_equal(FALLBACK.call(false_fractions, z, 3), oracle.fractions(z, 3))
    assert_array_equal(FALLBACK.call(prefix_neighbors, z, 3)[1], oracle.neighbors(z, 3)[1])


@pytest.mark.parametrize("k", [1, 5])
def test_more_pairs_than_32_bits_hold(k):
    z = cloud("curve", 70_000, 3, dtype=np.float64)
    indices = prefix_neighbors(torch.from_numpy(z), k)[1]
    assert_array_equal(indices[2], cKDTree(z).query(z, k + 1)[1][:, 1:])


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_any_number_of_threads(threads):
    z = torch.from_numpy(cloud("grid", 5000, 4))
    expected, usual = prefix_neighbors(z, 3), torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        torch.testing.assert_close(prefix_neighbors(z, 3), expected, rtol=0, atol=0)
    finally:
        torch.set_num_threads(usual)
