"""``fnnfast info``: what to paste into a bug report."""

import platform
from argparse import Namespace
from importlib.metadata import version

import fnnfast
from fnnfast.cli.messages import say


def run(args: Namespace) -> None:
    backend = fnnfast.backend_info()
    say("fnnfast", fnnfast.__version__)
    say("python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    for package in ("torch", "numpy", "scikit-learn"):
        say(package, version(package))
    say("CPU kernel", f"{backend['instruction_set']}, threads: {backend['threads']}")
    say("CUDA kernel", f"{'on' if backend['cuda'] else 'off'} ({backend['cuda_reason']})")
