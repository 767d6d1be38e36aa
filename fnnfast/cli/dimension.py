"""``fnnfast dimension``: the classical estimates of delay and dimension."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import say, write_line
from fnnfast.cli.output import PICTURES, check_outputs


def run(args: Namespace) -> None:
    check_outputs({"--plot": (args.plot, PICTURES)}, inputs=[args.file])
    signals, x = read_input(args.file, args)
    say("input", signals)
    estimate = fnnfast.estimate_dimension(
        x,
        args.delay,
        max_dimension=args.max_dimension,
        threshold=args.threshold,
        theiler=args.theiler,
    )
    say("verdict", f"{estimate.verdict}. {estimate.classification}")
    say("delay", signals.lasting(estimate.delay))
    if estimate.classification and not estimate.classification.has_dynamics:
        say("dimension", "none, as it would mean nothing")
    else:
        none = f"none has under {100 * args.threshold:g}% false neighbours; noise raises the share"
        say("dimension", estimate.dimension or none)
    for dimension, fraction in enumerate(estimate.false_fractions, start=1):
        write_line(f"{dimension:4}  {fraction:6.1%} false")
    if args.plot:
        from fnnfast.cli import figures

        figures.save(figures.estimates(fnnfast.estimate_delay(x), estimate), args.plot)
