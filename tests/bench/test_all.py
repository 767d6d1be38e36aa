import inspect
import re

import pytest

import fnnfast
from bench.__main__ import main
from bench.all import all_cases
from fnnfast.cli.arguments import build_parser


def public_callables():
    """Yield each public function and class with behaviour once, under its shortest name."""
    seen = []
    for prefix in ("", "compat.", "datasets.", "dynamics.", "metrics.", "plots."):
        module = getattr(fnnfast, prefix[:-1]) if prefix else fnnfast
        for name in module.__all__:
            item = getattr(module, name)
            acts = inspect.isfunction(item) or hasattr(item, "fit") or hasattr(item, "forward")
            if acts and item not in seen:
                seen.append(item)
                yield prefix + name


def test_every_public_name_and_command_has_an_entry(monkeypatch):
    monkeypatch.setenv("FNNFAST_DATA", "recordings")
    commands = re.findall(r"^    (\w+)", build_parser().format_help(), re.M)
    assert "embed" in commands
    names = {*public_callables(), *(f"fnnfast {command}" for command in commands)}
    assert names - set(all_cases()) == set()


def test_a_quick_run_prints_the_chosen_rows(capsys):
    main(["all", "--quick", "--only", "fnn_loss", "etdembedding", "help"])
    names = re.findall(r"^\| (\w.*?) +\|", capsys.readouterr().out, re.M)
    assert names == ["name", "fnn_loss", "ETDEmbedding", "ETDEmbedding.transform", "fnnfast --help"]


def test_an_unknown_name_is_refused():
    with pytest.raises(SystemExit, match="no name contains nonsense"):
        main(["all", "--only", "nonsense"])
