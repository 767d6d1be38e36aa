"""``fnnfast analyze``: a page for each recording, and a table of them all."""

import re
import warnings
from argparse import Namespace
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from fnnfast._notes import one_line
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import USER_ERRORS, say, tell, write_line
from fnnfast.cli.output import ANY_NAME, check_outputs, identity
from fnnfast.io.writing import write_csv
from fnnfast.report import analyze
from fnnfast.report.findings import summary_table
from fnnfast.series.intrinsic import in_words

MAX_NAME_BYTES = 200


def run(args: Namespace) -> int:
    if args.output.exists() and not args.output.is_dir():
        raise ValueError(f"--output {args.output} is a file; name a folder")
    args.output.mkdir(parents=True, exist_ok=True)
    summary = args.output / "summary.csv"
    check_outputs({"--output": (summary, ANY_NAME)}, inputs=args.files)
    options = Namespace(**vars(args) | {"files": None})  # sent to a process with each file

    pages = _page_paths(args.files, args.output)
    jobs = (delayed(_report)(*pair, options) for pair in zip(args.files, pages, strict=True))
    workers = min(effective_n_jobs(args.jobs), len(pages))
    results = Parallel(workers, return_as="generator")(jobs)
    rows = []
    for row in tqdm(results, "analyze", len(pages), unit="file", leave=False, disable=None):
        rows.append(row)
        with tqdm.external_write_mode():
            _say_row(row)
    write_csv(summary, summary_table(rows), "%.6g")
    say("wrote", summary)
    return int(any("error" in row for row in rows))


def _page_paths(files: Sequence[Path], folder: Path) -> list[Path]:
    """Name each page after its file, with a number if that name is an input's or another page's."""
    inputs, taken, pages = set(map(identity, files)), set(), []
    for file in files:
        stem = Path(re.sub(r"(?i)\.gz$", "", file.name)).stem.lstrip(".") or "recording"
        stem = stem.encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore")
        for number in count(1):
            page = folder / (f"{stem}.html" if number == 1 else f"{stem}-{number}.html")
            # Some file systems ignore case.
            if page.name.casefold() not in taken and identity(page) not in inputs:
                break
        taken.add(page.name.casefold())
        pages.append(page)
    return pages


def _report(file: Path, page: Path, args: Namespace) -> dict[str, Any]:
    """Write one file's page, and return its row of the summary."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They are in its notes.
            x = read_input(file, args)
            report = analyze(
                x,
                horizon=args.horizon,
                flow=args.flow,
                seed=args.seed or 0,
                steps=args.steps,
                device=args.device,
            )
        report.save(page)
    except Exception as error:  # whatever is wrong with this file, the others still finish
        if args.traceback:
            raise
        message = one_line(error if isinstance(error, USER_ERRORS) else repr(error))
        return {"file": str(file), "error": message.removeprefix(f"{file}: ")}
    return report.cells() | {"page": page.name}


def _say_row(row: dict[str, Any]) -> None:
    if "error" in row:
        tell("error", f"{row['file']}: {row['error']}")
        return
    bound = row.get("is_lower_bound") and in_words(row["intrinsic_dimension"], True)
    dimension = f", dimension {value}" if (value := bound or row.get("dimension")) else ""
    write_line(f"{row['file']}: {row['verdict']}{dimension}; see {row['page']}")
    if row["notes"]:
        tell("warning", f"{row['file']}: {row['notes']}")
