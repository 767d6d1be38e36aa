from collections import Counter
from itertools import groupby

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from fnnfast import DelayEmbedding, datasets
from fnnfast.dynamics import recurrence
from fnnfast.dynamics.recurrences import matrix
from fnnfast.neighbors import backend_info, using


def dense(trials, radius, theiler):
    """The whole matrix, with a blank row between trials, and which of its pairs count."""
    blank = np.full((1, trials[0].shape[1]), np.nan)
    z = np.concatenate([part for trial in trials for part in (trial, blank)])
    trial = np.repeat(np.arange(len(trials)), [len(t) + 1 for t in trials])
    index, present = np.arange(len(z)), ~np.isnan(z).any(axis=1)
    apart = (np.abs(index[:, None] - index) > theiler) | (trial[:, None] != trial)
    counted = apart & present & present[:, None]
    return cdist(z, z) <= radius, counted


def runs(lines):
    return Counter(len(list(run)) for line in lines for on, run in groupby(line.tolist()) if on)


def check_against_the_dense_matrix(trials, radius, theiler, shortest=2):
    whole, counted = dense(trials, radius, theiler)
    matrix = whole & counted
    diagonal = runs(matrix.diagonal(k) for k in range(1 - len(matrix), len(matrix)))
    vertical = runs(whole.T)
    result = recurrence(
        trials, radius=radius, theiler=theiler, min_length=shortest, dimension=1, delay=1
    )
    assert +Counter(dict(enumerate(result.diagonal_counts))) == diagonal
    assert +Counter(dict(enumerate(result.vertical_counts))) == vertical
    assert result.rate == matrix.sum() / counted.sum()
    long, tall = ([n for n in c.elements() if n >= shortest] for c in (diagonal, vertical))
    assert (result.longest_diagonal, result.longest_vertical) == (
        max(long, default=0),
        max(tall, default=0),
    )
    if long and tall:
        shares = np.unique(long, return_counts=True)[1] / len(long)
        assert result.determinism == pytest.approx(sum(long) / matrix.sum())
        assert result.laminarity == pytest.approx(sum(tall) / whole.sum())
        assert result.mean_diagonal == pytest.approx(np.mean(long))
        assert result.trapping_time == pytest.approx(np.mean(tall))
        assert result.entropy == pytest.approx(-(shares * np.log(shares)).sum())


@settings(max_examples=60)
@given(
    lengths=st.lists(st.sampled_from([1, 2, 30, 62, 63, 64, 65, 128]), max_size=2),
    columns=st.integers(1, 6),
    radius=st.sampled_from([0, 1, 2**0.5, 3, 5, 1000]),
    theiler=st.sampled_from([0, 1, 7, 70]),
    gaps=st.sampled_from([0, 0.02, 0.3]),
    shortest=st.integers(1, 4),
    instruction_set=st.sampled_from(backend_info()["instruction_sets"]),
    seed=st.integers(0, 1000),
)
def test_the_measures_equal_those_of_the_dense_matrix(
    lengths, columns, radius, theiler, gaps, shortest, instruction_set, seed
):
    random = np.random.default_rng(seed)
    # Whole numbers put many pairs exactly on the radius.
    trials = [
        random.normal(0, 0.5, (n, columns)).cumsum(axis=0).round()
        for n in [126 + seed % 4, *lengths]
    ]
    for trial in trials:
        trial[random.random(len(trial)) < gaps, -1] = np.nan
    with using(instruction_set=instruction_set):
        check_against_the_dense_matrix(trials, radius, theiler, shortest)


@pytest.mark.parametrize("threads", [1, 2])
def test_lines_run_on_through_the_bands_of_a_large_matrix(threads):
    z = datasets.rossler(1200).states
    z[700] = np.nan
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        check_against_the_dense_matrix([z], 4.0, 3)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("n", "rate"), [(12, 0.5), (300, 0.05), (300, 0.99), (2000, 1e-5)])
def test_a_rate_gets_the_smallest_radius_that_reaches_it(n, rate):
    z = np.random.default_rng(n).normal(size=(n, 3))
    first, second = np.triu_indices(n, 1)
    distances = np.sort(pdist(z)[second - first > 2])
    expected = distances[int(np.ceil(rate * len(distances))) - 1]
    assert recurrence(z, rate=rate, theiler=2).radius == expected


def test_a_bracket_that_misses_is_widened(monkeypatch):
    z = datasets.henon(500).states
    expected = recurrence(z).radius
    monkeypatch.setattr(matrix, "DEVIATIONS", 0.01)
    assert recurrence(z).radius == expected


def test_a_matrix_too_large_to_list_comes_close_to_its_rate(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_LISTED", 5000)
    assert recurrence(datasets.henon(3000).states, rate=0.1).rate == pytest.approx(0.1, rel=0.01)


def test_ties_give_the_rate_that_was_reached():
    z = np.arange(400.0)[:, None] % 4
    result = recurrence(z, rate=0.05, theiler=0)
    assert (result.radius, result.rate) == (0, 99 / 399)


@pytest.mark.parametrize("unit", [2.0**-700, 2.0**700])
def test_extreme_units_change_only_the_radius(unit):
    z = datasets.henon(500).states
    plain, scaled = recurrence(z), recurrence(z * unit)
    assert (scaled.radius, scaled.determinism) == (plain.radius * unit, plain.determinism)


def test_white_noise_has_only_the_lines_of_chance():
    result = recurrence(np.random.default_rng(0).normal(size=2000))
    assert result.determinism == pytest.approx(1 - 0.95**2, abs=0.01)
    assert "against 9.8% for scattered points" in str(result)
    assert recurrence(datasets.lorenz(2000).observed).determinism > 0.9


def test_a_series_is_reconstructed_as_asked():
    x = datasets.lorenz(600).observed
    rows = np.column_stack([x[:-8], x[4:-4], x[8:]])
    expected = recurrence(rows, radius=4, theiler=5)
    assert np.array_equal(
        recurrence(x, dimension=3, delay=4, radius=4, theiler=5).diagonal_counts,
        expected.diagonal_counts,
    )
    for embedding in (rows, DelayEmbedding(3, delay=4).fit(x)):
        assert recurrence(x, embedding=embedding, theiler=5).determinism == pytest.approx(
            recurrence(rows, theiler=5).determinism, abs=1e-3
        )


def test_the_image_is_the_matrix_or_its_mean_over_cells():
    z = datasets.lorenz(300).states
    z[100:130] = z[7] = np.nan
    distances = cdist(z, z)
    matrix = np.where(np.isnan(distances), np.nan, distances <= 8)
    result = recurrence(z, radius=8, theiler=10)
    assert np.array_equal(result.image(), matrix, equal_nan=True)
    for side in (3, 100):
        cells = np.ma.masked_invalid(matrix).reshape(300 // side, side, -1, side).mean(axis=(1, 3))
        np.testing.assert_allclose(result.image(300 // side), cells.filled(np.nan))
    assert result.plot(size=100).images[0].get_array().shape == (100, 100)
    plt.close("all")


def test_no_recurrence_gives_no_numbers():
    result = recurrence(np.arange(50.0)[:, None], radius=0.5)
    assert result.rate == 0
    assert np.isnan([result.determinism, result.trapping_time, result.entropy]).all()
    assert result.laminarity == 0
    assert str(result).startswith("No pair")
    assert "dwell" not in str(result)


@pytest.mark.parametrize("theiler", [None, 0, 10])
def test_a_dwell_is_one_vertical_line_whatever_the_window(theiler):
    z = np.random.default_rng(0).normal(size=(20, 3)).repeat(50, axis=0)
    result = recurrence(z, radius=0.01, theiler=theiler)
    assert (result.laminarity, result.trapping_time, result.longest_vertical) == (1, 50, 50)
    assert ("dwell for 50" in str(result)) == (theiler is None)
    assert recurrence(z, theiler=theiler).laminarity == 1


@pytest.mark.parametrize(
    ("z", "options", "message"),
    [
        (np.eye(9), {"rate": 0.1, "radius": 1}, "not both"),
        (np.eye(9), {"rate": 5}, "rate must be below 1"),
        (np.eye(9), {"rate": 0}, "rate must be above 0"),
        (np.eye(9), {"radius": np.nan}, "radius must be at least 0"),
        (np.eye(9), {"radius": 1, "theiler": 8}, "needs at least 10"),
        (np.eye(5), {"theiler": 0}, "needs at least 7"),
        (np.arange(20.0), {"dimension": 2, "delay": 3}, "needs at least 23"),
        (np.full((50, 2), np.nan), {}, "too many gaps"),
        (np.ones((50, 2)), {}, "constant"),
        (np.arange(50.0), {"embedding": np.eye(9), "delay": 2}, "not both"),
        (np.arange(500_001.0), {}, "at most 500,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(z, options, message):
    with pytest.raises(ValueError, match=message):
        recurrence(z, **options)
