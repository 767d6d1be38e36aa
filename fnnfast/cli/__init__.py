"""The ``fnnfast`` command. Each subcommand is the `run` function of the module of its name."""

import importlib
import sys
import warnings

from fnnfast.cli.arguments import build_parser

USER_ERRORS = (ValueError, OSError, RuntimeError, MemoryError)
INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    args = build_parser().parse_args(argv)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: _tell("warning", message)
        try:
            # Imported late, so that --help and usage errors come at once.
            importlib.import_module(f"fnnfast.cli.{args.command}").run(args)
        except USER_ERRORS as error:
            if args.traceback:
                raise
            _tell("error", error)
            return 1
        except KeyboardInterrupt:
            _tell("error", "interrupted")
            return INTERRUPTED
    return 0


def _tell(kind: str, message: object) -> None:
    if isinstance(message, OSError) and message.filename:
        message = f"{message.filename}: {message.strerror}"
    line = " ".join(str(message).split()) or type(message).__name__
    print(f"fnnfast: {kind}: {line}", file=sys.stderr)
