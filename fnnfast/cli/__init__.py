"""The ``fnnfast`` command. Each subcommand is the `run` function of the module of its name."""

import importlib
import warnings

from fnnfast.cli.arguments import build_parser
from fnnfast.cli.messages import USER_ERRORS, tell

INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    args = build_parser().parse_args(argv)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: tell("warning", message)
        try:
            # Imported late, so that --help and usage errors come at once.
            return importlib.import_module(f"fnnfast.cli.{args.command}").run(args) or 0
        except USER_ERRORS as error:
            if args.traceback:
                raise
            tell("error", error)
            return 1
        except KeyboardInterrupt:
            tell("error", "interrupted")
            return INTERRUPTED
