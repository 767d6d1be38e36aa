"""``fnnfast compare``: the seven scores of an embedding."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.columns import read_recording
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import say, say_scores


def run(args: Namespace) -> None:
    truth, _ = read_input(args.truth, args, several=True)
    embedding = read_recording(args.embedding, several=True)
    y, z = truth.values, embedding.values
    start = embedding.first_sample if args.offset is None else args.offset
    if start is None and truth.first_sample is None and len(y) != len(z):
        raise ValueError(
            f"{args.truth} has {len(y)} rows and {args.embedding} has {len(z)}; "
            "say with --offset where the embedding starts"
        )
    shift = (start or 0) - (truth.first_sample or 0)
    # Two embeddings of one series start at different samples; a truth has them all.
    if truth.first_sample is None and not 0 <= shift <= len(y) - len(z):
        raise ValueError(
            f"{args.embedding} describes samples {shift} to {shift + len(z) - 1}, "
            f"but {args.truth} has only 0 to {len(y) - 1}"
        )
    y, z = y[max(shift, 0) :], z[max(-shift, 0) :]
    rows = min(len(y), len(z))
    say("truth", ", ".join(truth.names))
    say("embedding", ", ".join(embedding.names))
    say("rows", rows)
    say_scores(fnnfast.metrics.compare(y[:rows], z[:rows], horizon=args.horizon))
