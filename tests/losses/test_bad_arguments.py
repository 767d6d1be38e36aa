import numpy as np
import pytest
import torch

from fnnfast import FNNLoss, false_fractions, fnn_loss, prefix_distances, prefix_neighbors
from fnnfast.neighbors import MAX_K, MAX_ROWS, MAX_UNITS, ops

Z = torch.arange(30.0).reshape(10, 3)


@pytest.mark.parametrize(
    "function", [fnn_loss, false_fractions, prefix_neighbors, prefix_distances]
)
@pytest.mark.parametrize(
    ("z", "error", "message"),
    [
        (np.ones((4, 3)), TypeError, "z must be a torch.Tensor, not ndarray"),
        (Z.long(), TypeError, "z must be a dense floating-point"),
        (Z.cfloat(), TypeError, "z must be a dense floating-point"),
        (Z[0], ValueError, r"z must have shape .* not \(3,\)"),
        (Z[:1].expand(MAX_ROWS + 1, 3), ValueError, f"the largest batch is {MAX_ROWS}"),
        (Z[:, :1].expand(10, MAX_UNITS + 1), ValueError, f"the most is {MAX_UNITS}"),
    ],
    ids=["array", "integers", "complex", "vector", "rows", "units"],
)
def test_a_bad_batch(function, z, error, message):
    with pytest.raises(error, match=message):
        function(z)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        *(("k", k, ValueError) for k in (0, -1, 1.0, 2.5, float("nan"))),
        *(("k", k, TypeError) for k in ("3", True, None)),
        ("criterion", "kenel", ValueError),
        ("rtol", -1, ValueError),
        ("atol", "2", TypeError),
        ("theiler", -1, ValueError),
        ("queries", 0, ValueError),
        ("queries", 0.5, TypeError),
        ("group", "world", TypeError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"^{name} must"):
        fnn_loss(Z, **{name: value})
    with pytest.raises(error, match=f"^{name} must"):
        FNNLoss(1.0, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"), [("strength", -1), ("strength", np.inf), ("cutoff", 0), ("momentum", 1.5)]
)
def test_a_bad_module_option_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        FNNLoss(**{"strength": 1.0, name: value})


def test_bad_times():
    with pytest.raises(ValueError, match="theiler=3 needs times"):
        fnn_loss(Z, theiler=3)
    with pytest.raises(ValueError, match="times has 9 values, but z has 10 rows"):
        fnn_loss(Z, times=torch.arange(9))
    with pytest.raises(TypeError, match="times must be a"):
        fnn_loss(Z, times=list(range(10)))


def test_numpy_scalars_are_numbers():
    assert fnn_loss(Z, np.int64(2), rtol=np.float32(3), queries=np.int32(5)) == fnn_loss(
        Z, 2, rtol=3, queries=5
    )


def test_what_is_too_large_is_refused():
    z = Z[:1].expand(2_000_000, 3)
    with pytest.raises(ValueError, match=r"z is too large.*GiB"):
        prefix_distances(z)
    with pytest.raises(ValueError, match=r"z is too large.*lower k"):
        prefix_neighbors(z, 0.1)
    with pytest.raises(ValueError, match=f"the most is {MAX_K}"):
        fnn_loss(z, 0.5)


def test_the_raw_operator_stays_in_bounds():
    with pytest.raises(ValueError, match="out of range"):
        ops.false_counts(Z, None, 1, 0.0, 0, 11, 0, 10.0, 2.0)
    with pytest.raises(ValueError, match="times"):
        ops.neighbors(Z, torch.arange(3), 1, 0.0, 10)
