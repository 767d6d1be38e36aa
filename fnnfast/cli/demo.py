"""``fnnfast demo``: the Lorenz attractor, rebuilt from one of its three coordinates."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.messages import say, say_scores
from fnnfast.cli.models import build_model, say_window
from fnnfast.cli.output import PICTURES, check_outputs
from fnnfast.plots import figures
from fnnfast.series.intrinsic import in_words

TIME_STEP = 0.01


def run(args: Namespace) -> None:
    check_outputs({"--output": (args.output, PICTURES)})
    lorenz = fnnfast.datasets.lorenz(args.samples, dt=TIME_STEP)
    say("input", f"{args.samples} samples of Lorenz x")
    model = build_model("fnn", args)
    z = model.fit_transform(lorenz.observed)
    truth = lorenz.states[model.offset_ :]
    say_window(model, f"{model.window_} samples")
    say("attractor", f"{in_words(model.intrinsic_dimension_, model.is_lower_bound_)} dimensions")
    say("active units", f"{model.n_active_} of {len(model.variances_)}")
    say_scores(fnnfast.metrics.compare(truth, z))

    figures.save(figures.demo(truth, z, TIME_STEP), args.output)
    say("wrote", args.output)
