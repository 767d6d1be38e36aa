import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.noise.signals import NOISES
from fnnfast import datasets, intrinsic_dimension


def noisy(x, share):
    return x + share * x.std(axis=0) * np.random.default_rng(0).normal(size=x.shape)


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(6000).states


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize(
    ("system", "truth", "units"),
    [
        (datasets.van_der_pol, 1, 2),
        (datasets.two_torus, 2, 3),
        (datasets.lorenz, 2.06, 3),
        (datasets.rossler, 2.01, 3),
        (datasets.three_torus, 3, 4),
        (datasets.hyperchaotic_lorenz, 3.03, 4),
    ],
)
def test_known_dimensions(system, truth, units, noise):
    found = intrinsic_dimension(noisy(system(10_000).observed, noise))
    assert found.dimension == pytest.approx(truth, abs=0.35)
    assert (found.is_lower_bound, found.least_units) == (False, units)
    assert str(found) == f"The intrinsic dimension is about {found.dimension:.1f}."


def test_a_map():
    assert intrinsic_dimension(datasets.henon(5000).observed).dimension == pytest.approx(1.26, 0.1)


@settings(max_examples=15)
@given(st.one_of(st.integers(8, 300), st.floats(8, 300)), st.floats(0, 6), st.integers(-20, 20))
def test_a_cycle_has_one_dimension_at_any_period_and_size(period, phase, power):
    angle = 2 * np.pi * np.arange(6000) / period + phase
    found = intrinsic_dimension(10.0**power * (np.sin(angle) + 0.3 * np.sin(2 * angle) + 5))
    assert found.dimension == pytest.approx(1, abs=0.3)
    assert found.least_units == 2


FORMS = {
    "three channels": lambda states: states,
    "a constant channel": lambda states: np.c_[states[:, 0], np.ones(len(states))],
    "trials": lambda states: np.split(states[:, 0], 60),
    "gaps": lambda states: np.where(np.arange(len(states)) % 400 < 50, np.nan, states[:, 0]),
    "rounded": lambda states: states[:, 0].round(),
    "40 turns": lambda states: states[:800, 0],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_lorenz_gives_its_dimension(form, lorenz):
    found = intrinsic_dimension(FORMS[form](lorenz))
    assert (found.dimension, found.is_lower_bound) == (pytest.approx(2.06, abs=0.2), False)


def test_the_order_of_trials_changes_nothing(lorenz):
    trials = np.array_split(lorenz[:, 0], 7)
    assert intrinsic_dimension(trials).dimension == intrinsic_dimension(trials[::-1]).dimension


def test_more_channels_raise_a_bound():
    states = datasets.lorenz96(6000, sites=20).states  # about 13 dimensions
    one, every = intrinsic_dimension(states[:, 0]), intrinsic_dimension(states)
    assert one.is_lower_bound
    assert every.is_lower_bound
    assert 4 < one.dimension < every.dimension - 2 < 11
    assert "at least about" in str(one)


def test_a_few_cycles_give_no_value_that_they_cannot_show():
    found = intrinsic_dimension(datasets.lorenz96(500, sites=6).observed)
    assert found.dimension is None or found.is_lower_bound


@pytest.mark.parametrize("kind", NOISES)
def test_noise_gets_nothing(kind):
    found = intrinsic_dimension(NOISES[kind](3000, np.random.default_rng(1)))
    assert (found.dimension, found.is_lower_bound, found.least_units) == (None, False, 1)
    assert "no intrinsic dimension" in str(found)


@pytest.mark.parametrize("n", [3, 12, 60])
def test_a_short_series_gets_nothing_and_still_plots(n, lorenz):
    found = intrinsic_dimension(lorenz[:n, 0])
    assert found.dimension is None
    assert "too short" in str(found)
    assert "none" in found.plot().get_title()


def test_the_plot_shows_the_slopes(lorenz):
    found = intrinsic_dimension(lorenz)
    np.testing.assert_array_equal(found.plot().lines[0].get_ydata(), found.slopes)
