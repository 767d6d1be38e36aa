"""Count a pendulum's state variables from a video of it, with a convolutional encoder at batch 32.

python examples/pendulum_video.py
"""

import argparse
import math

import numpy as np
import torch
from torch import Tensor, nn

import fnnfast

PIXELS = 32
FRAME_TIME = 0.15
CLIPS, FRAMES = 400, 26


def swing(starts: np.ndarray) -> np.ndarray:
    """Release the arms from these angles, and return their angles in each frame."""
    if len(starts) == 2:
        run = fnnfast.datasets.double_pendulum(FRAMES, dt=FRAME_TIME, start=(*starts, 0, 0))
    else:
        run = fnnfast.datasets.integrate(
            lambda angle, spin: (spin, -9.81 * math.sin(angle)),
            near=(0, 0),
            n=FRAMES,
            dt=FRAME_TIME,
            start=(*starts, 0),
        )
    return run.states[:, : len(starts)]


def film(arms: int, seed: int = 0) -> Tensor:
    """Return pairs of successive frames, with a variance of 1. One frame would not show speed."""
    starts = np.random.default_rng(seed).uniform(-1.2, 1.2, (CLIPS, arms))
    angles = torch.tensor(np.array([swing(each) for each in starts]), dtype=torch.float32)
    axis, pixels = torch.linspace(-1.1, 1.1, PIXELS), torch.zeros(CLIPS, FRAMES, PIXELS, PIXELS)
    joints = (f(angles).cumsum(-1).movedim(-1, 0)[..., None, None] for f in (torch.sin, torch.cos))
    for x, y in zip(*joints, strict=True):
        squared = (axis - x / arms).square() + (axis[:, None] - y / arms).square()
        pixels += (-squared / 0.05).exp()  # A soft ball at the end of each arm.
    pairs = torch.stack([pixels[:, :-1], pixels[:, 1:]], 2).flatten(0, 1)
    return (pairs - pairs.mean(0)) / pairs.var(0).mean().sqrt()


def networks(units: int) -> tuple[nn.Module, nn.Module]:
    encoder = nn.Sequential(
        *(nn.Conv2d(2, 8, 4, stride=4), nn.ELU(), nn.Conv2d(8, 16, 4, 2, padding=1), nn.ELU()),
        *(nn.Flatten(), nn.Linear(16 * 4 * 4, 64), nn.ELU(), nn.Linear(64, units)),
    )
    decoder = nn.Sequential(
        *(nn.Linear(units, 128), nn.ELU(), nn.Linear(128, 64), nn.ELU()),
        *(nn.Linear(64, 2 * PIXELS**2), nn.Unflatten(1, (2, PIXELS, PIXELS))),
    )
    return encoder, decoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, choices=(1, 2), default=2)
    parser.add_argument("--steps", type=int, default=4000)
    args = parser.parse_args()

    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    video, (encoder, decoder) = film(args.arms).to(device), networks(24)
    neck = fnnfast.FNNBottleneck(24)
    model = nn.ModuleList([encoder, neck, decoder]).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002)

    for _ in range(args.steps):
        frames = video[torch.randint(len(video), (32,))]
        z, penalty = neck(encoder(frames))
        loss = nn.functional.mse_loss(decoder(z), frames) + penalty
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    print(f"active units: {neck.n_active}; the pendulum has {2 * args.arms} state variables")


if __name__ == "__main__":
    main()
