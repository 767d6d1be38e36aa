"""Read a file as the command line asks."""

from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from fnnfast.cli.columns import read_recording
from fnnfast.cli.signals import Signals
from fnnfast.cli.tables import Options
from fnnfast.series import check_missing_codes
from fnnfast.series.recording import Recording


def read_input(path: Path, args: Namespace, *, several: bool = False) -> tuple[Signals, Recording]:
    """Return the file's signals, and the same as the series that the library takes."""
    options = {field.name: getattr(args, field.name) for field in fields(Options)}
    signals = read_recording(path, several=several, **options)
    # Positions are no names, and a lone channel needs none.
    is_named = len(set(signals.names)) == len(signals.names) > 1
    is_named &= not any(map(str.isdecimal, signals.names))
    series = Recording.of(signals.values, "the series")
    series = replace(series, names=tuple(signals.names) if is_named else None)
    try:
        check_missing_codes(series)
    except ValueError as error:
        raise ValueError(f"{path}: {error}, as --missing does") from error
    return signals, series
