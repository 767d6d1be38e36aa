"""Run small fits side by side. Each is too small to gain from threads."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import torch


@contextmanager
def in_background[T](jobs: Sequence[Callable[[], T]], *, allowed: bool) -> Iterator[Iterator[T]]:
    """Yield the jobs' results, which spare cores work on while the block runs.

    The workers are forked, as a DataLoader's are, since a fresh process takes longer to import
    torch than to fit. Where that is unsafe, each job runs when its result is asked for.
    """
    threads = torch.get_num_threads()
    can_fork = sys.platform == "linux" and not torch.cuda.is_available()
    can_fork &= not multiprocessing.current_process().daemon
    if not (allowed and can_fork and jobs and threads > 1):
        yield (job() for job in jobs)
        return
    torch.set_num_threads(1)  # A forked process would hang on its parent's OpenMP threads.
    try:
        context, quit_at_ctrl_c = (
            multiprocessing.get_context("fork"),
            (signal.SIGINT, signal.SIG_DFL),
        )
        with ProcessPoolExecutor(len(jobs), context, signal.signal, quit_at_ctrl_c) as pool:
            futures = [pool.submit(job) for job in jobs]
            yield (future.result() for future in futures)
    finally:
        torch.set_num_threads(threads)
