import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fnnfast.training import Sampler, WindowSource

CPU = torch.device("cpu")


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
    source = WindowSource(trajectories, taps, lag, horizon, CPU)
    for gathered, shift in zip(source.gather(source.starts), (0, horizon), strict=True):
        expected = [
            series[i + lag * (shift + np.arange(taps))].ravel()
            for series, n in zip(trajectories, rows, strict=True)
            for i in range(n)
        ]
        np.testing.assert_array_equal(gathered, expected)


def test_held_out_windows_share_no_sample_with_training():
    source = WindowSource([np.arange(200.0)[:, None]], 5, 2, 3, CPU)
    held_out = torch.cat(source.gather(source.hold_out(0.25)))
    assert held_out.max() == 199
    assert torch.cat(source.gather(source.starts)).max() == held_out.min() - 1


def test_noise_has_its_size_and_spares_the_targets():
    source = WindowSource([np.arange(100.0)[:, None]], 4, 1, 0, CPU)
    sampler = Sampler(source, 50, 3, 0.5, 0.2, torch.Generator().manual_seed(0))
    inputs, targets, latent_noise, times = sampler.draw(100)
    assert torch.equal(targets, (times[..., None] + torch.arange(4)).float())
    assert times.unique().tolist() == list(range(97))
    assert (inputs - targets).std().item() == pytest.approx(0.5, rel=0.03)
    assert latent_noise.std().item() == pytest.approx(0.2, rel=0.03)
