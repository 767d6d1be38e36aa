from functools import partial

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from fnnfast import datasets

TOOLS = {"detrend", "fetch_recording", "integrate", "markers_to_angles", "smooth", "splits"}
GENERATORS = [name for name in datasets.__all__ if name.islower() and name not in TOOLS]


@pytest.mark.parametrize("name", GENERATORS)
def test_a_seed_fixes_the_run(name):
    system = getattr(datasets, name)
    first, again, other = (system(50, seed=seed) for seed in (1, 1, 2))
    assert first.states.shape[0] == 50
    assert first.observed.shape == first.times.shape == (50,)
    np.testing.assert_array_equal(first.states, again.states)
    assert not np.allclose(first.observed, other.observed)


@pytest.mark.parametrize(
    ("name", "system", "tolerance"),
    [
        ("lorenz", partial(datasets.lorenz, dt=0.004), 1e-3),
        ("rossler", datasets.rossler, 2e-3),
        ("ecosystem", datasets.ecosystem, 2e-3),
    ],
)
def test_stepping_from_the_authors_rows_gives_his_next_rows(data_dir, name, system, tolerance):
    rows = np.loadtxt(data_dir / f"{name}.csv.gz", delimiter=",").T
    for first in range(0, len(rows) - 6, len(rows) // 20):
        error = system(6, start=rows[first]).states - rows[first : first + 6]
        assert np.abs(error / rows.std(axis=0)).max() < tolerance


def test_torus_matches_the_authors_file(data_dir):
    rows = np.loadtxt(data_dir / "torus.csv.gz", delimiter=",").T
    # His grid includes both ends of 2000 time units, so its step is a little over 0.02.
    ours = datasets.torus(len(rows), dt=8 * 2000 / 99_999, start_time=0)
    np.testing.assert_allclose(ours.states, rows, atol=2e-3)


def test_torus_solves_the_papers_equations():
    def slope(t, _, r=1, a=0.5, n=15.3):
        reach, swing = r + a * np.cos(n * t), -a * n * np.sin(n * t)
        cos, sin = np.cos(t), np.sin(t)
        return swing * cos - reach * sin, swing * sin + reach * cos, a * n * np.cos(n * t)

    run = datasets.torus(40, winding=15.3, start_time=0)
    solved = solve_ivp(slope, (0, 7), (1, 0, 0), t_eval=run.times, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(run.states, solved.y.T, atol=1e-6)


@pytest.mark.parametrize(
    ("system", "start", "slope"),
    [
        (datasets.lorenz, (1, 2, 3), (10, 23, -6.001)),
        (datasets.rossler, (1, 2, 3), (-5, 1.4, -13.9)),
        (datasets.van_der_pol, (2, 3), (3, -20)),
        (datasets.brusselator, (2, 3), (5, -6)),
        (datasets.hyperchaotic_lorenz, (1, 2, 3, 4), (14, 23, -6, -10)),
        (datasets.hyperchaotic_rossler, (1, 2, 3, 4), (-5, 5.5, 6, -1.3)),
        (datasets.lorenz96, (1, 2, 3, 4, 5), (-3, 4, 11, 13, -5)),
    ],
)
def test_slopes_worked_out_on_paper(system, start, slope):
    states = system(2, dt=1e-5, start=start).states
    np.testing.assert_allclose((states[1] - states[0]) / 1e-5, slope, atol=0.02)


def test_maps_take_known_steps():
    np.testing.assert_allclose(
        datasets.henon(3, start=(0, 0)).states, [[0, 0], [1, 0], [-0.4, 0.3]]
    )
    np.testing.assert_allclose(datasets.logistic(3, start=0.5, r=4).observed, [0.5, 1, 0])
    z = datasets.ikeda(20).states @ (1, 1j)
    np.testing.assert_allclose(z[1:], (1 + 0.9 * z * np.exp(0.4j - 6j / (1 + abs(z) ** 2)))[:-1])


@pytest.mark.parametrize(
    ("run", "slope"),
    [
        (partial(datasets.mackey_glass, dt=0.2), lambda x, u: 0.2 * u / (1 + u**10) - 0.1 * x),
        (
            partial(datasets.mackey_glass, dt=0.2, delay=30),
            lambda x, u: 0.2 * u / (1 + u**10) - 0.1 * x,
        ),
        (partial(datasets.ikeda_delay, dt=0.015), lambda x, u: 5 * np.sin(u) - x),
    ],
)
def test_delay_equations_hold_along_the_run(run, slope):
    trajectory = run(2000)
    expected = slope(trajectory.observed, trajectory.states[:, -1])
    error = np.gradient(trajectory.observed, trajectory.dt) - expected
    assert np.abs(error[1:-1]).max() < 0.02 * expected.std()


def test_three_torus_is_a_sum_of_three_known_tones():
    run = datasets.three_torus(300)
    waves = np.exp(1j * np.outer(run.times, [1, (1 + 5**0.5) / 2, 1 + 2**0.5])).view(float)
    weights = np.linalg.lstsq(waves, run.observed)[0]
    np.testing.assert_allclose(np.abs(weights.view(complex)), [1, 0.8, 0.6])


def test_noise_has_the_stated_strength():
    run = datasets.stochastic_lorenz(4000, noise=2, dt=1e-4, substeps=2, start=(1, 2, 20))
    x, y, z = run.states[:-1].T
    drift = np.c_[10 * (y - x), x * (28 - z) - y, x * y - 2.667 * z]
    kicks = np.diff(run.states, axis=0) - 1e-4 * drift
    np.testing.assert_allclose(kicks.std(axis=0), 2 * 1e-4**0.5, rtol=0.05)


def test_no_noise_follows_the_deterministic_flow():
    noiseless = datasets.stochastic_lorenz(5, noise=0, start=(1, 2, 20))
    np.testing.assert_allclose(
        noiseless.states, datasets.lorenz(5, start=(1, 2, 20)).states, atol=0.02
    )


@pytest.mark.parametrize("system", [datasets.lorenz, datasets.henon])
def test_a_transient_is_skipped(system):
    whole = system(8, transient=0)
    np.testing.assert_allclose(
        system(5, transient=3 * whole.dt).states, whole.states[3:], atol=1e-4
    )


def test_splits_share_no_run_within_or_between_seeds():
    runs = [
        run for seed in (0, 1) for run in datasets.splits(datasets.rossler, 30, seed=seed, dt=0.3)
    ]
    assert len({run.observed[0] for run in runs}) == 6
    assert {run.dt for run in runs} == {0.3}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: datasets.lorenz(0), ValueError, "n must be at least 1"),
        (lambda: datasets.henon(2.5), TypeError, "n must be an integer"),
        (lambda: datasets.torus(10**12), ValueError, "at most"),
        (lambda: datasets.lorenz(dt=0), ValueError, "dt must be"),
        (lambda: datasets.lorenz(start=(1, 2)), ValueError, "start must be 3 finite"),
        (lambda: datasets.lorenz(transient=-1), ValueError, "transient"),
        (lambda: datasets.lorenz(sed=1), TypeError, "sed"),
        (lambda: datasets.stochastic_lorenz(noise=-1), ValueError, "noise"),
        (lambda: datasets.mackey_glass(delay=0), ValueError, "delay"),
        (lambda: datasets.lorenz96(sites=2), ValueError, "sites"),
        (lambda: datasets.ecosystem(supply=(1, 2)), ValueError, "supply"),
        (lambda: datasets.henon(a=3), ValueError, "diverged"),
        (lambda: datasets.integrate(lambda x: (x * x,), [1.0], 10, 1.0), ValueError, "diverged"),
        (lambda: datasets.splits(datasets.lorenz, start=(1, 1, 1)), ValueError, "different starts"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_kuramoto_sivashinsky_agrees_with_a_stiff_solver():
    field = datasets.kuramoto_sivashinsky(6, length=30, sites=96).states
    k = 2 * np.pi * np.arange(49) / 30

    def slope(_, u):
        return np.fft.irfft((k**2 - k**4) * np.fft.rfft(u) - 0.5j * k * np.fft.rfft(u * u))

    solved = solve_ivp(slope, (0, 5), field[0], "BDF", np.arange(6), rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(field, solved.y.T, atol=2e-3)
    assert np.abs(field[-1] - field[0]).max() > 0.3


def test_the_sites_of_a_field_only_sample_it():
    coarse, fine = (datasets.kuramoto_sivashinsky(5, sites=sites).states for sites in (4, 256))
    np.testing.assert_allclose(coarse, fine[:, ::64], atol=1e-12)
    with pytest.raises(ValueError, match="dies out"):
        datasets.kuramoto_sivashinsky(length=5)
