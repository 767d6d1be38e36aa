"""FNNBottleneck in a plain training loop, over a sample of widths, batches, rates and encoders."""

import argparse
from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor, nn

from bench.timing import print_table
from fnnfast import FNNBottleneck, FNNLoss, L1Reg

from .cost import print_costs
from .runs import Outcome, Setting, sample_settings, trial

LARGEST_ERROR, LARGEST_RISE = 0.06, 1.1


class Bare(nn.Module):
    """A penalty on the encoder's output, which goes on to the decoder as it is."""

    def __init__(self, penalty: nn.Module) -> None:
        super().__init__()
        self.penalty = penalty

    def forward(self, h: Tensor) -> tuple[Tensor, Tensor]:
        return h, self.penalty(h)


def l1_bottleneck(units: int, strength: float) -> nn.Module:
    """The same gain and noise under L1, which is scaled to press on a unit alike at any width."""
    return FNNBottleneck(units, penalty=L1Reg(strength * units))


# A maker, which takes the number of units and a strength, and the strength to use.
METHODS: dict[str, tuple[Callable[[int, float], nn.Module], float]] = {
    "bottleneck": (FNNBottleneck, 0.05),
    "bare": (lambda _, strength: Bare(FNNLoss(strength, queries=128)), 0.03),
    "l1": (l1_bottleneck, 0.03),  # The best of 0.01, 0.03 and 0.1 on other settings.
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cost", action="store_true", help="only time the module and the loss")
    parser.add_argument("--units", type=int, nargs="+", default=[16, 32, 256], help="for --cost")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds for each timing")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--strengths", type=float, nargs="+", help="in place of the tuned ones")
    parser.add_argument("--runs", type=int, default=26, help="settings to sample")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--batch", type=int, help="in place of the sampled ones")


def run(options: argparse.Namespace) -> None:
    if options.cost:
        print_costs(options.units, options.budget)
        return
    settings = sample_settings(options.runs, options.seed)
    settings = [setting._replace(batch=options.batch or setting.batch) for setting in settings]
    summary = []
    for name in options.methods:
        make, tuned = METHODS[name]
        for strength in options.strengths or [tuned]:
            outcomes = [trial(s, make(s.units, strength), options.steps) for s in settings]
            print(f"{name}, strength {strength}\n")
            print_table(list(map(describe, settings, outcomes, strict=True)))
            summary.append({"method": name, "strength": strength, **summarize(settings, outcomes)})
    print_table(summary)


def describe(setting: Setting, outcome: Outcome) -> dict[str, object]:
    least, most = setting.system.accepted
    names = {"system": setting.system.name, "accepted": f"{least}–{most}"}
    return setting._asdict() | names | outcome._asdict()


def summarize(settings: Sequence[Setting], outcomes: Sequence[Outcome]) -> dict[str, object]:
    least, most = np.transpose([setting.system.accepted for setting in settings])
    active, error, silenced = np.transpose(outcomes)
    miss = np.maximum(least - active, active - most)
    near, accurate, closed = miss <= 1, error < LARGEST_ERROR, silenced < LARGEST_RISE * error
    passed = {
        "in range": miss <= 0,
        "within one": near,
        "error under 6%": accurate,
        "silencing adds under 10%": closed,
        "all three": near & accurate & closed,
    }
    return {
        "runs": len(settings),
        **{name: f"{passes.mean():.0%}" for name, passes in passed.items()},
        "median error": f"{np.median(error):.1%}",
        "silenced": f"{np.median(silenced):.1%}",
    }
