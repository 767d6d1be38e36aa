"""What every estimator promises."""

import pickle
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fnnfast import DelayEmbedding, ETDEmbedding, FNNEmbedding, MLPEmbedding
from fnnfast.embeddings import Embedding, base
from fnnfast.series.windows import Taps

pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded", "ignore:FastICA")


def test_one_row_per_full_window():
    z = DelayEmbedding(3, delay=1).fit_transform(np.arange(10))
    assert len(z) == 8
    assert_allclose(z[-1] * np.arange(10).std() + 4.5, [7, 8, 9])


def test_part_of_a_series_gives_part_of_its_embedding(estimator, x):
    whole = estimator.fit_transform(x)
    assert whole.shape == (len(x) - estimator.window_ + 1, 3)
    for n in (estimator.window_, 300):
        assert_allclose(estimator.transform(x[:n]), whole[: n - estimator.window_ + 1], atol=1e-5)


def test_a_list_gives_a_list(estimator, x):
    pieces = [x[:350], x[350:]]
    embeddings = estimator.fit_transform(pieces)
    restored = estimator.inverse_transform(embeddings)
    for piece, z, back in zip(pieces, embeddings, restored, strict=True):
        assert_array_equal(z, estimator.transform(piece))
        assert back.shape == (len(piece) - estimator.window_ + 1,)


def test_a_fit_sees_no_window_across_two_trajectories():
    with pytest.warns(UserWarning, match="rank 1"):
        ETDEmbedding(2).fit([np.zeros(30), np.ones(30)])


def test_a_short_trial_gives_no_rows_and_is_an_error_only_if_all_are(estimator, x):
    z = estimator.fit_transform([x[:5], x, x[:0]])
    assert [len(piece) for piece in z] == [0, len(x) - estimator.offset_, 0]
    assert [len(piece) for piece in estimator.inverse_transform(z)] == [len(piece) for piece in z]
    with pytest.raises(ValueError, match=r"longest trial has 5 samples.* at least"):
        estimator.fit([x[:4], x[:5]])


def test_a_row_describes_its_last_sample_and_ignores_the_future(estimator, x):
    z, changed = estimator.fit_transform(x), x + (np.arange(len(x)) >= 400)
    differs = (estimator.transform(changed) != z).any(axis=1)
    assert differs.argmax() + estimator.offset_ == 400


def test_gaps_give_nan_rows_and_leave_the_others_alone(estimator, x):
    gappy = np.where((np.arange(len(x)) // 20) == 15, np.nan, x)
    z, clean = estimator.fit_transform(gappy), estimator.transform(x)
    ends = np.arange(len(z)) + estimator.offset_
    untouched = (ends < 300) | (ends >= 320 + estimator.offset_)
    assert_array_equal(z[untouched], clean[untouched])
    assert np.isnan(z[(ends >= 310) & (ends < 320)]).all()
    assert_array_equal(np.isnan(estimator.inverse_transform(z)), np.isnan(z[:, 0]))


def test_a_gap_fits_as_the_two_trials_around_it(x):
    gappy = ETDEmbedding(3).fit(np.r_[x[:300], np.nan, x[300:]])
    assert_allclose(gappy.components_, ETDEmbedding(3).fit([x[300:], x[:300]]).components_)


@pytest.mark.parametrize(
    ("model", "channels", "message"),
    [
        (DelayEmbedding(), 1000, "1000 channels holds more than 4096 values"),
        (FNNEmbedding(time_window=200), 30, "30 channels holds more than 4096 values"),
        (MLPEmbedding(5000, n_steps=10**9), 1, "n_latent must be at most 4096"),
    ],
)
def test_sizes_past_the_limits_are_refused_before_any_work(model, channels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.random.default_rng(0).normal(size=(1200, channels)))


def test_a_new_estimator_needs_three_methods(x):
    class Slope(Embedding):
        def choose_taps(self, recording):
            return Taps.even(2, lag=3)

        def to_latent(self, rows):
            return rows @ [[0, -1], [1, 1]]

        def from_latent(self, latent):
            return latent @ [[1, 1], [-1, 0]]

    model = Slope().fit(x)
    assert_allclose(model.inverse_transform(model.transform(x)), x[3:])


def test_bad_series_are_refused(estimator, x):
    for bad, message in [
        (np.ones((3, 125000)), "time runs down the rows"),
        (np.where(np.arange(600) % 200 < 5, x, np.nan), "too many gaps"),
        ([x, np.r_[x, np.inf]], r"x\[1\] has inf at row 600"),
        (np.full(600, 0.1), "constant"),
        (x[:5], "too short"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimator.fit(bad)


def test_bad_input_to_a_fitted_model_is_refused(mlp, x):
    mlp.fit(x)
    with pytest.raises(ValueError, match=r"2 channels.* fitted on 1"):
        mlp.transform(np.c_[x, x])
    with pytest.raises(ValueError, match="far outside"):
        mlp.transform(x * 1e100)
    with pytest.raises(ValueError, match="2 columns"):
        mlp.inverse_transform(np.ones((5, 2)))


def test_channels_may_include_a_constant_one(estimator, x):
    z = estimator.fit_transform(np.c_[x, np.full(600, 0.1), x**2])
    assert np.isfinite(z).all()
    assert estimator.inverse_transform(z).shape == (len(z), 3)
    assert estimator.decode(z).shape == (len(z), estimator.taps_, 3)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.int16),
        lambda x: x.tolist(),
        lambda x: x[:, None].tolist(),
        lambda x: pd.Series(x, index=np.arange(len(x))[::-1]),
        lambda x: pd.DataFrame({"x": x}),
        lambda x: torch.tensor(x, dtype=torch.bfloat16, requires_grad=True),
        lambda x: np.broadcast_to(x, x.shape),
        lambda x: np.repeat(x[::-1], 2)[::-2],
    ],
)
def test_containers_give_the_result_of_a_float_array(mlp, x, convert):
    whole_numbers = np.round(5 * x)
    assert_array_equal(mlp.fit_transform(convert(whole_numbers)), mlp.fit_transform(whole_numbers))


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_of_the_series_do_not_matter(x, scale, shift):
    model = ETDEmbedding(3)
    assert_allclose(model.fit_transform(x * scale + shift), model.fit_transform(x), atol=1e-5)


def test_fits_repeat_and_leave_the_global_generators_alone(estimator, x):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return pickle.dumps((random.getstate(), legacy, torch.get_rng_state().tolist()))

    before, first = states(), estimator.fit_transform(x)
    assert_array_equal(estimator.fit_transform(x), first)
    assert_array_equal(clone(estimator).fit_transform(x), first)
    assert states() == before


def test_a_misspelt_keyword_is_a_type_error(estimator):
    with pytest.raises(TypeError, match="time_windw"):
        type(estimator)(time_windw=5)


def test_estimators_work_in_pipelines_and_pickles(estimator, x):
    pipeline = make_pipeline(StandardScaler(), estimator, StandardScaler())
    pipeline.set_params(**{f"{pipeline.steps[1][0]}__n_latent": 2})
    z = pipeline.fit_transform(x[:, None])
    assert z.shape[1] == 2
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).transform(x[:, None]), z)


def test_a_failed_fit_keeps_the_earlier_model(estimator, x):
    z = estimator.fit_transform(x)
    with pytest.raises(ValueError, match="too short"):
        estimator.fit(np.c_[x, x][:4] + 7)
    assert_array_equal(estimator.transform(x), z)


def test_chunk_size_does_not_matter(estimator, x, monkeypatch):
    expected = estimator.fit_transform(x)
    monkeypatch.setattr(base, "SOME", 37)
    assert_allclose(estimator.transform(x), expected, atol=1e-5)


def test_a_million_points_never_become_a_hankel_matrix(mlp):
    x = np.sin(np.arange(10**6) / 7)
    mlp.set_params(time_window=50).fit(x[:99])
    tracemalloc.start()
    try:
        z = mlp.fit_transform(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(z) == 10**6 - 49
    assert peak < 12 * x.nbytes  # the matrix would take 50
