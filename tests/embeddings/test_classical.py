import numpy as np
import pytest
from deeptime.decomposition import TICA
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, KernelPCA

from fnnfast import DelayEmbedding, ETDEmbedding, ICAEmbedding, TICAEmbedding, datasets
from fnnfast.series import windows


def hankel(x):
    return sliding_window_view((x - x.mean()) / x.std(), 10).copy()


def assert_equal_up_to_sign(z, expected):
    assert_allclose(z * np.sign((z * expected).sum(axis=0)), expected, atol=1e-6)


def test_etd_is_pca_of_the_windows(x, monkeypatch):
    monkeypatch.setattr(windows, "SOME", 100)
    model, pca = ETDEmbedding(4), PCA(4)
    z, expected = model.fit_transform(x), pca.fit_transform(hankel(x))
    assert_equal_up_to_sign(z, expected)
    assert_allclose(model.decode(z), pca.inverse_transform(expected) * x.std() + x.mean())
    assert model.n_active_ == (expected.var(axis=0) > 0.01 * expected[:, 0].var()).sum()


def test_kernel_etd_with_all_landmarks_is_kernel_pca(x):
    x = x[:200]
    model = ETDEmbedding(4, kernel="rbf")
    z = model.fit_transform(x)
    assert_equal_up_to_sign(z, KernelPCA(4, kernel="rbf").fit_transform(hankel(x)))
    design = np.c_[z, np.ones(len(z))]
    assert_allclose(model.inverse_transform(z), design @ np.linalg.lstsq(design, x[9:])[0])


def test_sparse_etd_drops_taps_and_keeps_the_signal(x):
    model = ETDEmbedding(4, sparse=True)
    restored = model.inverse_transform(model.fit_transform(x))
    assert (model.components_ == 0).mean() > 0.25
    assert np.corrcoef(restored, x[9:])[0, 1] > 0.98


def test_tica_agrees_with_deeptime(x):
    model = TICAEmbedding(3, time_lag=4)
    z = model.fit_transform(x)
    reference = TICA(lagtime=4, scaling=None, epsilon=1e-12).fit_fetch(hankel(x))
    slowest = np.argsort(-reference.singular_values)[:3]
    expected = reference.transform(hankel(x))[:, slowest]
    assert_allclose(model.autocorrelations_, reference.singular_values[slowest])
    assert_equal_up_to_sign(z, expected - expected.mean(axis=0))


def test_ica_separates_mixed_sources():
    sources = np.random.default_rng(0).uniform(size=(3000, 2))
    z = ICAEmbedding(2, time_window=1).fit_transform(sources @ [[1, 0.6], [0.5, 1]])
    assert np.abs(np.corrcoef(z.T, sources.T)[:2, 2:]).max(axis=0).min() > 0.99


@pytest.mark.filterwarnings("ignore:FastICA")
@pytest.mark.parametrize("kind", [ETDEmbedding, TICAEmbedding, ICAEmbedding])
def test_a_sine_has_too_low_a_rank_for_three_components(kind):
    x, model = np.sin(np.arange(1000) / 5), kind(3)
    with pytest.warns(UserWarning, match="rank 2"):
        z = model.fit_transform(x)
    assert model.n_active_ == 2
    assert not z[:, 2].any()
    assert_allclose(model.inverse_transform(z), x[9:], atol=1e-9)


def test_delay_embedding_finds_its_own_settings():
    x, model = datasets.lorenz(3000).observed, DelayEmbedding()
    z = model.fit_transform(x)
    assert model.dimension_ in (3, 4)
    assert_allclose(z[:, 1] * x.std() + x.mean(), x[model.delay_ :][: len(z)], atol=1e-12)


def test_delay_embedding_warns_about_noise():
    with pytest.warns(UserWarning, match="nothing unfolded"):
        DelayEmbedding().fit(np.random.default_rng(0).normal(size=1000))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ETDEmbedding(11), "only 10 features"),
        (ETDEmbedding(kernel="gauss"), "kernel must be"),
        (ETDEmbedding(kernel="rbf", sparse=True), "cannot be combined"),
        (ETDEmbedding(kernel="rbf", n_landmarks=10**5), "at most 4096"),
        (TICAEmbedding(time_lag=0), "time_lag"),
        (DelayEmbedding(2, delay=0), "delay"),
    ],
)
def test_bad_options_are_named(model, message, x):
    with pytest.raises(ValueError, match=message):
        model.fit(x)


def test_an_oversized_window_is_refused():
    with pytest.raises(ValueError, match="more than 4096 values"):
        ETDEmbedding(time_window=50_000).fit(np.arange(100_000))
