"""Run under torchrun: end right after the loss, while Gloo's threads lag as on a busy machine."""

import os
import sys
import time

import torch
import torch.distributed as dist

from fnnfast import FNNLoss

dist.init_process_group("gloo")
penalty = FNNLoss(1.0, group=dist.group.WORLD)
cores = sorted(os.sched_getaffinity(0))
for thread in map(int, os.listdir("/proc/self/task")):
    os.sched_setaffinity(thread, {cores[dist.get_rank() % len(cores)]})
    if thread != os.getpid():
        os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))

sys.setswitchinterval(10)  # A thread that wants the GIL now waits until the exit.
for _ in range(2):
    penalty(torch.randn(50, 3))
dist.destroy_process_group()
end = time.monotonic() + 0.3
while time.monotonic() < end:
    pass
