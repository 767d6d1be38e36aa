"""The compiled kernels. Arguments named for tensors are their addresses."""

from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

has_openmp: bool
flow_hidden: int
flow_max_units: int
flow_max_values: int
cuda_version: str  # Empty, and the cuda_ functions absent, in a build without CUDA.

class Batch:
    def __init__(
        self, z: int, times: int, is_double: bool, models: int, rows: int, units: int, /
    ) -> None: ...

class Request:
    def __init__(self, k: int, theiler: float, begin: int, end: int, /) -> None: ...
    def count_into(self, counts: int, criterion: int, rtol: float, atol: float, /) -> None: ...
    def weigh_into(
        self,
        strength: float,
        cutoff: float,
        monotone: bool,
        soft: bool,
        spared: float,
        momentum: float,
        smoothed: int,
        loss: int,
        slopes: int,
        fractions: int,
        /,
    ) -> None: ...
    def list_into(self, distances: int, indices: int, /) -> None: ...

class Hardware:
    def __init__(self, instruction_set: str, threads: int, /) -> None: ...

class FloatIndex:
    def __init__(
        self, rows: _Array, times: _Array, units: int, grain: int, hardware: Hardware, /
    ) -> None: ...
    def nearest(
        self,
        queries: FloatIndex,
        theiler: float,
        distances: _Array,
        indices: _Array,
        hardware: Hardware,
        /,
    ) -> None: ...
    def count_pairs(
        self, limits: _Array, window: float, counts: _Array, hardware: Hardware, /
    ) -> None: ...
    def list_pairs(
        self, limit: float, theiler: float, pairs: _Array, hardware: Hardware, /
    ) -> None: ...

DoubleIndex = FloatIndex  # The same methods, on float64.

class RecurrenceMatrix:
    def __init__(
        self, rows: _Array, first: _Array, instruction_set: str, threads: int, /
    ) -> None: ...
    def lines(self, limit: float, /) -> tuple[_Array, _Array]: ...
    def shell(self, inner: float, outer: float, stride: int, /) -> tuple[int, int, _Array]: ...
    def bin(self, limit: float, edges: _Array, /) -> _Array: ...

def simplex_at_offsets(
    rows: _Array,
    neighbors: _Array,
    weights: _Array,
    offsets: _Array,
    blocks: _Array,
    instruction_set: str,
    threads: int,
    /,
) -> _Array: ...
def simplex_from_lists(
    distances: _Array,
    indices: _Array,
    known: _Array,
    truth: _Array,
    instruction_set: str,
    threads: int,
    /,
) -> _Array: ...
def simplex_from_scan(
    states: _Array,
    times: _Array,
    theiler: int,
    widths: _Array,
    known: _Array,
    instruction_set: str,
    threads: int,
    /,
) -> _Array: ...
def smap(
    states: _Array,
    design: _Array,
    outcomes: _Array,
    queries: _Array,
    excluded: _Array,
    theta: float,
    instruction_set: str,
    threads: int,
    /,
) -> _Array: ...
def flow_run(
    weights: _Array,
    box: _Array,
    values: int,
    starts: _Array,
    steps: int,
    with_jacobians: bool,
    instruction_set: str,
    threads: int,
    /,
) -> tuple[_Array, ...]: ...
def flow_filter(
    weights: _Array,
    box: _Array,
    noise: _Array,
    drift: float,
    observed: _Array,
    anchors: _Array,
    breaks: _Array,
    with_slopes: bool,
    instruction_set: str,
    /,
) -> tuple[_Array, ...]: ...
def solve_positive(matrices: _Array, sides: _Array, threads: int, /) -> _Array: ...
def pairs_in_window(ascending: _Array, window: float, /) -> int: ...
def instruction_sets() -> list[str]: ...
def cpu_search(
    batch: Batch, request: Request, pruning: bool | None, instruction_set: str, threads: int, /
) -> None: ...
def cpu_distances(batch: Batch, out: int, threads: int, /) -> None: ...
def cuda_probe() -> str: ...
def cuda_scratch_bytes(batch: Batch, request: Request, pruning: bool | None, /) -> int: ...
def cuda_search(
    batch: Batch, request: Request, pruning: bool | None, scratch: int, stream: int, /
) -> None: ...
def cuda_distances(batch: Batch, out: int, stream: int, /) -> None: ...
