"""Read a file as the command line asks."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from fnnfast.io.reading import Options, read_file
from fnnfast.series import Recording


def read_input(path: Path, args: Namespace, several: bool = True) -> Recording:
    return read_file(path, Options(*(getattr(args, f.name) for f in fields(Options))), several)
