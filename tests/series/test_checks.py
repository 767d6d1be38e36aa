import numpy as np
import pytest
import torch

from fnnfast.series.recording import Recording


@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_first_infinity_is_located(value):
    x = np.zeros((50, 3))
    x[17, 2] = x[30, 0] = value
    with pytest.raises(ValueError, match="inf at row 17, column 2"):
        Recording.of(x)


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
        Recording.of(x)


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
    assert [series.shape for series in Recording.of(x).trials] == shapes
