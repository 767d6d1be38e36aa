import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fnnfast import datasets
from fnnfast.plots import poincare_section, return_map

T = np.arange(4000)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def dots(ax):
    ax.figure.canvas.draw()
    return ax.lines[0].get_xydata()


def test_a_map_is_drawn_sample_by_sample():
    x = np.array([0.3] * 500)
    for i in range(499):
        x[i + 1] = 3.9 * x[i] * (1 - x[i])
    now, after = dots(return_map([x[250:], x[:250]])).T
    assert len(now) == 498
    assert_allclose(after, 3.9 * now * (1 - now))


def test_peaks_between_samples_and_across_gaps_give_no_false_pair():
    x = np.exp(-T / 2000) * np.cos(2 * np.pi * T / 23.7)
    x[1000:1100], x[2000::37] = np.nan, np.nan
    now, after = dots(return_map(pd.DataFrame({"t": 0.0, "$\\bad{$": x}), "$\\bad{$")).T
    assert len(now) > 130
    assert_allclose(after / now, np.exp(-23.7 / 2000), atol=5e-4)


def test_noise_adds_no_peaks():
    x = np.sin(2 * np.pi * T / 200) + 0.05 * np.random.default_rng(0).normal(size=len(T))
    assert len(dots(return_map(x))) == 19


def test_lorenz_gives_its_tent():
    now, after = dots(return_map(datasets.lorenz(6000, dt=0.02, beta=8 / 3).states, 2)).T
    after = after[now.argsort()]
    assert (np.diff(after[: after.argmax()]) > -0.1).all()
    assert (np.diff(after[after.argmax() :]) < 0.1).all()


def test_a_torus_crosses_in_a_circle():
    fast, slow = 2 * np.pi * T / 41.3, 2 * np.pi * T / 150.9
    z = np.column_stack([np.cos(slow), np.sin(fast), np.sin(slow), 0.1 * np.cos(fast)])
    points = dots(poincare_section(z, 1, 0))
    assert len(points) == 96
    assert_allclose(np.hypot(*points.T), 1, atol=1e-3)
    assert_allclose(dots(poincare_section(z[:, [1, 3]], 0, 0, rising=False)), -0.1, atol=1e-3)


def test_the_plane_is_the_one_that_is_crossed_most_evenly():
    assert "z_{3}" in poincare_section(datasets.lorenz(3000).states).get_title()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: poincare_section(np.sin(T)), "at least two columns"),
        (lambda: poincare_section(np.c_[np.sin(T), T], level=1), "level needs a unit"),
        (lambda: poincare_section(np.c_[np.sin(T), T], 0, 5), "never crosses 5"),
        (lambda: poincare_section(np.c_[np.sin(T), T], 2), "unit must be at most 1"),
        (lambda: return_map(np.sin(T), "y"), "no channel 'y'"),
        (lambda: return_map(np.sin(T / 700)), "no two peaks"),
    ],
)
def test_a_plot_with_nothing_to_show_says_why(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
