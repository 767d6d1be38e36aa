import numpy as np
import pytest

from fnnfast import datasets


def joints(states, lengths):
    arms = lengths * (np.sin(states[:, :2]) - 1j * np.cos(states[:, :2]))
    return np.cumsum(np.c_[np.zeros(len(arms)), arms], axis=1), arms


def test_energy_is_conserved():
    lengths, masses = (1.2, 0.7), (1.0, 2.5)
    run = datasets.double_pendulum(500, lengths=lengths, masses=masses)
    places, arms = joints(run.states, lengths)
    speeds = np.abs(np.cumsum(1j * arms * run.states[:, 2:], axis=1))
    kinetic, potential = speeds**2 / 2 @ masses, 9.81 * places[:, 1:].imag @ masses
    assert np.ptp(kinetic + potential) < 1e-4 * np.ptp(kinetic)
    np.testing.assert_array_equal(run.observed, run.states[:, 2])


@pytest.mark.parametrize("flat", [False, True])
def test_markers_give_back_the_state_through_full_turns(flat):
    run = datasets.double_pendulum(2000, dt=0.002, start=(3, 3, 2, 6))
    assert np.abs(np.diff(run.states[:, 1])).max() > 6
    markers = (joints(run.states, (90, 70))[0] + (300 + 40j)).view(float)
    found = datasets.markers_to_angles(markers if flat else markers.reshape(-1, 3, 2), run.dt)
    np.testing.assert_allclose(found.states[:, :2], run.states[:, :2], atol=1e-9)
    np.testing.assert_allclose(found.states[1:-1, 2:], run.states[1:-1, 2:], atol=0.05)


def test_hanging_in_image_coordinates_is_angle_zero():
    found = datasets.markers_to_angles([[0, 0, 0, 5, 0, 9]] * 3, 0.1, down=(0, 1))
    np.testing.assert_array_equal(found.states, np.zeros((3, 4)))


def test_bad_markers_are_named():
    with pytest.raises(ValueError, match="shape"):
        datasets.markers_to_angles(np.ones((9, 5)), 0.1)
    with pytest.raises(ValueError, match="frame 1"):
        datasets.markers_to_angles([[0, 0, 1, 1], [0, 0, np.nan, 1]], 0.1)
