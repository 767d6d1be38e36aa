"""Time a training step, eager and as a CUDA graph, and a sweep beside one fit."""

import argparse
from functools import partial

import numpy as np
import torch
from sklearn.base import clone

import fnnfast
from bench.fit import WINDOW, plain_mlp, plain_step
from bench.timing import best_time, print_table
from fnnfast._arrays import Floats
from fnnfast._devices import choose_device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="by default a GPU if there is one")
    parser.add_argument("--batch", type=int, default=4096, help="for the step times")
    parser.add_argument("--steps", type=int, default=2000, help="in each fit")
    parser.add_argument("--strengths", type=int, default=8, help="how many")
    parser.add_argument("--seeds", type=int, default=5, help="how many")


def run(args: argparse.Namespace) -> None:
    device = choose_device(args.device)
    x = fnnfast.datasets.lorenz(max(5000, 2 * args.batch)).observed
    model = fnnfast.MLPEmbedding(n_steps=args.steps, device=device, verbose=False)

    variants = {"eager": {"cuda_graph": False}}
    if device.type == "cuda":
        variants |= {"graph": {}, "graph, mixed precision": {"mixed_precision": True}}
    steps = {"plain torch, dense loss": plain_step_time(x, args.batch, device)}
    for name, options in variants.items():
        # A whole fit, so drawing batches, the capture and the final checks all count.
        variant = clone(model).set_params(batch_size=args.batch, **options)
        steps[name] = best_time(partial(variant.fit, x), budget=3) / args.steps
    print_table([{f"MLP step, B = {args.batch}": k, "ms": 1e3 * v} for k, v in steps.items()])

    model.set_params(validation_fraction=0.2)
    strengths = [0, *np.geomspace(1e-3, 1, args.strengths - 1)]
    one = best_time(partial(model.fit, x))
    rows = []
    for batched in (True,) if device.type == "cuda" else (True, False):
        sweep = partial(fnnfast.sweep, model, x, strengths, args.seeds, batched=batched, n_jobs=-1)
        seconds = best_time(sweep, budget=3)
        name = f"{len(strengths) * args.seeds} models, {'batched' if batched else 'joblib'}"
        rows.append({"job": name, "s": seconds, "in fits": seconds / one})
    print_table([{"job": "one fit", "s": one, "in fits": 1.0}, *rows])


def plain_step_time(x: Floats, batch_size: int, device: torch.device) -> float:
    batch = torch.tensor(x / x.std(), device=device).float().unfold(0, WINDOW, 1)[:batch_size]
    encoder, decoder = (half.to(device) for half in plain_mlp())
    adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()])

    def step() -> None:
        plain_step(encoder, decoder, adam, batch)
        if device.type == "cuda":
            torch.cuda.synchronize(device)

    step()
    return best_time(step)
