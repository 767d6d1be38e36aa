import matplotlib.pyplot as plt
import numpy as np
import pytest

import fnnfast
from fnnfast import plots


@pytest.fixture(autouse=True)
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def lorenz():
    return fnnfast.datasets.lorenz(1000)


@pytest.fixture(scope="module")
def model(lorenz):
    return fnnfast.MLPEmbedding(n_steps=100, random_state=0).fit(lorenz.observed)


def test_plain_axes_get_the_two_widest_units(lorenz):
    z = lorenz.states * [1, 0.01, 1]
    _, ax = plt.subplots()
    assert plots.attractor(z, ax=ax, max_points=100) is ax
    np.testing.assert_array_equal(np.array(ax.collections[0].get_segments())[:, 0], z[:99, ::2])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$z_{1}$", "$z_{3}$")


def test_three_units_are_drawn_in_depth_and_in_view(lorenz):
    ax = plots.attractor(lorenz.states)
    ax.figure.canvas.draw()
    low, high = ax.get_zlim()
    assert -10 < low <= lorenz.states[:, 2].min() < lorenz.states[:, 2].max() <= high < 60


def test_points_take_the_given_colours(lorenz):
    dots = plots.attractor(lorenz.states, (2, 0), points=True, color=range(1000)).collections[0]
    np.testing.assert_array_equal(dots.get_offsets(), lorenz.states[:, [2, 0]])
    np.testing.assert_array_equal(dots.get_array(), range(1000))


def test_bad_attractors_are_explained(lorenz):
    with pytest.raises(ValueError, match="two columns"):
        plots.attractor(lorenz.observed)
    with pytest.raises(ValueError, match="from 0 to 2"):
        plots.attractor(lorenz.states, (0, 3))
    with pytest.raises(ValueError, match="projection"):
        plots.attractor(lorenz.states, (0, 1, 2), ax=plt.gca())
    with pytest.raises(ValueError, match="color has 2 values"):
        plots.attractor(lorenz.states, color=[1, 2])


def test_series(lorenz):
    lines = plots.series(lorenz.states, dt=0.5).lines
    np.testing.assert_array_equal(
        lines[2].get_xydata().T, [np.arange(1000) / 2, lorenz.states[:, 2]]
    )


def test_estimates_mark_their_answers(lorenz):
    delay = fnnfast.estimate_delay(lorenz.observed)
    curve, mark = plots.mutual_information(delay).lines
    np.testing.assert_array_equal(curve.get_ydata(), delay.mutual_information)
    assert mark.get_xdata() == [delay.delay]

    dimension = fnnfast.estimate_dimension(lorenz.observed, 4, threshold=0.05)
    curve, _, mark = plots.false_neighbors(dimension).lines
    np.testing.assert_array_equal(curve.get_xydata().T, [range(1, 11), dimension.false_fractions])
    assert mark.get_xdata() == [dimension.dimension]


def test_a_fitted_model(model):
    heights = [bar.get_height() for bar in plots.variances(model).patches]
    np.testing.assert_allclose(heights, model.variances_ / model.variances_.sum())
    curve = plots.false_neighbors(model).lines[0]
    np.testing.assert_array_equal(curve.get_ydata(), model.false_fractions_)
    lines = {line.get_label(): line.get_ydata() for line in plots.history(model).lines}
    np.testing.assert_array_equal(lines["reconstruction"], model.history_["reconstruction"])


def test_an_unfitted_model_is_explained():
    with pytest.raises(ValueError, match=r"needs history_.*MLPEmbedding"):
        plots.history(fnnfast.MLPEmbedding())


def test_a_sweep_shows_every_model(lorenz):
    template = fnnfast.MLPEmbedding(n_steps=5)
    result = fnnfast.sweep(template, lorenz.observed, strengths=[0, 0.1], seeds=[0, 1])
    ax = plots.sweep(result)
    ax.figure.canvas.draw()
    expected = result.table[["strength", "validation_error"]]
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), expected)
    assert ax.get_xlim()[0] <= 0 < 0.1 <= ax.get_xlim()[1]
