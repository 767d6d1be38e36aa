"""The CUDA back end's own code, built for the host under the sanitizers."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
CRITERIA = ["kennel", "paper", "gilpin"]


class Program:
    """`z` is (models, B, L). After a search, `route` says how it went."""

    def __init__(self, path):
        self.path = path

    def run(
        self,
        result,
        z,
        k=1,
        *,
        pruning=False,
        processors=1,
        times=None,
        theiler=0,
        rows=None,
        criterion="kennel",
    ):
        search = [k, theiler, *(rows or (0, z.shape[1])), CRITERIA.index(criterion), 3.0, 2.0]
        choice = -1 if pruning is None else int(pruning)
        form = [processors, choice, z.itemsize, int(times is not None), *z.shape]
        payload = b"" if result in ("order", "bytes") else z.tobytes()
        if times is not None:
            payload += np.broadcast_to(times, z.shape[:2]).astype(float).tobytes()
        # Older sanitizer runtimes cannot cope with the address randomisation of newer kernels.
        command = ["setarch", "-R", self.path, result, *map(str, form + search)]
        done = subprocess.run(command, input=payload, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        self.route = json.loads(done.stderr or "{}")
        return done.stdout

    def counts(self, z, k, **options):
        return np.frombuffer(self.run("counts", z, k, **options), np.int64).reshape(len(z), -1)

    def lists(self, z, k, **options):
        raw = self.run("lists", z, k, **options)
        entries, shape = len(raw) // (8 + z.itemsize), (len(z), z.shape[2], -1, k)
        indices = np.frombuffer(raw, np.int64, entries).reshape(shape)
        return np.frombuffer(raw, z.dtype, offset=8 * entries).reshape(shape), indices

    def scan_order(self, rows):
        return np.array(self.run("order", np.empty((1, rows, 1))).split(), int)

    def scratch_bytes(self, shape, k, **options):
        return int(self.run("bytes", np.broadcast_to(np.float32(0), shape), k, **options))


def build(folder, sanitizers):
    if sys.platform != "linux" or not shutil.which("g++"):
        pytest.skip("needs g++ on Linux")
    program = folder / "host_cuda"
    flags = ["-std=c++20", "-O1", "-ffp-contract=off", "-fno-sanitize-recover=all"]
    # The stand-in header must come first on the path.
    includes = [f"-I{HERE}", f"-I{HERE.parents[1] / 'csrc'}"]
    subprocess.run(
        ["g++", *flags, f"-fsanitize={sanitizers}", *includes, HERE / "main.cpp", "-o", program],
        check=True,
    )
    return Program(program)


@pytest.fixture(scope="session")
def memory_checked(tmp_path_factory):
    return build(tmp_path_factory.mktemp("asan"), "address,undefined,float-cast-overflow")


@pytest.fixture(scope="session")
def race_checked(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tsan"), "thread")


@pytest.fixture(params=["memory_checked", "race_checked"])
def checked(request):
    return request.getfixturevalue(request.param)
