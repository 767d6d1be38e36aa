import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fnnfast
from fnnfast import plots
from fnnfast.series import classify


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


def test_no_line_crosses_a_gap_or_joins_two_trials(lorenz):
    first, second = lorenz.states[:10, :2].copy(), lorenz.states[500:505, :2]
    first[4] = np.nan
    segments = np.array(plots.attractor([first, second]).collections[0].get_segments())
    np.testing.assert_array_equal(segments[:, 0], [*first[[0, 1, 2, 5, 6, 7, 8]], *second[:-1]])
    np.testing.assert_array_equal(segments[:, 1], [*first[[1, 2, 3, 6, 7, 8, 9]], *second[1:]])


def test_a_long_trajectory_is_drawn_from_end_to_end():
    z = np.c_[np.arange(100_000), np.sin(np.arange(100_000) / 9)]
    segments = np.array(plots.attractor(z, max_points=6000).collections[0].get_segments())
    assert len(segments) < 6000
    assert (segments[0, 0, 0], segments[-1, 1, 0]) == (0, 99_999)
    assert (np.diff(segments[..., 0]) == 1).all()


def test_the_colours_have_a_key(lorenz):
    (key,) = plots.attractor(lorenz.states, (2, 0)).child_axes
    assert key.get_title() == "$z_{3}$"
    assert key.get_ylim() == pytest.approx(np.quantile(lorenz.states[:-1, 2], [0, 1]))
    assert not plots.attractor(lorenz.states, colorbar=False).child_axes


def test_a_long_series_is_whole_and_keeps_its_spikes():
    x = np.zeros(1_000_003)
    x[[123_457, -1]] = 7, -3
    times, values = plots.series(x).lines[0].get_data()
    assert len(times) < 20_000
    assert (times[0], times[-1], values.min()) == (0, len(x) - 1, -3)
    assert times[values.argmax()] == pytest.approx(123_457, abs=250)


def test_a_series_shows_its_gaps_trials_and_names():
    first = pd.DataFrame({"$a$": [1, 2, np.nan, np.nan, 5], "_b": range(5)})
    ax = plots.series([first, first[:2]])
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), [0, 1, 2, 3, 4, np.nan, 0, 1])
    divider, gaps = (collection.get_paths()[0].vertices[:, 0] for collection in ax.collections)
    assert (set(divider), set(gaps)) == ({4.5}, {1.5, 3.5})
    assert ax.get_legend().get_texts()[0].get_text() == r"\$a\$"


def test_bars_are_numbered_as_the_columns_of_the_embedding(lorenz):
    model = fnnfast.FNNEmbedding(n_steps=60, random_state=0).fit(lorenz.observed)
    variances = model.transform(lorenz.observed).var(axis=0)
    heights = np.array([bar.get_height() for bar in plots.variances(model).patches])
    np.testing.assert_allclose(heights[: len(variances)], variances / model.variances_.sum(), 1e-3)


def test_percent_ticks_are_exact(model):
    ax = plots.variances(model)
    ax.set_yticks([0, 0.025, 0.07])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0%", "2.5%", "7%"]


def test_a_verdict_is_drawn_with_its_evidence(lorenz):
    result = classify(lorenz.observed)
    ax = result.plot()
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), result.surrogate_gains)
    assert ax.lines[1].get_xdata() == [result.gain]
    assert classify(lorenz.observed[:50]).plot().get_title() == "Undecided"
