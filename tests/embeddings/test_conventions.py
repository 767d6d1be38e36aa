"""scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import fnnfast
from fnnfast import DelayEmbedding, ETDEmbedding

pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded", "ignore:FastICA")


@pytest.fixture
def table(x):
    return pd.DataFrame({"x": x, "z": x**2}, pd.date_range("2020", periods=len(x), freq="h"))


def test_channels_are_matched_by_name_even_after_saving(estimator, table, tmp_path):
    z = estimator.fit_transform(table)
    estimator.save(tmp_path / "model")
    for model in (estimator, fnnfast.load(tmp_path / "model", "cpu")):
        assert model.feature_names_in_.tolist() == ["x", "z"]
        assert_array_equal(model.transform(table[["z", "x"]]), z)
        with pytest.raises(ValueError, match=r"has the channels \['x', 'y'\]"):
            model.transform(table.rename(columns={"z": "y"}))
    assert not hasattr(estimator.fit(table.to_numpy()), "feature_names_in_")


def test_a_pipeline_gives_frames_labelled_by_the_samples_described(estimator, table):
    pipeline = make_pipeline(StandardScaler(), estimator, StandardScaler())
    frame = clone(pipeline.set_output(transform="pandas")).fit_transform(table)
    assert frame.columns.tolist() == pipeline.fit(table).get_feature_names_out().tolist()
    assert frame.columns[0] == f"{type(estimator).__name__.lower()}0"
    assert frame.index.equals(table.index[estimator.offset_ :])


def test_the_global_output_setting_serves_arrays_and_trials(x):
    with config_context(transform_output="pandas"):
        frames = ETDEmbedding(2).fit_transform([x[:20], x[:3]])
    assert [frame.index.tolist() for frame in frames] == [list(range(9, 20)), []]


def test_a_grid_search_finds_that_lorenz_needs_several_delays():
    x = fnnfast.datasets.lorenz(3000).observed
    search = GridSearchCV(DelayEmbedding(), {"n_latent": [1, 3]}, cv=TimeSeriesSplit(2)).fit(x)
    assert search.best_params_ == {"n_latent": 3}
    assert search.best_score_ > 0.9


@pytest.mark.filterwarnings("ignore:.*noise")
def test_noise_scores_nothing(estimator):
    noise = np.random.default_rng(0).normal(size=2000)
    assert estimator.fit(noise[:1000]).score(noise[1000:]) < 0


@pytest.mark.filterwarnings("ignore")
def test_only_the_documented_estimator_checks_fail():
    results = check_estimator(ETDEmbedding(1, time_window=2), on_fail=None)
    assert {result["check_name"] for result in results if result["status"] == "failed"} <= {
        # Rows are times, so they cannot be reordered, and the first few give no output.
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_transformer_data_not_an_array",
        "check_transformer_general",
        "check_fit1d",
        # These look for scikit-learn's own wording of an error.
        "check_complex_data",
        "check_estimators_empty_data_messages",
        "check_fit2d_1sample",
        "check_fit2d_predict1d",
        "check_n_features_in_after_fitting",
    }
