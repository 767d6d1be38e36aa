"""Every public function and estimator that takes a series, through the same forms of input."""

import inspect
import warnings
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter1d

import fnnfast
from fnnfast import Recording, datasets, dynamics, series

STATES = datasets.lorenz(2000).states
X = STATES[:1200, 0]
DATES = pd.date_range("2024-01-01", periods=len(X), freq="h")


def partner(x):
    """Another series in the same trials, for the analyses that take two."""
    x = Recording.of(x)
    return x.with_samples(np.sin(x.samples.sum(axis=1))).changed(labels=("partner",))


def with_partner(x):
    x = Recording.of(x)
    return x.with_samples(np.hstack([x.samples, partner(x).samples]))


def fitting(kind):
    quick = {"n_steps": 2, "verbose": False} if "n_steps" in kind().get_params() else {}
    return lambda x: kind(**quick).fit(x).transform(x)


# What needs more than the series. Anything else that is public is called with the series alone.
CALLS = {
    "analyze": lambda x: fnnfast.analyze(x, steps=2),
    "cross_map": lambda x: dynamics.cross_map(cause=partner(x), effect=x, n_surrogates=19),
    "cross_map_matrix": lambda x: dynamics.cross_map_matrix(with_partner(x)),
    "forecast": lambda x: dynamics.forecast(x, 3),
    "surrogates": lambda x: dynamics.surrogates(x, 1, "phase"),
    "sweep": lambda x: (
        fnnfast.sweep(fnnfast.MLPEmbedding(n_steps=2, verbose=False), x, [0], 1).table
    ),
}
for module in (fnnfast, dynamics, series):
    for name in set(module.__all__) - set(CALLS):
        item = getattr(module, name)
        if hasattr(item, "fit_transform") and name != "AutoencoderEmbedding":
            CALLS[name] = fitting(item)
        elif inspect.isfunction(item) and "fnnfast.losses" not in item.__module__:
            takes_series = {"x", "z", "recording"} & {*[*inspect.signature(item).parameters][:1]}
            if (takes_series or module is not fnnfast) and "neighbors" not in item.__module__:
                CALLS[name] = item

EVERY = sorted(CALLS)
# These give values in the order of the input. The others describe the series as a whole.
ROW_BY_ROW = {name for name in CALLS if name.endswith("Embedding")} | {
    "LatentFlow",
    "surrogates",
    "match_ends",
    "sweep",
}
WHOLE = sorted(set(CALLS) - ROW_BY_ROW)
NUMBERS = {
    "analyze": lambda r: r.to_frame()[["p_value", "intrinsic_dimension", "cycle"]].astype(float),
    "choose_dimension": lambda r: r.correlation,
    "classify": lambda r: r.gain,
    "cross_map": lambda r: (r.skill, r.reverse_skill),
    "cross_map_matrix": lambda r: np.sort(r.skill, axis=None),
    "divergence": lambda r: r.values[:10],
    "estimate_delay": lambda r: r.mutual_information,
    "estimate_dimension": lambda r: r.false_fractions,
    "forecast": lambda r: r.skill,
    "intrinsic_dimension": lambda r: r.slopes,
    "lyapunov": lambda r: r.estimates * r.dt,
    "recurrence": lambda r: (r.radius, r.determinism, r.laminarity),
    "simplex": lambda r: r.skill,
    "smap": lambda r: r.skill,
}


def numbers(name, x):
    with warnings.catch_warnings(action="ignore"):
        result = CALLS[name](x)
    found = np.ravel(NUMBERS.get(name, np.asarray)(result)).astype(float)
    assert np.isfinite(found).any()
    return found


@cache
def expected(name):
    return numbers(name, X)


def from_a_file(folder):
    pd.DataFrame({"note": "text", "x": X}).to_csv(folder / "x.csv", float_format="%.17g")
    return fnnfast.read(folder / "x.csv")


def read_only(_):
    values = X.copy()
    values.flags.writeable = False
    return values


FORMS = {
    "list": lambda _: X.tolist(),
    "column": lambda _: X[:, None],
    "read-only": read_only,
    "Series with dates": lambda _: pd.Series(X, DATES, name="x"),
    "DataFrame of one column": lambda _: pd.DataFrame({"x": X}),
    "tensor": lambda _: torch.tensor(X, requires_grad=True),
    "one trial": lambda _: [X],
    "Recording": lambda _: Recording(X),
    "one Recording as a trial": lambda _: [Recording(X)],
    "file": from_a_file,
}


def test_the_list_is_found_from_the_public_names():
    assert {"classify", "lyapunov", "recurrence", "choose_theiler", "FNNEmbedding"} < set(CALLS)


@pytest.mark.parametrize("name", EVERY)
def test_every_form_gives_one_result(name, tmp_path):
    for form, make in FORMS.items():
        assert_allclose(numbers(name, make(tmp_path)), expected(name), 1e-4, 1e-5, err_msg=form)
    with torch.autocast("cpu"), torch.no_grad():
        assert_allclose(numbers(name, X), expected(name), err_msg="autocast")


def punched(value, *where):
    x = X.copy()
    x[list(where)] = value
    return x


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (punched(-999, 300, 700), ValueError, "has -999 in 2 of its samples"),
        (punched(np.inf, 5), ValueError, "has inf at row 5"),
        (pd.Series(X, DATES[::-1]), ValueError, "put the oldest first"),
        (STATES.T, ValueError, "time runs down the rows"),
        (np.empty(0), ValueError, "is empty"),
        (X.astype(complex), TypeError, "real numbers"),
    ],
    ids=["code", "inf", "newest first", "transposed", "empty", "complex"],
)
def test_every_fault_gets_one_error(name, x, error, message):
    with pytest.raises(error, match=message):
        CALLS[name](x)


@pytest.mark.parametrize("name", WHOLE)
def test_a_glitch_is_a_gap(name):
    with pytest.warns(UserWarning, match="sample 300 .* is left out as a gap"):
        CALLS[name](punched(4000, 300))
    assert_allclose(numbers(name, punched(4000, 300)), numbers(name, punched(np.nan, 300)), 0.01)


@pytest.mark.parametrize("name", WHOLE)
def test_the_order_of_channels_does_not_matter(name):
    x = STATES[:1200]
    assert_allclose(numbers(name, x[:, [2, 0, 1]]), numbers(name, x), 1e-4, 1e-5)


@pytest.mark.parametrize("name", WHOLE)
def test_the_order_of_trials_does_not_matter(name):
    trials = np.split(STATES[:, 0], [500, 1100, 1550])
    close = 0.02 if name == "forecast" else 1e-4  # It replays the trials in the order given.
    assert_allclose(numbers(name, trials[::-1]), numbers(name, trials), close, 1e-5)


@pytest.mark.parametrize("name", WHOLE)
def test_long_gaps_part_a_series_into_trials(name):
    bursts = STATES[:, 0].reshape(20, 100)
    joined = np.pad(bursts, [(0, 0), (3500, 0)], constant_values=np.nan).ravel()
    if name != "lyapunov":
        assert_allclose(numbers(name, joined), numbers(name, list(bursts)), 0.01, 1e-5)
    else:  # Such short trials may leave it no value.
        assert str(dynamics.lyapunov(joined)) == str(dynamics.lyapunov(list(bursts)))


@pytest.mark.parametrize("name", NUMBERS)
def test_each_result_is_one_sentence_and_has_a_plot(name, tmp_path):
    result = CALLS[name](X)
    assert str(result).endswith(".")
    assert ". " not in str(result)
    if name == "analyze":
        result.save(tmp_path / "page.html")
        assert (tmp_path / "page.html").stat().st_size
    else:
        assert result.plot().has_data()
        plt.close("all")


def test_a_far_off_first_timestamp_changes_no_verdict(tmp_path):
    times = np.r_[0, 1_000_000 + np.arange(1, len(X))]
    pd.DataFrame({"time": times, "x": X}).to_csv(tmp_path / "x.csv", index=False)
    far, near = fnnfast.read(tmp_path / "x.csv"), Recording(X[1:])
    assert len(far) > 1_000_000
    assert (far.verdict, far.cycle) == ("nonlinear", pytest.approx(near.cycle, rel=0.05))


@pytest.mark.parametrize("smoothing", [1, 5])
@pytest.mark.parametrize(
    ("signal", "verdict"), [(STATES[:, 0], "nonlinear"), (np.sin(np.arange(2000) / 6), "periodic")]
)
def test_one_channel_among_noise_is_found_anywhere_and_named(signal, verdict, smoothing):
    noise = gaussian_filter1d(np.random.default_rng(0).normal(size=(2000, 11)), smoothing / 2, 0)
    alone = Recording(signal)
    for column in (0, 4, 11):
        table = np.insert(noise, column, signal, axis=1)
        x = Recording(pd.DataFrame(table, columns=[f"c{i}" for i in range(12)]))
        assert (x.verdict, x.cycle) == (verdict, alone.cycle)
        assert f"is {verdict} in channel c{column}:" in str(dynamics.classify(x))
    assert dynamics.classify(table).channel == 11
    assert dynamics.classify(noise).channel is None


def test_every_user_of_the_verdict_gets_the_same_one_for_a_field():
    field = datasets.kuramoto_sivashinsky(600).states
    verdicts = (
        fnnfast.estimate_dimension(field, max_dimension=2),
        fnnfast.intrinsic_dimension(field),
    )
    assert {str(each.classification) for each in verdicts} == {str(dynamics.classify(field))}


def test_a_dimension_counts_the_copies_of_each_channel():
    x, options = STATES[:600, :2], {"dimension": 3, "delay": 2}
    results = [
        analysis(x, **options)
        for analysis in (dynamics.recurrence, dynamics.simplex, dynamics.smap, dynamics.divergence)
    ]
    results.append(dynamics.cross_map(cause=STATES[:600, 2], effect=x, **options))
    assert [result.dimension for result in results] == [3] * 5


def test_series_that_were_not_sampled_together_are_refused():
    a, b = pd.Series(X, DATES), pd.Series(STATES[:1200, 1], DATES + pd.Timedelta(days=2))
    with pytest.raises(ValueError, match=r"same times, but run from 2024-01-01 .* from 2024-01-03"):
        dynamics.cross_map(cause=a, effect=b)
    with pytest.raises(ValueError, match="same times"):
        fnnfast.metrics.forecast_skill(a, b)
    a, b = a.align(b, join="inner")
    assert dynamics.cross_map(cause=a, effect=b, n_surrogates=19).library_sizes[-1] < len(a)
    with pytest.raises(ValueError, match="one dt, not 1 and 2"):
        dynamics.simplex(Recording(X, 1), library=Recording(X, 2))


@pytest.mark.parametrize("samples", [4000, 20_000])
@pytest.mark.parametrize("period", [5, 12, 24.7])
def test_hum_does_not_set_the_delay(period, samples):
    x = datasets.lorenz(samples, dt=0.004).observed
    hum = 0.1 * x.std() * np.sqrt(2) * np.sin(2 * np.pi * np.arange(samples) / period)
    assert series.choose_delay(x + hum) == pytest.approx(series.choose_delay(x), rel=0.15)
