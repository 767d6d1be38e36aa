import pickle

import numpy as np
import oracle
import pytest
import torch
from backends import every_backend, every_device
from clouds import KINDS, cloud
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial import cKDTree

from fnnfast.neighbors import Library, fallback, using


@st.composite
def libraries(draw):
    """Rows, their times, a Theiler window and a generator for the rest."""
    n, d = draw(st.sampled_from([1, 2, 31, 33, 64, 150, 290])), draw(st.integers(1, 6))
    seed = draw(st.integers(0, 2**16))
    rng = np.random.default_rng(seed)
    dtype = draw(st.sampled_from([np.float32, np.float64]))
    rows = cloud(draw(st.sampled_from(KINDS)), n, d, seed, dtype)
    clocks = [np.arange(n), rng.integers(0, n, n), np.arange(n) * 0.1, rows[:, 0].astype(float)]
    theiler = draw(st.sampled_from([0, 0.3, 2, n // 2, np.inf]))
    return rows, clocks[draw(st.integers(0, 3))], theiler, rng


def open_library(backend, rows, times, theiler):
    return Library(torch.as_tensor(rows, device=backend.device), times, theiler)


@every_backend
@settings(max_examples=80)
@given(
    case=libraries(),
    k=st.sampled_from([1, 2, 4, 9, 20, 50, 200, 400]),
    mode=st.sampled_from(["all", "leading", "numbers", "points", "timed points"]),
)
def test_nearest_matches_the_oracle(backend, case, k, mode):
    rows, times, theiler, rng = case
    chosen = rng.integers(0, len(rows), rng.integers(1, 100))
    if mode == "leading":
        chosen = np.arange(chosen[0] + 1)
    prefixes = rng.integers(1, rows.shape[1] + 1, rng.choice([2, 20]))
    points, clock = (rows, times) if mode == "all" else (rows[chosen], times[chosen])
    asked = {"all": (), "leading": (chosen,), "numbers": (chosen,)}.get(mode)
    if asked is None:
        points[::2] += rng.standard_normal(points[::2].shape).round(1)
        asked = points, clock = points, clock + 1 if mode == "timed points" else None
    with using(**backend.choices):
        found = open_library(backend, rows, times, theiler).nearest(k, *asked, prefixes=prefixes)
    for width, i in zip(*np.unique(prefixes, return_index=True), strict=True):
        expected = oracle.nearest(rows[:, :width], times, theiler, k, points[:, :width], clock)
        assert_array_equal(found[0][i].cpu(), expected[0])
        assert_array_equal(found[1][i].cpu(), expected[1])


@every_backend
@settings(max_examples=60)
@given(case=libraries(), count=st.sampled_from([1, 7, 1500]))
def test_pairs_match_the_oracle(backend, case, count):
    rows, times, theiler, rng = case
    distances = np.sqrt(oracle.distances(rows)[..., -1])
    paired = np.triu(np.abs(times[:, None] - times) > theiler)
    radii = np.r_[rng.choice(distances.ravel(), count), 0, np.inf]  # Exactly on pairs.
    with using(**backend.choices):
        library = open_library(backend, rows, times, theiler)
        counts, pairs = library.count_pairs(radii), library.pairs_within(radii[0])
    assert_array_equal(counts.cpu(), np.sort(distances[paired]).searchsorted(radii, "right"))
    assert_array_equal(torch.stack(pairs).cpu(), np.nonzero(paired & (distances <= radii[0])))
    assert library.n_pairs == paired.sum()


@pytest.mark.parametrize("threads", [1, 3])
def test_deep_trees_match_scipy(threads):
    rows, points = cloud("gaussian", 20_001, 3, dtype=float), cloud("gaussian", 9000, 3, 1, float)
    library, tree, usual = Library(rows), cKDTree(rows), torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert_array_equal(library.nearest(3)[1], tree.query(rows, 4)[1][:, 1:])
        assert_array_equal(library.nearest(2, points)[1], tree.query(points, 2)[1])
        pairs = np.transpose(library.pairs_within(0.1))
    finally:
        torch.set_num_threads(usual)
    assert_array_equal(pairs, np.unique(tree.query_pairs(0.1, output_type="ndarray"), axis=0))


@pytest.mark.parametrize("theiler", [3, 700])  # The window's pairs are found by time, or by place.
def test_counts_leave_out_the_window(theiler):
    rows = cloud("curve", 2000, 3, dtype=float)
    pairs = [cKDTree(rows).query_pairs(r, output_type="ndarray") for r in (0.05, 0.2)]
    expected = [(np.diff(pair) > theiler).sum() for pair in pairs]
    assert_array_equal(Library(rows, theiler=theiler).count_pairs([0.05, 0.2]), expected)


def test_more_pairs_than_32_bits_hold():
    library = Library(np.zeros((100_000, 2), np.float32), theiler=10)
    assert library.count_pairs(0) == library.n_pairs == 99_990 * 99_989 // 2


def test_a_k_so_large_that_leaves_are_shared_out():
    rows = cloud("grid", 17_000, 2)
    with using(pruning=True):
        found = Library(rows).nearest(16_500, rows[:35])
    assert_array_equal(found, oracle.nearest(rows, None, 0, 16_500, rows[:35], None))


def test_the_fallback_in_small_chunks(monkeypatch):
    monkeypatch.setattr(fallback, "CHUNK_PAIRS", 500)
    library = Library(cloud("grid", 67, 3), theiler=2)

    def results():
        return *library.nearest(3, [5] * 20), *library.pairs_within(1), library.count_pairs([1, 2])

    with using(fallback=True):
        slow = results()
    for actual, expected in zip(slow, results(), strict=True):
        assert_array_equal(actual, expected, strict=True)


@every_device
def test_results_come_as_the_rows_did(device):
    rows = cloud("gaussian", 50, 2)
    assert Library(rows).nearest(2)[0].dtype == np.float32
    assert Library([[1, 2], [3, 5]]).nearest(1)[0].tolist() == [[13.0], [13.0]]
    library = Library(torch.tensor(rows, device=device, requires_grad=True).bfloat16())
    results = (*library.nearest(60), library.count_pairs(1.0), *library.pairs_within(0))
    assert {result.device.type for result in results} == {device}


def test_nothing_to_search():
    empty, one = Library(np.empty((0, 2))), Library([[1.0, 2.0]])
    assert empty.nearest(3)[1].shape == one.nearest(3, [])[1].shape == (0, 3)
    assert empty.nearest(2, [[0, 0]])[1].tolist() == one.nearest(2)[1].tolist() == [[-1, -1]]
    assert empty.n_pairs == empty.count_pairs(1) == len(one.pairs_within(1)[0]) == 0


def test_nanosecond_clocks():
    rows, steps = cloud("curve", 40, 3), np.arange(40)
    found = Library(rows, steps + 2**62, 3).nearest(2, rows, steps + 2**62)
    assert_array_equal(found, oracle.nearest(rows, steps, 3, 2, rows, steps))


def test_a_library_keeps_its_own_rows_and_survives_pickling():
    rows = cloud("gaussian", 50, 4)[::-1, ::2]
    library, expected = Library(rows, theiler=2), Library(rows.copy(), theiler=2).nearest(2)
    rows[:] = 0
    assert_array_equal(library.nearest(2), expected)
    assert_array_equal(pickle.loads(pickle.dumps(library)).nearest(2), expected)


@pytest.mark.parametrize(("dtype", "unit"), [(np.float32, 2.0**-83), (np.float64, 2.0**-600)])
def test_tiny_units_give_the_same_neighbours(dtype, unit):
    rows, queries = np.split(np.random.default_rng(0).normal(size=(300, 3)).astype(dtype), [250])
    plain, tiny = Library(rows), Library(rows * unit)
    assert_array_equal(tiny.nearest(3)[1], plain.nearest(3)[1])
    assert_array_equal(tiny.nearest(3, queries * unit)[1], plain.nearest(3, queries)[1])
    assert tiny.count_pairs(0.5 * unit) == plain.count_pairs(0.5) > 0
    assert_array_equal(tiny.pairs_within(0.5 * unit), plain.pairs_within(0.5))
    assert_array_equal(Library(rows * 2.0**-40).nearest(3)[0], plain.nearest(3)[0] * 2.0**-80)


ROWS = np.arange(10.0).reshape(5, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Library(ROWS[:, 0]), r"shape \(points, columns\)"),
        (lambda: Library(np.where(ROWS == 7, np.nan, ROWS)), "finite, but row 3"),
        (lambda: Library(np.float32(1e20 * ROWS)), "too large to square in float32"),
        (lambda: Library(ROWS + 1j), "real numbers"),
        (lambda: Library(np.broadcast_to(0.0, (2**24 + 1, 1))), "the most is"),
        (lambda: Library(ROWS, [1, 2]), r"times must have shape \(5,\)"),
        (lambda: Library(ROWS, [1, 2, 3, 4, np.nan]), "times must be finite"),
        (lambda: Library(ROWS, theiler=-1), "theiler must be at least 0"),
        (lambda: Library(ROWS).nearest(0), "k must be at least 1"),
        (lambda: Library(ROWS).nearest(1, [5]), "from 0 to 4"),
        (lambda: Library(ROWS).nearest(1, [0.5, 1.5]), "must be row numbers"),
        (lambda: Library(ROWS).nearest(1, [[1.0]]), "1 columns, but the rows have 2"),
        (lambda: Library(ROWS).nearest(1, [[1, np.inf]]), "queries must be finite"),
        (lambda: Library(ROWS).nearest(1, [0], [0]), "rows have their own"),
        (lambda: Library(ROWS).nearest(1, prefixes=[3]), "each prefix must be at most 2"),
        (lambda: Library(ROWS).count_pairs([1, np.nan]), "radii must be zero or more"),
        (lambda: Library(np.zeros((10**6, 1))).nearest(10**6), "too large.*lower k"),
        (lambda: Library(np.zeros((10**6, 1))).pairs_within(1), "too large.*lower the radius"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
