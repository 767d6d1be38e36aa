import numpy as np
import pandas as pd
import pytest

from fnnfast import DelayEmbedding, Recording, datasets
from fnnfast.embeddings.states import states_of


def given_states(x, embedding):
    return states_of(Recording.of(x), embedding, None, None, 0)


def test_rows_end_with_the_series_and_gaps_are_left_out():
    x = np.arange(10.0)
    rows = np.column_stack([x[:-3], x[3:]])
    rows[2] = np.nan
    for given in (rows, pd.DataFrame(rows), rows.tolist()):
        states = given_states(x, given)
        assert states.ends.tolist() == [3, 4, 6, 7, 8, 9]
        assert np.array_equal(states.rows()[:, 1], x[states.ends])


def test_each_trial_has_its_own_rows_and_clock():
    x = [np.arange(6.0), np.arange(2.0), 10 + np.arange(5.0)]
    states = given_states(x, [trial[3:, None] for trial in x])
    assert np.array_equal(states.rows()[:, 0], np.concatenate(x)[states.ends])
    assert states.find(1).tolist() == [1, 2, -1, 4, -1]


def test_an_estimator_gives_the_rows_of_its_transform():
    x = datasets.lorenz(300).observed
    model = DelayEmbedding(3, delay=4).fit(x)
    states = given_states(x, model)
    assert np.array_equal(states.rows(), model.transform(x))
    assert states.ends[0] == 8


@pytest.mark.parametrize(
    ("x", "embedding", "message"),
    [
        (np.ones(5), np.ones((6, 2)), "6 rows for 5 samples"),
        ([np.ones(5), np.ones(5)], np.ones((10, 2)), "each of the 2 trials"),
        ([np.ones(5), np.ones(5)], [np.ones((4, 2)), np.ones((4, 3))], "one width"),
        (np.ones(5), np.full((4, 2), np.inf), "embedding has inf"),
    ],
)
def test_rows_that_cannot_belong_to_the_series_are_refused(x, embedding, message):
    with pytest.raises(ValueError, match=message):
        given_states(x, embedding)


def test_delays_keep_the_units_of_the_series():
    assert states_of(Recording(np.arange(6.0)), None, 2, 4, 0).rows().tolist() == [[4, 0], [5, 1]]
