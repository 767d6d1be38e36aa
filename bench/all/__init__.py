"""Time every public function, estimator and command at a usual size and at ten times it."""

import argparse
import contextlib
import sys
import tempfile
import warnings

from tqdm import tqdm

from bench.all.cases import Case, library_cases
from bench.all.processes import command_cases, start_up_rows
from bench.timing import best_time, print_table

QUICK_SHARE = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", metavar="TEXT", help="names that contain any TEXT, or 'start-up'")
    add("--quick", action="store_true", help="a tenth of the sizes, few steps and no repeats")


def all_cases(quick: bool = False) -> dict[str, Case]:
    steps = 20 if quick else None
    return library_cases(steps) | command_cases(steps)


def run(args: argparse.Namespace) -> None:
    def wanted(name: str) -> bool:
        return not args.only or any(text.lower() in name.lower() for text in args.only)

    cases = {name: case for name, case in all_cases(args.quick).items() if wanted(name)}
    if not cases and not wanted("start-up"):
        sys.exit(f"no name contains {' or '.join(args.only)}")
    if wanted("start-up"):
        print_table(start_up_rows(budget=0 if args.quick else 4))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [_row(name, cases[name], args.quick) for name in tqdm(cases, disable=None)]
    if rows:
        print_table(rows)


def _row(name: str, case: Case, quick: bool) -> dict[str, object]:
    def milliseconds(size: int) -> float:
        with warnings.catch_warnings(action="ignore"):
            return 1e3 * best_time(case.prepare(size), 0 if quick else 0.1)

    size = round(case.size * QUICK_SHARE) if quick else case.size
    if case.warm_up and not quick:
        milliseconds(round(size * QUICK_SHARE))
    usual = milliseconds(size)
    if not size:
        return {"name": name, "size": None, "ms": usual}
    larger = milliseconds(10 * size)
    return {"name": name, "size": size, "ms": usual, "ms at 10x": larger, "growth": larger / usual}
