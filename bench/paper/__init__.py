"""Rerun the experiments of Gilpin (NeurIPS 2020), and set the results beside the paper's."""

import argparse
import os
from pathlib import Path

from . import classification, comparison, consistency, forecasts, recordings, strengths, widths
from .fits import Setup, run_missing, tabulate

# An experiment is a module with `plan(setup)`, which lists its fits, and
# `report(results, setup)`, which draws its figures and returns its Markdown.
EXPERIMENTS = {
    module.__name__.rpartition(".")[2]: module
    for module in (
        comparison,
        classification,
        consistency,
        strengths,
        widths,
        forecasts,
        recordings,
    )
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=EXPERIMENTS, help="may be repeated")
    parser.add_argument("--seeds", type=int, default=3, help="of each network; the paper has 5")
    parser.add_argument("--quick", action="store_true", help="short fits that check the pipeline")
    parser.add_argument(
        "--jobs", type=int, default=-1, help="one-thread workers (default: all cores)"
    )
    parser.add_argument("--out", type=Path, help="default: bench-results/paper, or paper-quick")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FNNFAST_DATA") or None,
        help="folder of the author's files and classification sets "
        "(default: $FNNFAST_DATA); without one, the five systems are simulated",
    )
    parser.add_argument(
        "--download", action="store_true", help="fetch the recordings if there is no --data"
    )


def run(args: argparse.Namespace) -> None:
    if args.data and not args.data.is_dir():
        raise SystemExit(f"there is no data folder {args.data}")
    out = args.out or Path("bench-results", "paper-quick" if args.quick else "paper")
    setup = Setup(out, args.data, args.quick, args.download, args.seeds)
    plans = {name: EXPERIMENTS[name].plan(setup) for name in args.only or EXPERIMENTS}
    run_missing([fit for plan in plans.values() for fit in plan], setup, args.jobs)
    for name, plan in plans.items():
        if not plan:
            print(f"Skipped {name}: it needs --data or --download.")
            continue
        text = EXPERIMENTS[name].report(tabulate(plan, setup), setup)
        if args.quick:
            text = f"Quick mode: these networks are barely trained.\n\n{text}"
        (out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text)
    print(f"Tables and figures are in {out}")
