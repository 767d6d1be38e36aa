"""The CUDA back end's own code, run on host threads under the sanitizers."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
import torch
from clouds import cloud
from numpy.testing import assert_array_equal

import fnnfast

HERE = Path(__file__).parent
CRITERIA = ["kennel", "paper", "gilpin"]

pytestmark = [
    pytest.mark.skipif(
        sys.platform != "linux" or not shutil.which("g++"), reason="needs g++ on Linux"
    ),
]
both_searches = pytest.mark.parametrize("pruning", [False, True], ids=["brute", "pruned"])


def build(folder, sanitizers):
    program = folder / "host_cuda"
    flags = ["-std=c++20", "-O1", "-ffp-contract=off", "-pthread", "-fno-sanitize-recover=all"]
    # The stand-in header must come first on the path.
    includes = [f"-I{HERE}", f"-I{HERE.parents[1] / 'csrc'}"]
    subprocess.run(
        ["g++", *flags, f"-fsanitize={sanitizers}", *includes, HERE / "main.cpp", "-o", program],
        check=True,
    )
    return program


@pytest.fixture(scope="module")
def memory_checked(tmp_path_factory):
    return build(tmp_path_factory.mktemp("asan"), "address,undefined,float-cast-overflow")


@pytest.fixture(scope="module")
def race_checked(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tsan"), "thread")


def run(
    program,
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
    """`z` is (models, B, L)."""
    search = [k, theiler, *(rows or (0, z.shape[1])), CRITERIA.index(criterion), 3.0, 2.0]
    form = [processors, int(pruning), z.itemsize, int(times is not None), *z.shape]
    payload = z.tobytes() + (
        b"" if times is None else np.tile(times, len(z)).astype(float).tobytes()
    )
    # Older sanitizer runtimes cannot cope with the address randomisation of newer kernels.
    command = ["setarch", "-R", program, result, *map(str, form + search)]
    done = subprocess.run(command, input=payload, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def counts(program, z, k, **options):
    return np.frombuffer(run(program, "counts", z, k, **options), np.int64).reshape(len(z), -1)


def lists(program, z, k, **options):
    raw = run(program, "lists", z, k, **options)
    entries, shape = len(raw) // (8 + z.itemsize), (len(z), z.shape[2], -1, k)
    indices = np.frombuffer(raw, np.int64, entries).reshape(shape)
    return np.frombuffer(raw, z.dtype, offset=8 * entries).reshape(shape), indices


@both_searches
@pytest.mark.parametrize(
    ("kind", "shape", "dtype", "k", "criterion"),
    [
        ("gaussian", (131, 7), np.float32, 1, "kennel"),
        ("grid", (201, 4), np.float32, 1, "paper"),
        ("curve", (97, 6), np.float64, 1, "gilpin"),
        ("equal", (100, 3), np.float32, 2, "kennel"),
        ("grid", (210, 3), np.float32, 5, "gilpin"),
        ("duplicates", (150, 6), np.float64, 7, "paper"),
        ("scales", (40, 35), np.float32, 3, "kennel"),
        ("offset", (2, 2), np.float32, 1, "paper"),
    ],
)
def test_counts_match_the_oracle(memory_checked, pruning, kind, shape, dtype, k, criterion):
    z = cloud(kind, *shape, dtype=dtype)
    actual = counts(memory_checked, z[None], k, pruning=pruning, criterion=criterion)
    assert_array_equal(actual[0], oracle.counts(z, k, criterion, rtol=3.0))


@both_searches
@pytest.mark.parametrize("k", [1, 6, 74])
def test_lists_of_several_models_with_windows_and_queries(memory_checked, pruning, k):
    z = np.stack([cloud(kind, 75, 3) for kind in ("grid", "gaussian", "curve")])
    z[1, 9, 2] = np.nan
    times = np.arange(75) // 2
    found = lists(memory_checked, z, k, pruning=pruning, times=times, theiler=4, rows=(0, 41))
    for model in (0, 2):
        expected = oracle.neighbors(z[model], k, times, 4, queries=41)
        assert_array_equal(found[0][model], expected[0])
        assert_array_equal(found[1][model], expected[1])
    assert np.isnan(found[0][1]).all()
    assert (found[1][1] == -1).all()


@both_searches
def test_the_ranks_shares_add_up(memory_checked, pruning):
    z = cloud("curve", 90, 3)
    shares = [(0, 37), (37, 37), (37, 90)]
    total = sum(counts(memory_checked, z[None], 2, pruning=pruning, rows=rows) for rows in shares)
    assert_array_equal(total[0], oracle.counts(z, 2, rtol=3.0))


def test_a_tree_that_takes_two_launches_to_enclose(memory_checked):
    z = cloud("curve", 9000, 2)
    found = lists(memory_checked, z[None], 2, pruning=True, rows=(0, 8))[1]
    assert_array_equal(found[0], fnnfast.prefix_neighbors(torch.from_numpy(z), 2, queries=8)[1])


def test_the_loss_matches_the_oracle(memory_checked):
    z = cloud("gaussian", 50, 4, dtype=np.float64)
    terms = np.frombuffer(run(memory_checked, "loss", z[None]), z.dtype)[4:]
    np.testing.assert_allclose(terms[0], oracle.loss(z, rtol=3.0))
    assert_array_equal(terms[2:5], oracle.fractions(z, rtol=3.0))


def test_distances_match_the_oracle(memory_checked):
    z = np.stack([cloud("gaussian", 23, 5, seed) for seed in range(2)])
    actual = np.frombuffer(run(memory_checked, "distances", z), z.dtype).reshape(2, 23, 23, 5)
    assert_array_equal(actual, [oracle.distances(model) for model in z])


@both_searches
@pytest.mark.parametrize("k", [1, 3])
def test_no_races(race_checked, pruning, k):
    z = cloud("grid", 140, 3)
    actual = counts(race_checked, z[None], k, pruning=pruning, processors=8, rows=(0, 70))
    assert_array_equal(actual[0], oracle.counts(z, k, rtol=3.0, queries=70))


def test_no_races_when_blocks_take_several_tasks(race_checked):
    z = np.stack([cloud("gaussian", 130, 6, seed) for seed in range(4)])
    actual = counts(race_checked, z, 1, pruning=True)
    assert_array_equal(actual, [oracle.counts(model, 1, rtol=3.0) for model in z])
