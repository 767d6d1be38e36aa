"""The CUDA kernels against the oracle, on the host."""

import numpy as np
import oracle
import pytest
import torch
from clouds import cloud, searches
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fnnfast
from fnnfast.neighbors import using

both_searches = pytest.mark.parametrize("pruning", [False, True], ids=["brute", "trees"])
both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def assert_lists_match(program, z, k, queries, times=None, theiler=0, **options):
    """Against the torch fallback, which unlike the oracle can do a few queries of many rows."""
    found = program.lists(z, k, rows=(0, queries), times=times, theiler=theiler, **options)
    times = None if times is None else torch.from_numpy(times)
    for model, batch in enumerate(torch.from_numpy(z)):
        with using(fallback=True):
            expected = fnnfast.prefix_neighbors(
                batch, k, times=times, theiler=theiler, queries=queries
            )
        assert_array_equal(found[0][model], expected[0])
        assert_array_equal(found[1][model], expected[1])


@both_searches
@pytest.mark.parametrize(
    ("kind", "shape", "dtype", "k", "criterion"),
    [
        ("gaussian", (331, 7), np.float32, 1, "kennel"),
        ("grid", (301, 4), np.float32, 1, "paper"),
        ("curve", (197, 6), np.float64, 1, "gilpin"),
        ("equal", (200, 3), np.float32, 2, "kennel"),
        ("grid", (210, 3), np.float32, 5, "gilpin"),
        ("duplicates", (150, 4), np.float64, 7, "paper"),
        ("scales", (40, 35), np.float32, 3, "kennel"),
        ("offset", (2, 2), np.float32, 1, "paper"),
    ],
)
def test_counts_match_the_oracle(memory_checked, pruning, kind, shape, dtype, k, criterion):
    z = cloud(kind, *shape, dtype=dtype)
    actual = memory_checked.counts(z[None], k, pruning=pruning, criterion=criterion)
    assert_array_equal(actual[0], oracle.counts(z, k, criterion, rtol=3.0))


@settings(max_examples=25)
@given(
    search=searches(max_rows=280),
    criterion=st.sampled_from(["kennel", "paper", "gilpin"]),
    processors=st.sampled_from([1, 132]),
)
def test_brute_force_matches_the_oracle(memory_checked, search, criterion, processors):
    z, k, options = search
    queries = min(options.pop("queries") or len(z), len(z) if k == 1 else 21)
    actual = memory_checked.counts(
        z[None], k, criterion=criterion, processors=processors, rows=(0, queries), **options
    )
    expected = oracle.counts(z, k, criterion, rtol=3.0, queries=queries, **options)
    assert_array_equal(actual[0], expected)


@both_searches
@pytest.mark.parametrize(("k", "theiler"), [(1, 4), (1, 30), (6, 4), (74, 4)])
def test_lists_of_several_models_with_windows_and_queries(memory_checked, pruning, k, theiler):
    z = np.stack([cloud(kind, 75, 3) for kind in ("grid", "gaussian", "curve")])
    z[1, 9, 2] = np.nan
    times = np.stack([np.arange(75) // 2, np.arange(75), np.arange(75) % 37])
    found = memory_checked.lists(z, k, pruning=pruning, times=times, theiler=theiler, rows=(0, 41))
    for model in (0, 2):
        expected = oracle.neighbors(z[model], k, times[model], theiler, queries=41)
        assert_array_equal(found[0][model], expected[0])
        assert_array_equal(found[1][model], expected[1])
    assert np.isnan(found[0][1]).all()
    assert (found[1][1] == -1).all()


@both_searches
@pytest.mark.parametrize("k", [1, 2])
def test_the_ranks_shares_add_up(memory_checked, pruning, k):
    z = cloud("curve", 90, 3)
    shares = [(0, 37), (37, 37), (37, 90)]
    total = sum(memory_checked.counts(z[None], k, pruning=pruning, rows=rows) for rows in shares)
    assert_array_equal(total[0], oracle.counts(z, k, rtol=3.0))


def test_the_loss_matches_the_oracle(memory_checked):
    z = cloud("gaussian", 50, 4, dtype=np.float64)
    terms = np.frombuffer(memory_checked.run("loss", z[None]), z.dtype)[4:]
    np.testing.assert_allclose(terms[0], oracle.loss(z, rtol=3.0))
    assert_array_equal(terms[2:5], oracle.fractions(z, rtol=3.0))
    assert memory_checked.route["launches"] == 5


def test_distances_match_the_oracle(memory_checked):
    z = np.stack([cloud("gaussian", 23, 5, seed) for seed in range(2)])
    actual = np.frombuffer(memory_checked.run("distances", z), z.dtype).reshape(2, 23, 23, 5)
    assert_array_equal(actual, [oracle.distances(model) for model in z])


@both_types
@pytest.mark.parametrize(
    ("rows", "units"),
    [(2500, 19), (700, 23), (200, 23)],
    ids=["most-in-shared-memory", "wider", "noting-rows"],
)
def test_the_nearest_in_wide_batches(checked, dtype, rows, units):
    z = cloud("grid", rows, units, dtype=dtype)[None]
    assert_lists_match(checked, z, 1, 37, times=np.arange(rows), theiler=2)


@pytest.mark.parametrize(
    ("first", "origin", "step"),
    [(0, 1.7e9, 0.1), (np.nan, 1e16, 2), (-np.inf, 0, 1e-50), (0, 1e300, 1e290), (1e40, 0, 1)],
)
def test_times_that_float32_cannot_hold(memory_checked, first, origin, step):
    times = origin + step * np.arange(400.0)
    times[0] = first
    z = np.arange(400, dtype=np.float32)[None, :, None]  # The nearest rows are in the window.
    assert_lists_match(memory_checked, z, 1, 400, times=times, theiler=3 * step)


@pytest.mark.parametrize("live", [1, 2, 3, 5])
@pytest.mark.parametrize("criterion", ["kennel", "paper"])
def test_dead_units_merge_the_passes_of_trees(memory_checked, live, criterion):
    z = cloud("gaussian", 150, 7) * np.where(np.arange(7) < live, 1, 0.002).astype(np.float32)
    actual = memory_checked.counts(z[None], 1, pruning=True, criterion=criterion)
    assert_array_equal(actual[0], oracle.counts(z, 1, criterion, rtol=3.0))


@pytest.mark.parametrize("criterion", ["kennel", "paper"])
def test_lists_too_wide_for_one_pass(memory_checked, criterion):
    z = cloud("gaussian", 20, 230) * 0.99 ** np.arange(230, dtype=np.float32)
    z[:, 221:] *= 300  # So that the second pass has false neighbours to count.
    actual = memory_checked.counts(z[None], 2, criterion=criterion, rows=(0, 17))
    assert_array_equal(actual[0], oracle.counts(z, 2, criterion, rtol=3.0, queries=17))
    assert actual[0, 225:].any()


@both_types
@pytest.mark.parametrize(
    ("kind", "k"), [("gaussian", 33), ("grid", 256), ("equal", 257), ("scales", 1100)]
)
def test_many_stages_and_long_sorts_need_no_repeat(checked, dtype, kind, k):
    z = cloud(kind, 9001, 2, dtype=dtype)
    assert_lists_match(checked, z[np.argsort(z[:, 0])][None], k, 3)  # Far from a fair sample.
    assert checked.route["repeats"] == 0


@both_types
@pytest.mark.parametrize("queries", [1, 33], ids=["few", "many"])
@pytest.mark.parametrize(
    ("direction", "repeats"), [(1, 1), (-1, 2)], ids=["short-list", "overflowing-list"]
)
def test_an_unfair_sample_is_repeated(checked, dtype, queries, direction, repeats):
    """The scan meets the queries' nearest rows first, or their farthest."""
    rows = 1500
    z = np.empty((1, rows, 1), dtype)
    z[0, checked.scan_order(rows), 0] = np.arange(100, rows + 100)[::direction]
    z[0, :queries] = 0
    assert_lists_match(checked, z, 70, queries)
    blocks = -(-queries // (32 // z.itemsize))
    assert checked.route["repeats"] == repeats * blocks


def test_a_window_that_leaves_fewer_than_k_rows(checked):
    z = cloud("gaussian", 1500, 2)[None]
    times = np.zeros(1500)
    times[checked.scan_order(1500)[50:110]] = 1  # Enough in the first stage to set a bound.
    assert_lists_match(checked, z, 70, 2, times=times)
    assert checked.route["repeats"] == 1


@pytest.mark.parametrize("rows", [2, 3, 128, 129, 4097])
def test_scrambling_loses_no_row(memory_checked, rows):
    assert_array_equal(np.sort(memory_checked.scan_order(rows)), np.arange(rows))


@pytest.mark.parametrize(("k", "queries"), [(1, 700), (3, 300)])
def test_each_model_gets_the_search_that_suits_it(memory_checked, k, queries):
    curve = cloud("curve", 8000, 3)
    spread = curve @ np.random.default_rng(0).standard_normal((3, 8), np.float32)  # No dead unit.
    z = np.stack([cloud("gaussian", 8000, 8), spread, cloud("equal", 8000, 8)])
    actual = memory_checked.counts(z, k, pruning=None, rows=(0, queries))
    assert memory_checked.route["by_trees"] == "011"
    for counts, batch in zip(actual, torch.from_numpy(z), strict=True):
        expected = fnnfast.false_fractions(batch, k, rtol=3.0, queries=queries)
        assert_array_equal(counts[1:].astype(z.dtype) / z.dtype.type(counts[0]), expected)


def test_a_tree_that_takes_two_launches_to_enclose(memory_checked):
    assert_lists_match(memory_checked, cloud("curve", 9000, 2)[None], 2, 8, pruning=True)


@both_searches
@pytest.mark.parametrize(("k", "criterion"), [(1, "kennel"), (3, "kennel"), (3, "paper")])
def test_no_races(race_checked, pruning, k, criterion):
    z = cloud("grid", 140, 3)
    options = {"pruning": pruning, "processors": 2, "rows": (0, 70), "criterion": criterion}
    actual = race_checked.counts(z[None], k, **options)
    assert_array_equal(actual[0], oracle.counts(z, k, criterion, rtol=3.0, queries=70))


@both_searches
def test_no_races_when_blocks_take_several_tasks(race_checked, pruning):
    z = np.stack([cloud("gaussian", 130, 6, seed) for seed in range(4)])
    actual = race_checked.counts(z, 1, pruning=pruning)
    assert_array_equal(actual, [oracle.counts(model, 1, rtol=3.0) for model in z])


@pytest.mark.parametrize("criterion", ["kennel", "paper"])
@pytest.mark.parametrize(
    ("shape", "k"),
    [
        ((1, 65536, 10), 1),
        ((1, 65536, 10), 656),
        ((1, 2**24, 10), 1),
        ((1, 2**24, 10), 2**18),
        ((1, 4096, 4096), 1),
        ((1, 4096, 4096), 4095),
        ((4000, 1024, 10), 11),
    ],
)
def test_scratch_memory_is_a_budget_plus_a_few_batches(memory_checked, shape, k, criterion):
    options = {"processors": 132, "pruning": None, "criterion": criterion}
    assert memory_checked.scratch_bytes(shape, k, **options) < 2**30 + 8 * 4 * np.prod(shape)
