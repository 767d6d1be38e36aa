"""The compiled map and filter, against torch's derivatives and a plain Kalman filter."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from torch.nn.functional import silu

from fnnfast.flows.drafts import Drafts
from fnnfast.flows.model import HIDDEN, Model, Track
from fnnfast.flows.smoothing import smoothed
from fnnfast.flows.spectrum import exponents, kaplan_yorke
from fnnfast.neighbors.choices import INSTRUCTION_SETS, using


def shapes(units, values):
    return (units + 1, HIDDEN), (HIDDEN + 1, HIDDEN), (units + values, HIDDEN + units + 1)


def model_of(weights, units, values):
    box = np.repeat([[-50.0], [50]], units, axis=1)
    return Model(None, None, None, weights, box, np.full(values, 0.01), 0.01)


def random_model(units, values, seed=0):
    size = sum(a * b for a, b in shapes(units, values))
    return model_of(0.15 * np.random.default_rng(seed).normal(size=size), units, values)


def linear_model(matrix, reading):
    first, second, last = map(np.zeros, shapes(len(matrix), len(reading)))
    last[:, HIDDEN:-1] = np.vstack([matrix - np.eye(len(matrix)), reading])
    return model_of(np.concatenate([first, second, last], axis=None), len(matrix), len(reading))


def step(weights, state, values):
    layout = shapes(len(state), values)
    parts = weights.split([a * b for a, b in layout])
    first, second, last = (part.view(shape) for part, shape in zip(parts, layout, strict=True))
    hidden = silu(silu(state @ first[:-1] + first[-1]) @ second[:-1] + second[-1])
    outputs = last[:, :-1] @ torch.cat([hidden, state]) + last[:, -1]
    return state + outputs[: len(state)], outputs[len(state) :]


def track_from(start, values):
    """Return a track, and anchors that only start it."""
    anchors = np.full((len(values), len(start)), np.nan)
    anchors[0] = start
    return Track(None, values, np.arange(len(values)) == 0), anchors


@given(st.integers(1, 16), st.integers(1, 16), st.integers(0, 99))
def test_a_run_and_its_jacobians_match_torch(units, values, seed):
    model, state = random_model(units, values, seed), torch.linspace(-1, 1, units).double()
    run, weights = model.run(state.numpy()[None], 2, jacobians=True), torch.tensor(model.weights)
    assert_allclose(run.states[0, 1], step(weights, state, values)[0], atol=1e-12)
    assert_allclose(run.values[0, 0], step(weights, state, values)[1], atol=1e-12)
    jacobian = torch.autograd.functional.jacobian(lambda z: step(weights, z, values)[0], state)
    assert_allclose(run.jacobians[0, 0], jacobian, atol=1e-12)


def test_the_filter_and_the_smoother_match_gaussian_conditioning():
    rng, steps = np.random.default_rng(0), 12
    matrix, reading = np.array([[0.9, 0.3], [-0.3, 0.9]]), np.array([[1, 0.5], [0, 1.0]])
    model, observed = linear_model(matrix, reading), 0.05 * rng.normal(size=(steps, 2))
    observed[4], observed[7, 0] = np.nan, np.nan
    powers = [np.linalg.matrix_power(matrix, n) for n in range(steps)]
    mixing = np.block([[powers[t - s] * (s <= t) for s in range(steps)] for t in range(steps)])
    mixing = np.kron(np.eye(steps), reading) @ mixing
    signal = mixing * np.repeat([0.01] + [1e-4] * (steps - 1), 2) @ mixing.T

    def expected(known):
        noisy = signal[np.ix_(known, known)] + 0.01 * np.eye(known.sum())
        return signal[:, known] @ np.linalg.solve(noisy, observed.ravel()[known])

    known, (track, anchors) = ~np.isnan(observed.ravel()), track_from([0, 0], observed)
    states = model.follow(track, anchors=anchors).states
    assert_allclose(reading @ states[-1], expected(known & (np.arange(2 * steps) < 22))[-2:])
    assert_allclose(smoothed(model, track, anchors).ravel(), expected(known))


def test_the_filters_slopes_are_those_of_its_forecasts():
    model, start = random_model(3, 2), np.array([0.1, -0.2, 0.3])
    # On the model's own run there are no errors, so the gains' own slopes count for nothing.
    track, anchors = track_from(start, model.run(start[None], 8).values[0])
    direction = np.random.default_rng(1).normal(size=len(model.weights))
    up, down = (
        replace(model, weights=model.weights + h * direction).follow(track, anchors=anchors).errors
        for h in (1e-6, -1e-6)
    )
    slopes = model.follow(track, slopes=True, anchors=anchors).slopes
    assert_allclose(slopes @ direction, (down - up) / 2e-6, atol=1e-4)


def test_every_instruction_set_gives_the_same_bits():
    model, found = random_model(4, 3), []
    track, anchors = track_from(np.zeros(4), np.random.default_rng(0).normal(size=(50, 3)))
    for name in INSTRUCTION_SETS:
        with using(instruction_set=name):
            found.append(model.follow(track, slopes=True, anchors=anchors).slopes)
    assert np.isfinite(found[0]).all()
    assert_array_equal(found, [found[0]] * len(found))


def test_a_draft_runs_the_same_once_compiled():
    torch.manual_seed(0)
    drafts, inputs = Drafts([2, 4], 5, 3, ahead=2), torch.randn(3, 40, 5)
    for i, model in enumerate(drafts.models(inputs[0].double().numpy())):
        model = replace(model, box=1e3 * np.sign(model.box - model.box.mean(axis=0)))
        run = model.run(model.encode(inputs[0].double().numpy()), 2)
        errors = drafts(inputs, torch.tensor(run.values).transpose(0, 1).float())[0]
        assert errors[i].item() == pytest.approx(1e-3**0.5, rel=1e-4)  # the floor of its loss


def test_a_run_away_stays_in_its_box():
    model = linear_model(np.array([[1e200]]), np.ones((1, 1)))
    run = model.run(np.ones((1, 1)), 5)
    assert np.isfinite(run.values).all()
    assert model.is_confined(run.states).tolist() == [[False, True, True, True, True]]


def test_arrays_of_the_wrong_size_are_refused():
    model = random_model(3, 2)
    with pytest.raises(ValueError, match="do not fit"):
        replace(model, weights=model.weights[1:]).run(np.zeros((1, 3)), 1)


def test_the_exponents_of_a_fixed_matrix_are_its_eigenvalues():
    matrix = np.random.default_rng(3).normal(size=(4, 4))
    expected = np.sort(np.log(np.abs(np.linalg.eigvals(matrix))))[::-1]
    assert_allclose(exponents(np.tile(matrix, (1, 1000, 1, 1))), expected, atol=0.01)


@pytest.mark.parametrize(
    ("spectrum", "dimension"),
    [([0.9, 0, -14.4], 2.0625), ([0, -1], 1), ([-1, -2], 0), ([0.7], 1), ([1, 0, -0.5, -2], 3.25)],
)
def test_kaplan_yorke(spectrum, dimension):
    assert kaplan_yorke(np.array(spectrum)) == dimension
