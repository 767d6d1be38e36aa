"""Test the kernels on this GPU, and time them beside their peers. Send in all that it prints."""

import argparse
import functools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

import fnnfast
from bench import loss
from bench.bottleneck.cost import overheads
from bench.latents import latents
from bench.peers import peers_for
from bench.timing import best_time, print_table
from fnnfast.cli import main as command_line

ROOT = Path(__file__).parents[1]
UNITS = 10
SANITIZERS = ("memcheck", "racecheck")
SELF_CHECK = """
import time, torch
from fnnfast.neighbors import kernels, selfcheck
z = torch.randn(9, 2).cuda()
kernels.distances(z).cpu()  # Any first use loads the module.
start = time.perf_counter()
selfcheck.disagreement(z.device)
print(1e3 * (time.perf_counter() - start))
"""


class Case(NamedTuple):
    latents: str
    rows: int
    k: int


CASES = (
    *(Case("gaussian", rows, 1) for rows in (16_384, 65_536)),
    *(Case("gaussian", rows, -(-rows // 100)) for rows in (4096, 16_384, 65_536)),
    *(Case("trained", rows, 1) for rows in (65_536, 2**20)),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-tests", action="store_true", help="only time")
    parser.add_argument("--sanitize", action="store_true", help="also run compute-sanitizer")
    parser.add_argument("--seconds", type=float, default=0.2, help="spent on each timing")


def run(args: argparse.Namespace) -> None:
    command_line(["info"])
    if not (backend := fnnfast.backend_info())["cuda"]:
        raise SystemExit(f"error: no CUDA kernels to test: {backend['cuda_reason']}")
    pytest = [sys.executable, "-m", "pytest", "-q", "-m", "cuda"]
    checks = {} if args.no_tests else {"hardware tests": pytest}
    for tool in SANITIZERS if args.sanitize else ():
        ours = ["--kernel-name", "kns=fnn", "--error-exitcode", "1"]
        checks[tool] = ["compute-sanitizer", "--tool", tool, *ours, *pytest, "tests/neighbors"]
    passed = {name: not subprocess.call(command, cwd=ROOT) for name, command in checks.items()}

    print(f"\n{torch.cuda.get_device_name()}; ms for forward and backward\n")
    print_table([timings(case, torch.device("cuda"), args.seconds) for case in CASES])
    print_table([overheads(1024, args.seconds, "cuda")])
    first_use = float(subprocess.check_output([sys.executable, "-c", SELF_CHECK]))
    print(f"The self-check takes {first_use:.0f} ms.")
    for name, is_sound in passed.items():
        print(f"{name}: {'passed' if is_sound else 'FAILED'}")
    if not all(passed.values()):
        raise SystemExit(1)


def timings(case: Case, device: torch.device, seconds: float) -> dict[str, object]:
    """Every peer runs Kennel's criterion, and the fastest of them runs the paper's."""
    z = latents(case.latents, case.rows, UNITS).to(device).requires_grad_()
    row: dict[str, object] = {"latents": case.latents, "B": case.rows, "k": case.k}
    peers = peers_for(z, case.k)
    for criterion, label in (("kennel", ""), ("paper", '"paper", ')):
        times = loss.measure(z, case.k, criterion, peers, seconds)
        row[f"{label}eager"] = times["fnnfast ms"]
        if z.is_cuda:
            function = functools.partial(fnnfast.fnn_loss, k=case.k, criterion=criterion)
            row[f"{label}graph"] = 1e3 * best_time(_graphed(function, z), seconds)
        if peers := sorted(peers, key=lambda name: times[f"{name} ms"])[:1]:
            row |= {} if label else {"fastest peer": peers[0], "its time": times[f"{peers[0]} ms"]}
            row[f"{label}speed-up"] = times["speed-up"]
    return row


def _graphed(function: Callable[[Tensor], Tensor], z: Tensor) -> Callable[[], None]:
    z, graph = z.detach().requires_grad_(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        torch.autograd.grad(function(z), z)

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize(z.device)

    return replay
