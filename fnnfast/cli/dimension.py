"""``fnnfast dimension``: the classical estimates of delay and dimension."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.columns import read_recording
from fnnfast.cli.output import PICTURES, check_outputs, say


def run(args: Namespace) -> None:
    check_outputs({"--plot": (args.plot, PICTURES)}, inputs=[args.file])
    recording = read_recording(
        args.file, args.column, decimal=args.decimal, transpose=args.transpose
    )
    x = recording.values
    say("input", f"{len(x)} samples of column {', '.join(recording.names)}")
    delay = fnnfast.estimate_delay(x)
    estimate = fnnfast.estimate_dimension(
        x,
        args.delay or delay.delay,
        max_dimension=args.max_dimension,
        threshold=args.threshold,
        theiler=args.theiler,
    )
    say("delay", f"{estimate.delay} samples")
    none = f"none has under {100 * args.threshold:g}% false neighbours; noise raises the share"
    say("dimension", estimate.dimension or none)
    for dimension, fraction in enumerate(estimate.false_fractions, start=1):
        print(f"{dimension:4}  {fraction:6.1%} false")
    if args.plot:
        from fnnfast.cli import figures

        figures.save(figures.estimates(delay, estimate), args.plot)
