import numpy as np
import pandas as pd
import pytest
import torch

from fnnfast.series.checks import as_series, as_trajectories


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
def test_first_gap_is_located(value, name):
    x = np.zeros((50, 3))
    x[17, 2] = x[30, 0] = value
    with pytest.raises(ValueError, match=f"{name} at row 17, column 2"):
        as_series(x)


@pytest.mark.parametrize(
    "x",
    [
        [0, 1, None, 3],
        np.ma.masked_equal([0, 1, -99, 3], -99),
        pd.Series([0, 1, None, 3], dtype="Int64"),
    ],
)
def test_missing_values_count_as_gaps(x):
    with pytest.raises(ValueError, match="NaN at row 2"):
        as_series(x)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.zeros((3, 125000)), ValueError, "time runs down the rows"),
        (np.zeros((4, 5, 6)), ValueError, "as a list"),
        ([], ValueError, "empty"),
        (3.0, ValueError, "shape"),
        (["a", "b"], TypeError, "real numbers"),
        (np.ones(5) * 1j, TypeError, "complex"),
        (torch.ones(5) * 1j, TypeError, "complex"),
        (np.arange(5).astype("datetime64[D]"), TypeError, "datetime"),
    ],
)
def test_what_is_no_series_is_refused(x, error, message):
    with pytest.raises(error, match=message):
        as_series(x)


@pytest.mark.parametrize(
    ("x", "shapes"),
    [
        ([1, 2, 3], [(3, 1)]),
        (np.ones((20, 2)).tolist(), [(20, 2)]),
        (np.ones((2, 20)).tolist(), [(20, 1)] * 2),
        ([[1, 2], [1, 2, 3], [1, 2]], [(2, 1), (3, 1), (2, 1)]),
        ([np.ones(3)] * 5, [(3, 1)] * 5),
        (np.ones((5, 3, 2)).tolist(), [(3, 2)] * 5),
    ],
)
def test_lists_of_rows_and_of_trajectories_are_told_apart(x, shapes):
    assert [series.shape for series in as_trajectories(x)] == shapes


def test_trajectories_need_equal_channels():
    with pytest.raises(ValueError, match=r"x\[1\] has 2 channels"):
        as_trajectories([np.ones(9), np.ones((9, 2))])
