"""Figure S7: does the number of latent units change what is learned?"""

import pandas as pd

from .attractors import attractor_task, true_states
from .fits import Fit, Setup
from .models import replicates
from .output import draw_curves, draw_variances, means, panels, save, section

WIDTHS = (10, 20, 30, 40, 50)


def plan(setup: Setup) -> list[Fit]:
    task = attractor_task("Lorenz", setup)
    return [
        fit
        for width in setup.grid(WIDTHS)
        for fit in replicates(setup, task, "LSTM-FNN", n_latent=width)
    ]


def report(results: pd.DataFrame, setup: Setup) -> str:
    figure, [[left, right]] = panels(1, 2)
    draw_variances(left, results, "n_latent", true_states("Lorenz", setup))
    draw_curves(right, results, "n_latent", "dim")
    return section(
        "Figure S7",
        "LSTM-FNN on Lorenz. The paper finds that the units' activity does not depend on L.",
        means(results, ["n_latent"], ["dim", "Q", "active"]),
        save(figure, "figure-s7", setup),
    )
