import importlib
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # Parallel workers already fill the cores. Their subprocesses inherit the variable.
    if hasattr(config, "workerinput"):
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.set_num_threads(1)
        threadpool_limits(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("FNNFAST_DATA"):
        pytest.skip("FNNFAST_DATA does not name a folder of recordings")
    return Path(os.environ["FNNFAST_DATA"]).resolve()


@pytest.fixture(scope="session")
def peer():
    """Import another tool to compare with. CI sets FNNFAST_PEERS, so that none is skipped."""
    return importlib.import_module if os.environ.get("FNNFAST_PEERS") else pytest.importorskip
