"""Lines for the terminal. Nothing heavy is imported here."""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fnnfast._notes import one_line

if TYPE_CHECKING:
    from fnnfast.series import IntrinsicDimension, Recording

USER_ERRORS = (ValueError, OSError, RuntimeError, MemoryError)
SCORE_NAMES = {
    "simp": "simplex forecast",
    "corr": "correlation dimension",
    "homol": "persistent homology",
    "proc": "Procrustes shape",
    "dtw": "dynamic time warping",
    "nn": "neighbour coverage",
    "dim": "dimension accuracy",
}


def write_line(line: str) -> None:
    """Print a line. If its reader has left, as `head` does, the files still get written."""
    try:
        print(_printable(line, sys.stdout.encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(name: str, value: object) -> None:
    write_line(f"{name + ':':<16}{value}")


def lasting(samples: int, x: Recording) -> str:
    return f"{samples} samples" + f" ({samples * x.dt:.6g} {x.unit})" * (x.unit != "sample")


def say_scores(scores: Mapping[str, float]) -> None:
    say("scores", "1 is perfect")
    for key, score in scores.items():
        write_line(f"  {key:<6}{score:7.3f}  {SCORE_NAMES[key]}")


def say_intrinsic(estimate: IntrinsicDimension) -> None:
    if estimate.dimension is None:
        say("dimension", "none, as it would mean nothing")
    elif estimate.is_lower_bound:
        say("dimension", f"{estimate.words}: {estimate.reason}")
    else:
        needs = f"which need {estimate.least_units} coordinates"
        say("attractor", f"{estimate.words} dimensions, {needs}")


def tell(kind: str, message: object) -> None:
    """Give a warning or an error."""
    print(_printable(f"fnnfast: {kind}: {one_line(message)}", "utf-8"), file=sys.stderr)


def _printable(line: str, encoding: str | None) -> str:
    """Spell out control characters, with which a column's name could steer the terminal."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
    return line.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")
