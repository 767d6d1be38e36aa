import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.windows import Taps, Windows


def windows_by_hand(trials, taps):
    for number, trial in enumerate(trials):
        for end in range(taps.span - 1, len(trial)):
            layout = zip(taps.backs, taps.widths, strict=True)
            pieces = [trial[end - back - width + 1 : end - back + 1] for back, width in layout]
            if not any(np.isnan(piece).all(axis=0).any() for piece in pieces):
                yield number, end, np.concatenate([np.nanmean(piece, axis=0) for piece in pieces])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 40), max_size=3),
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 13)), min_size=1, max_size=4),
    st.sampled_from([0, 0.3]),
    st.integers(1, 2),
    st.integers(-4, 4),
)
def test_windows_match_a_plain_loop(lengths, layout, gap_share, channels, steps):
    rng = np.random.default_rng(0)
    trials = [rng.normal(size=(n, channels)) for n in [5, *lengths]]
    trials = [np.where(rng.random(t.shape) < gap_share, np.nan, t) for t in trials]
    taps = Taps(*zip(*layout, strict=True))
    windows, expected = Windows(Recording.of(trials), taps), list(windows_by_hand(trials, taps))

    places = [(trial, sample) for trial, sample, _ in expected]
    assert list(zip(windows.times // TRIAL_SPACING, windows.sample, strict=True)) == places
    rows = np.reshape([row for *_, row in expected], (-1, len(taps) * channels))
    np.testing.assert_allclose(windows.rows(), rows, atol=1e-12)
    later = [(trial, sample + steps) for trial, sample in places]
    assert windows.find(steps).tolist() == [places.index(p) if p in places else -1 for p in later]


def test_too_few_windows_name_the_length_needed():
    x = np.arange(30.0)
    assert len(Windows(Recording.of(x), Taps.even(10, 3)).require(2, steps=1)) == 2
    with pytest.raises(ValueError, match="it has 30 samples, and needs at least 31"):
        Windows(Recording.of(x), Taps.even(10, 3)).require(2, steps=2)
    x[::4] = np.nan
    with pytest.raises(ValueError, match="too many gaps"):
        Windows(Recording.of(x), Taps.even(5)).require(1)


def test_two_passes_weigh_a_taps_samples_by_a_triangle():
    x = np.random.default_rng(0).normal(size=30)
    windows = Windows(Recording.of(x), Taps((2, 0), (3, 2), passes=2))
    older, newer = (
        np.convolve(x, [1, 2, 3, 2, 1], "valid") / 9,
        np.convolve(x, [1, 2, 1], "valid") / 4,
    )
    assert windows.ends[0] == windows.taps.span - 1 == 6
    np.testing.assert_allclose(windows.rows(), np.c_[older[:-2], newer[4:]])
