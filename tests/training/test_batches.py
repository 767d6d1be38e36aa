import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows
from fnnfast.training import Examples, Later, Sampler, WindowSource

CPU = torch.device("cpu")


def pairs(x, taps, lag, shift):
    windows = Windows(Recording.of(x), Taps.even(taps, lag))
    return Examples(windows, Later(windows, shift)).whole(1)


def gather_all(examples):
    return WindowSource(examples, CPU).gather(torch.arange(len(examples.inputs)))[:2]


@given(
    taps=st.integers(1, 4),
    lag=st.integers(1, 4),
    horizon=st.integers(0, 3),
    channels=st.integers(1, 3),
    rows=st.lists(st.integers(1, 6), min_size=1, max_size=3),
)
def test_source_gives_every_window_inside_a_trajectory(taps, lag, horizon, channels, rows):
    rng = np.random.default_rng(0)
    reach = (taps + horizon - 1) * lag
    trajectories = [rng.integers(999, size=(reach + n, channels)).astype(float) for n in rows]
    both = gather_all(pairs(trajectories, taps, lag, horizon * lag))
    for gathered, shift in zip(both, (0, horizon), strict=True):
        expected = [
            series[i + lag * (shift + np.arange(taps))].ravel()
            for series, n in zip(trajectories, rows, strict=True)
            for i in range(n)
        ]
        np.testing.assert_array_equal(gathered, expected)


def test_held_out_windows_share_no_sample_with_training():
    parts = pairs(np.arange(200.0), 5, 2, 6).hold_out(0.25)
    kept, held_out = (torch.cat(gather_all(part)) for part in parts)
    assert held_out.max() == 199
    assert kept.max() == held_out.min() - 1


def test_noise_has_its_size_and_spares_the_targets():
    source = WindowSource(pairs(np.arange(100.0), 4, 1, 0), CPU)
    sampler = Sampler(source, 50, 3, 0.5, 0.2, torch.Generator().manual_seed(0))
    inputs, targets, latent_noise, times = sampler.draw(100)
    assert torch.equal(targets, (times[..., None] + torch.arange(-3, 1)).float())
    assert times.unique().tolist() == list(range(3, 100))
    assert (inputs - targets).std().item() == pytest.approx(0.5, rel=0.03)
    assert latent_noise.std().item() == pytest.approx(0.2, rel=0.03)


def test_targets_and_shapes_come_from_their_own_places_and_avoid_gaps():
    clock = np.where(np.arange(60) == 30, np.nan, np.arange(60.0))
    inputs = Windows(Recording.of(clock), Taps.even(2))
    targets = Windows(Recording.of(-clock), Taps.even(2, 3))
    shapes = Windows(Recording.of(10 * clock), Taps.even(1))
    source = WindowSource(Examples(inputs, Later(targets, 9), Later(shapes, 2)).whole(1), CPU)
    _, ahead, times = source.gather(torch.arange(len(source)))
    assert times.tolist() == [t for t in range(1, 51) if 30 not in t + np.array([-1, 0, 2, 6, 9])]
    assert torch.equal(ahead, -torch.stack([times + 6, times + 9], 1).float())
    assert torch.equal(source.shapes(torch.arange(len(source)))[:, 0], 10.0 * (times + 2))

    *_, times, distances = Sampler(source, 20, 3, 0, 0, torch.Generator().manual_seed(0)).draw(4)
    gaps = (times - times.roll(1, 1)).abs().float()
    torch.testing.assert_close(distances, gaps / gaps.norm(dim=1, keepdim=True))
