import numpy as np
import pandas as pd
import pytest

from fnnfast import datasets
from fnnfast.series import classify, estimate_delay, estimate_dimension
from fnnfast.series.recording import Recording


@pytest.fixture
def lorenz():
    return datasets.lorenz(1000).observed.copy()


@pytest.mark.parametrize("estimate", [estimate_delay, estimate_dimension, classify])
@pytest.mark.parametrize(("code", "count"), [(-999, 1), (-9999, 10)])
def test_every_estimate_names_the_code(estimate, code, count, lorenz):
    lorenz[50 : 50 * (count + 1) : 50] = code
    with pytest.raises(ValueError, match=f"x has {code} in {count} of its samples.*NaN"):
        estimate(lorenz)


@pytest.mark.parametrize("code", [-99, -99.99, -999.25, 9999, -32768, 1e20])
def test_other_codes_in_single_precision_among_gaps_and_columns(code, lorenz):
    frame = pd.DataFrame({"good": lorenz, "bad": lorenz}, dtype=np.float32)
    frame.loc[[3, 4], "bad"] = np.float32([code, np.nan])
    with pytest.raises(ValueError, match="column bad of the series has") as error:
        Recording(frame)
    assert f" {code:g} in 1 " in str(error.value)


def test_two_codes_do_not_hide_each_other(lorenz):
    lorenz[[3, 4]] = -999, -9999
    with pytest.raises(ValueError, match="-9999"):
        Recording(lorenz)


def test_real_extremes_are_data(lorenz):
    beats = np.arange(1000) % 50 == 0
    for x in (np.where(beats, 5000, lorenz), 999 * beats, np.clip(60 * lorenz, -999, 999)):
        assert estimate_delay(x).delay >= 1
