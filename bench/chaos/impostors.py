"""Series that are not chaos, but can pass for it. Each draw has settings of its own."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal

from bench.flows import Half
from bench.noise.signals import SETTLING, Random, Source, with_noise
from fnnfast._arrays import Floats


def smooth_noise(n: int, random: Random, cutoff: float = 0.1) -> Floats:
    return _through(signal.butter(4, cutoff), n, random)


def spiked(x: Floats, random: Random, count: int, size: float) -> Floats:
    x = x.copy()
    x[random.choice(len(x), count, replace=False)] = size * random.choice([-1, 1], count)
    return x


def shifted(x: Floats, random: Random, count: int, size: float) -> Floats:
    jumps = np.zeros(len(x))
    jumps[random.choice(len(x), count, replace=False)] = size * random.choice([-1, 1], count)
    return x + jumps.cumsum()


def pulses(n: int, random: Random, shape: Floats, interval: float, jitter: float) -> Floats:
    """Pulses of one shape and of random size, ``interval`` ± ``jitter`` samples apart."""
    places = random.normal(interval, jitter, n).clip(1).cumsum().round().astype(int)
    kicks = np.zeros(n + len(shape))
    places = places[places < len(kicks)]
    kicks[places] = random.lognormal(0, 0.3, len(places))
    return np.convolve(kicks, shape, "valid")[:n]


def ringing(period: float, decay: float) -> Floats:
    t = np.arange(round(8 * decay))
    return np.exp(-t / decay) * np.sin(2 * np.pi * t / period)


def strange_but_not_chaotic(n: int, random: Random) -> Floats:
    """The map of Grebogi, Ott, Pelikan and Yorke (1984)."""
    x = [1.0]
    for angle in random.random() + np.arange(n + SETTLING) * (5**0.5 - 1) / 2:
        x.append(3 * np.tanh(x[-1]) * np.cos(2 * np.pi * angle))
    return np.array(x[-n:])


def _through(coefficients: tuple[Floats, Floats], n: int, random: Random) -> Floats:
    x = signal.lfilter(*coefficients, random.standard_normal(n + SETTLING))[SETTLING:]
    return x / x.std()


def _red(n: int, random: Random, memory: float) -> Floats:
    return _through((np.ones(1), np.array([1, -np.exp(-1 / memory)])), n, random)


def _tuning_noise(n: int, random: Random) -> Floats:
    if random.random() < 0.7:
        return smooth_noise(n, random, random.uniform(0.05, 0.2))
    return _red(n, random, random.uniform(2, 20))


def _untouched_noise(n: int, random: Random) -> Floats:
    edge = random.uniform(0.04, 0.25)
    filters = (
        signal.bessel(3, edge),
        signal.cheby1(3, 1, edge),
        signal.butter(2, [edge / 3, edge], "bandpass"),
        (signal.windows.hann(round(4 / edge)), np.ones(1)),
        (np.array([1, 0.5]), np.array([1, edge - 1])),
    )
    return _through(filters[random.integers(len(filters))], n, random)


def _pulse_train(shapes: Callable[[float, Random], Floats], n: int, random: Random) -> Floats:
    interval = random.uniform(25, 60)
    train = pulses(
        n, random, shapes(interval, random), interval, interval * random.uniform(0.05, 0.3)
    )
    return with_noise(train, random.choice([0, 0.02, 0.05]), random)


def _rings(interval: float, random: Random) -> Floats:
    return ringing(interval * random.uniform(0.2, 0.6), interval * random.uniform(0.15, 0.6))


def _bumps(interval: float, random: Random) -> Floats:
    """A synapse's rise and fall, a footfall's two humps, or a spike with an undershoot."""
    t = np.arange(round(2 * interval)) / (interval * random.uniform(0.06, 0.15))
    humps = np.exp(-((t - 2) ** 2)) + 0.8 * np.exp(-((t - 4) ** 2))
    return (t * np.exp(-t), humps, t * (2 - t) * np.exp(-t))[random.integers(3)]


def _uneven(wave: Callable[[Floats, Random], Floats], n: int, random: Random) -> Floats:
    """A cycle whose pace wanders, with a memory of a twentieth of a cycle to five."""
    period = random.uniform(20, 60)
    memory = period * 0.05 * 100 ** random.random()
    pace = np.exp(random.uniform(0.03, 0.2) * _red(n, random, memory))
    phase = 2 * np.pi * pace.cumsum() / period
    return with_noise(wave(phase, random), random.uniform(0.01, 0.1), random)


def _peaked(phase: Floats, random: Random) -> Floats:
    return np.exp(random.uniform(0.1, 3) * np.sin(phase))


def _harmonic(phase: Floats, random: Random) -> Floats:
    waves = (
        random.random() ** (k - 1) * np.sin(k * phase + 7 * random.random()) / k for k in (1, 2, 3)
    )
    return sum(waves) * (1 + 0.05 * _red(len(phase), random, 100))


def _families(noise: Source, pulse: Callable, wave: Callable) -> dict[str, Source]:
    return {
        "noise with spikes": lambda n, r: spiked(
            noise(n, r), r, int(r.integers(1, 9)), r.uniform(4, 12)
        ),
        "clipped noise": lambda n, r: noise(n, r).clip(-(top := r.uniform(1, 2)), top),
        "rectified noise": lambda n, r: np.maximum(x := noise(n, r), -x * r.integers(2)),
        "noise with level shifts": lambda n, r: shifted(
            noise(n, r), r, int(r.integers(1, 5)), r.uniform(2, 5)
        ),
        "random pulses": partial(_pulse_train, pulse),
        "cycles of uneven pace": partial(_uneven, wave),
    }


IMPOSTORS: dict[Half, dict[str, Source]] = {
    "tuning": _families(_tuning_noise, _rings, _peaked),
    "untouched": _families(_untouched_noise, _bumps, _harmonic),
}
