"""Run one benchmark: ``python -m bench COMMAND --help`` lists its options."""

import argparse
import importlib

COMMANDS = (
    *("loss", "gpu", "train", "search", "fit", "sweep", "estimate", "scores", "edm", "recurrence"),
    *(
        "bottleneck",
        "counts",
        "dimension",
        "recordings",
        "noise",
        "lyapunov",
        "chaos",
        "forecast",
        "motion",
        "causes",
    ),
    *("paper", "states", "growth", "all"),
)


def main(argv: list[str] | None = None) -> None:
    chooser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    chooser.add_argument("command", choices=COMMANDS)
    chooser.add_argument("options", nargs=argparse.REMAINDER)
    chosen = chooser.parse_args(argv)

    command = importlib.import_module(f"bench.{chosen.command}")
    parser = argparse.ArgumentParser(
        prog=f"python -m bench {chosen.command}", description=command.__doc__
    )
    command.add_arguments(parser)
    command.run(parser.parse_args(chosen.options))


if __name__ == "__main__":
    main()
