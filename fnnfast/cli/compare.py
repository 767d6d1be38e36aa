"""``fnnfast compare``: the seven scores of an embedding."""

from argparse import Namespace

import numpy as np
from numpy.typing import NDArray

import fnnfast
from fnnfast.cli.columns import Recording, read_recording
from fnnfast.cli.output import say, say_scores


def run(args: Namespace) -> None:
    truth = read_recording(
        args.truth, args.column, several=True, decimal=args.decimal, transpose=args.transpose
    )
    embedding = read_recording(args.embedding, several=True)
    numbered = truth.samples is not None or embedding.samples is not None
    if not numbered and args.offset is None and len(truth.values) != len(embedding.values):
        raise ValueError(
            f"{args.truth} has {len(truth.values)} rows and {args.embedding} has "
            f"{len(embedding.values)}; say with --offset where the embedding starts"
        )
    wanted = _samples(embedding, args.offset)
    _, truth_rows, rows = np.intersect1d(_samples(truth), wanted, return_indices=True)
    # Two embeddings of one series start at different samples; a truth has them all.
    if truth.samples is None and len(rows) < len(wanted):
        raise ValueError(
            f"{args.embedding} describes samples {wanted.min()} to {wanted.max()}, "
            f"but {args.truth} has only 0 to {len(truth.values) - 1}"
        )
    say("truth", ", ".join(truth.names))
    say("embedding", ", ".join(embedding.names))
    say("rows", len(rows))
    y, z = truth.values[truth_rows], embedding.values[rows]
    say_scores(fnnfast.metrics.compare(y, z, horizon=args.horizon))


def _samples(recording: Recording, offset: int | None = None) -> NDArray[np.int64]:
    if recording.samples is not None and offset is None:
        return recording.samples
    return np.arange(len(recording.values)) + (offset or 0)
