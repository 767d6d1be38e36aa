"""``fnnfast compare``: the seven scores of an embedding."""

import re
from argparse import Namespace

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import say, say_scores
from fnnfast.io.reading import Options, read_file
from fnnfast.series import Recording


def run(args: Namespace) -> None:
    truth, embedding = read_input(args.truth, args), read_file(args.embedding, Options(), True)
    y, z, first = truth.samples, embedding.samples, _first_sample(truth)
    start = _first_sample(embedding) if args.offset is None else args.offset
    if start is None and first is None and len(y) != len(z):
        raise ValueError(
            f"{args.truth} has {len(y)} rows and {args.embedding} has {len(z)}; "
            "say with --offset where the embedding starts"
        )
    shift = (start or 0) - (first or 0)
    # Two embeddings of one series start at different samples; a truth has them all.
    if first is None and not 0 <= shift <= len(y) - len(z):
        raise ValueError(
            f"{args.embedding} describes samples {shift} to {shift + len(z) - 1}, "
            f"but {args.truth} has only 0 to {len(y) - 1}"
        )
    y, z = y[max(shift, 0) :], z[max(-shift, 0) :]
    rows = min(len(y), len(z))
    say("truth", ", ".join(truth.labels))
    say("embedding", ", ".join(embedding.labels))
    say("rows", rows)
    say_scores(fnnfast.metrics.compare(y[:rows], z[:rows], horizon=args.horizon))


def _first_sample(x: Recording) -> int | None:
    """Return where a file that `embed` wrote starts."""
    is_ours = x.timing and x.timing.clock.name == "sample" and re.fullmatch(r"z\d+", x.labels[0])
    return int(float(x.timing.ends()[0])) if x.timing and is_ours else None
