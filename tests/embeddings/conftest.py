import numpy as np
import pytest

import fnnfast

NETWORKS = ["FNN", "MLP", "LSTM", "Causal", "Linear"]
CLASSICAL = {"ETD": {}, "TICA": {}, "ICA": {}, "Delay": {"delay": 4}}


def quick_estimator(name):
    options = CLASSICAL.get(name, {"n_steps": 6, "batch_size": 32, "device": "cpu"})
    return getattr(fnnfast, f"{name}Embedding")(3, **options)


@pytest.fixture(params=[*NETWORKS, *CLASSICAL])
def estimator(request):
    return quick_estimator(request.param)


@pytest.fixture(params=NETWORKS)
def network_estimator(request):
    return quick_estimator(request.param)


@pytest.fixture
def mlp():
    return quick_estimator("MLP")


@pytest.fixture(scope="session")
def x():
    """Lorenz's first coordinate with a little noise, which gives the windows full rank."""
    series = fnnfast.datasets.lorenz(600).observed
    series = series + 0.1 * np.random.default_rng(0).normal(size=len(series))
    series.flags.writeable = False
    return series
