import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def torchrun(script, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    done = subprocess.run(
        [sys.executable, *launcher, f"--master-port={port}", ROOT / script, *arguments],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_two_ranks_match_one_process():
    output = torchrun("tests/support/two_ranks.py")
    assert "rank 0 agrees" in output
    assert "rank 1 agrees" in output


def test_the_state_survives_ddp_fsdp_and_their_checkpoints(tmp_path):
    output = torchrun("tests/losses/sharded.py", tmp_path)
    assert "rank 0 agrees" in output
    assert "rank 1 agrees" in output


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's scheduler")
def test_a_job_that_ends_right_after_the_loss_exits_cleanly():
    assert torchrun("tests/losses/late_threads.py") == ""


def test_the_example_runs():
    assert "active units" in torchrun("examples/train_ddp.py", "--steps=3")
