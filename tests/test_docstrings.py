"""Every example in a docstring runs, with `np`, `torch` and `fnnfast` at hand."""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pytest
import torch

import fnnfast

PACKAGE = Path(fnnfast.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in path.read_text()
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    source = Path(module.__file__).read_text()
    assert "+SKIP" not in source
    result = doctest.testmod(module, extraglobs={"np": np, "torch": torch, "fnnfast": fnnfast})
    assert result.attempted == source.count(">>> ")
    assert not result.failed
