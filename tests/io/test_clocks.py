import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fnnfast

pytestmark = pytest.mark.filterwarnings("error")

N = 600
X = np.round(np.sin(0.7 * np.arange(N)) + 0.25, 4)
HOURS = pd.date_range("2024-01-01", periods=N, freq="h")
ROW = np.arange(N)
KEPT = (ROW < 40) | (ROW >= 540)
DAY = 86_400


def table(keep=slice(None), **columns):
    return pd.DataFrame({**columns, "x": X}).loc[keep].to_csv(index=False)


CLOCKS = {
    "iso": ({"when": HOURS}, 3600),
    "zone": ({"when": (HOURS + pd.Timedelta(days=89)).tz_localize("UTC").tz_convert("CET")}, 3600),
    "day first": ({"when": HOURS.strftime("%d.%m.%Y %H:%M")}, 3600),
    "month first": ({"when": HOURS.strftime("%m/%d/%y %I:%M %p")}, 3600),
    "month by name": ({"when": HOURS.strftime("%d %b %Y %H:%M")}, 3600),
    "date and time": ({"d": HOURS.strftime("%d/%m/%Y"), "t": HOURS.strftime("%H:%M:%S")}, 3600),
    "packed": ({"when": HOURS.strftime("%Y%m%d%H")}, 3600),
    "parts": ({part: getattr(HOURS, part) for part in ("year", "month", "day", "hour")}, 3600),
    "midnight": ({"t": pd.date_range("23:59", periods=N, freq="s").strftime("%H:%M:%S")}, 1),
    "elapsed": ({"t": [f"'{i // 120}:{i % 120 / 2:06.3f}'" for i in ROW]}, 0.5),
    "milliseconds": ({"Time (ms)": 4 * ROW}, 0.004),
    "a counter first": ({"time_s": ROW / 100}, 0.01),
    "years": ({"year": 1400 + ROW}, 365.25 * DAY),
}


@pytest.mark.parametrize("form", CLOCKS)
def test_holes_in_the_clock_are_gaps(read, form):
    columns, seconds = CLOCKS[form]
    recording = read(table(KEPT, index=np.cumsum(KEPT), **columns))
    np.testing.assert_array_equal(recording.samples[:, 0], np.where(KEPT, X, np.nan))
    assert (recording.dt, recording.unit) == (pytest.approx(seconds), "s")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%b %Y", "%Y%m"])
@pytest.mark.parametrize(("period", "days"), [("MS", 30.44), ("ME", 30.44), ("6MS", 182.6)])
def test_calendar_months_are_even(read, form, period, days):
    recording = read(table(date=pd.date_range("1900", periods=N, freq=period).strftime(form)))
    np.testing.assert_array_equal(recording.samples[:, 0], X)
    assert recording.dt == pytest.approx(days * DAY, rel=1e-3)


def test_without_a_header_the_clock_with_the_hole_counts(read):
    text = table(KEPT, a=np.cumsum(KEPT), b=ROW / 100).split("\n", 1)[1]
    recording = read(text)
    assert (len(recording.samples), recording.dt) == (N, pytest.approx(0.01))
    assert recording.unit == "time unit"


@settings(max_examples=20)
@given(st.sampled_from([30, 128, 256, 360, 512]), st.sampled_from([0, 0.1]), st.integers(0, 99))
def test_rounding_and_jitter_make_no_holes_and_hide_none(tmp_path_factory, rate, jitter, seed):
    rng = np.random.default_rng(seed)
    times = (ROW + rng.uniform(-jitter, jitter, N)) / rate
    keep = (rng.random(N) > 0.05 * (rate < 300)) | (ROW == 0) | (ROW == N - 1)
    path = tmp_path_factory.getbasetemp() / "clock.csv"
    path.write_text(table(keep, seconds=times.round(6 if jitter else 3)))
    recording = fnnfast.read(path)
    np.testing.assert_array_equal(recording.samples[:, 0], np.where(keep, X, np.nan))
    assert recording.dt == pytest.approx(1 / rate, rel=2e-3)


@pytest.mark.parametrize("order", [ROW[::-1], ROW.repeat(2), np.tile(ROW, 2)])
def test_newest_first_and_repeated_rows_give_the_clean_result(read, order):
    np.testing.assert_array_equal(read(table(order, when=HOURS)).samples[:, 0], X)


@pytest.mark.parametrize(
    "column", [{"sample": ROW % 16}, {"n": ROW % 16}, {"trial": ROW // 100}, {"T": np.sqrt(ROW)}]
)
def test_other_steady_columns_are_neither_signal_nor_clock(read, column):
    text = pd.DataFrame({"site": "a", **column, "x": X}).to_csv(index=False)
    recording = read(text)
    np.testing.assert_array_equal(recording.samples[:, 0], X)
    assert recording.unit == "sample"


RANDOM = np.random.default_rng(0).random(N)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"n": ROW, "when": HOURS[ROW // 2]}, "same time in rows 2 and 3.*each sensor"),
        ({"when": HOURS[ROW // 2], "hour": ROW // 2}, "same time in rows 2 and 3"),
        ({"Zeit (s)": ROW // 2}, "same time in rows 2 and 3"),
        ({"time": ROW % 300}, "goes back at row 302"),
        ({"time": np.cumsum(-np.log(RANDOM))}, "uneven throughout"),
        ({"time": np.cumsum(0.5 + RANDOM)}, "uneven throughout"),
        ({"time": ROW // 2 + 0.01 * (ROW % 2)}, "uneven throughout"),
        ({"time": ROW + 1e12 * (ROW > 0)}, "at row 3, too far for a gap"),
    ],
)
def test_a_clock_that_cannot_be_used_is_refused(read, columns, message):
    with pytest.raises(ValueError, match=f"{message}.*--no-clock"):
        read(table(**columns))
    np.testing.assert_array_equal(read(table(**columns), no_clock=True).samples[:, 0], X)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"year": 2000 + ROW // 52, "week": ROW % 52}, "spread over the columns year, week"),
        ({"battery": np.exp(-ROW / 90)}, "if it is a time, column battery goes back"),
        ({"date": [f"term {i}" for i in ROW]}, "date holds times in a form that is not known"),
    ],
)
def test_rows_are_taken_as_they_stand_only_with_a_warning(read, columns, message):
    with pytest.warns(UserWarning, match=message):
        np.testing.assert_array_equal(read(table(**columns)).samples[:, 0], X)


def test_dates_that_read_both_ways_are_named(read):
    days = pd.date_range("2024-01-01", periods=12).delete(4).strftime("%d/%m/%Y")
    with pytest.warns(UserWarning, match="day or the month first"):
        assert read(pd.DataFrame({"d": days, "x": X[:11]}).to_csv(index=False)).dt == DAY


def test_the_rate_and_the_clock_can_be_given(read):
    assert read(table(), rate=250).dt == 0.004
    assert len(read(table(KEPT, frame=ROW), rate=250).samples) == N
    assert read(table(time=ROW // 2, tick=2.5 * ROW), clock="tick").dt == 2.5
    with pytest.warns(UserWarning, match="replaces the file's own 100 Hz"):
        assert read(table(seconds=ROW / 100), rate=50).dt == 0.02
