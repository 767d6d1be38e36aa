"""Every way of running the search, as pytest parameters."""

from typing import NamedTuple

import numpy as np
import pytest
import torch

from fnnfast.neighbors import backend_info, using


class Backend(NamedTuple):
    device: str
    choices: dict

    def call(self, function, z, *arguments, **options):
        def tensor(value):
            is_array = isinstance(value, np.ndarray)
            return torch.as_tensor(value, device=self.device) if is_array else value

        with using(**self.choices):
            return function(tensor(z), *arguments, **{n: tensor(v) for n, v in options.items()})


SEARCHES = {"brute": False, "pruned": True}
KERNELS = [
    *(
        pytest.param(
            Backend("cpu", {"instruction_set": isa, "pruning": pruning}), id=f"{isa}-{name}"
        )
        for isa in backend_info()["instruction_sets"]
        for name, pruning in SEARCHES.items()
    ),
    *(
        pytest.param(
            Backend("cuda", {"pruning": pruning}), id=f"cuda-{name}", marks=pytest.mark.cuda
        )
        for name, pruning in SEARCHES.items()
    ),
]
FALLBACK = Backend("cpu", {"fallback": True})

every_kernel = pytest.mark.parametrize("backend", KERNELS)
every_backend = pytest.mark.parametrize(
    "backend", [*KERNELS, pytest.param(FALLBACK, id="fallback")]
)
every_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)
every_criterion = pytest.mark.parametrize("criterion", ["kennel", "paper", "gilpin"])
