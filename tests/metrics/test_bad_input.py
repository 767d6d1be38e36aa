import numpy as np
import pytest

from fnnfast import metrics

CLOUD = np.random.default_rng(0).normal(size=(100, 3))
CLOUD.flags.writeable = False
NAMES = [name for name in metrics.__all__ if name.endswith("_score")]


@pytest.mark.parametrize("name", [*NAMES, "compare", "forecast_skill", "procrustes_align"])
@pytest.mark.parametrize(
    ("truth", "embedding", "message"),
    [
        (CLOUD, CLOUD[:90], "100 and 90 rows"),
        (CLOUD, np.r_[CLOUD[:99], [[0, np.inf, 0]]], "embedding has inf at row 99"),
        (CLOUD, np.full((100, 2), 0.1), "embedding has collapsed"),
        ([CLOUD, CLOUD], CLOUD, "2 trials, but embedding has 1"),
        (CLOUD[:2], CLOUD[:2], "too few rows"),
    ],
)
def test_every_score_names_the_cause(name, truth, embedding, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(truth, embedding)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: metrics.forecast_skill(CLOUD[:20], CLOUD[:20], 1, theiler=20),
            "Theiler window of 20",
        ),
        (lambda: metrics.simplex_score(CLOUD, CLOUD, -1), "horizon"),
        (lambda: metrics.simplex_score(CLOUD, CLOUD, []), "horizon"),
        (lambda: metrics.simplex_score(CLOUD, CLOUD, neighbors=0), "neighbors"),
        (lambda: metrics.correlation_score(CLOUD[:10], CLOUD[:10]), "too few distinct rows"),
        (lambda: metrics.correlation_score(CLOUD, np.arange(100) % 2), "collapsed to a few points"),
        (lambda: metrics.correlation_dimension(CLOUD, quantiles=(0.1, 0.01)), "quantiles"),
        (lambda: metrics.correlation_sum(CLOUD, -1), "radius"),
        (lambda: metrics.homology_score(CLOUD, CLOUD, max_rows=50_000), "at most 2000"),
        (lambda: metrics.dtw_score(CLOUD, CLOUD, max_rows=0), "max_rows"),
        (lambda: metrics.compare(CLOUD, CLOUD, scores=["simple"]), "choose from simp"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
