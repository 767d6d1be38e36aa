"""Timings of whole processes: the commands, and start-up."""

import subprocess
import sys
import time
from functools import partial

from bench.all.cases import SAMPLES, Call, Case, saved_states

ONE_LOSS = "import fnnfast; fnnfast.fnn_loss(torch.randn(100, 10))"
START_UPS = {
    "import torch": "",
    "import fnnfast": "import fnnfast",
    "import fnnfast, one loss call": ONE_LOSS,
    "import fnnfast.FNNEmbedding": "from fnnfast import FNNEmbedding",
}


def command_cases(steps: int | None) -> dict[str, Case]:
    training = f"--steps {steps}" if steps else ""
    commands = {
        "--help": (0, "--help"),
        "info": (0, "info"),
        "demo": (SAMPLES, "demo --samples {n} " + training),
        "embed": (SAMPLES, f"embed states.csv --column x -o z.csv --plot z.png {training}"),
        "embed --method etd": (SAMPLES, "embed states.csv --column x -o z.csv --method etd"),
        "analyze": (SAMPLES, "analyze states.csv --column x -o reports"),
        "dimension": (SAMPLES, "dimension states.csv --column x"),
        "compare": (SAMPLES, "compare states.csv states.csv"),
    }
    return {
        f"fnnfast {name}": Case(size, partial(_command, line), warm_up=False)
        for name, (size, line) in commands.items()
    }


def start_up_rows(budget: float) -> list[dict[str, object]]:
    """Time each statement inside a fresh process that has just imported torch.

    Subtracting two whole processes would drown a few milliseconds in torch's own jitter.
    """
    rows: list[dict[str, object]] = []
    for name, statement in START_UPS.items():
        before, timed = ("import torch", statement) if statement else ("", "import torch")
        script = f"import time\n{before}\nt = time.perf_counter()\n{timed}\n"
        script += "print(time.perf_counter() - t)"
        deadline = time.perf_counter() + budget
        times = [float(_python("-c", script))]
        while time.perf_counter() < deadline:
            times.append(float(_python("-c", script)))
        rows.append({"start-up": f"then {name}" if statement else name, "ms": 1e3 * min(times)})
    return rows


def _command(line: str, n: int) -> Call:
    if n:
        saved_states(n)
    return partial(_python, "-m", "fnnfast", *line.format(n=n).split())


def _python(*arguments: str) -> str:
    command = [sys.executable, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
