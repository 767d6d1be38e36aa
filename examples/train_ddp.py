"""Train one autoencoder on several GPUs, or CPU processes, with the penalty over the whole batch.

torchrun --nproc-per-node 2 examples/train_ddp.py
"""

import argparse
import os
import time

import torch
import torch.distributed as dist
from torch import Tensor, nn

import fnnfast


class Autoencoder(nn.Module):
    def __init__(self, window: int, units: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(window, 32), nn.ELU(), nn.Linear(32, units))
        self.neck = fnnfast.FNNBottleneck(units, group=dist.group.WORLD)
        self.decoder = nn.Sequential(nn.Linear(units, 32), nn.ELU(), nn.Linear(32, window))

    def forward(self, windows: Tensor, times: Tensor) -> tuple[Tensor, Tensor]:
        z, penalty = self.neck(self.encoder(windows), times)
        return self.decoder(z), penalty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=1024, help="rows on each rank")
    args = parser.parse_args()

    device = torch.device("cpu")
    if torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"]):
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    torch.manual_seed(dist.get_rank())  # DDP copies rank 0's weights; the batches must differ.

    series = torch.tensor(fnnfast.datasets.lorenz(10_000, dt=0.02).observed, device=device).float()
    windows = ((series - series.mean()) / series.std()).unfold(0, 20, 1)
    model = nn.parallel.DistributedDataParallel(Autoencoder(20, 16).to(device))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

    for _ in range(args.steps):
        rows = torch.randint(len(windows), (args.batch,), device=device)
        # With `rows` as times, a window drawn twice is not its own neighbour.
        rebuilt, penalty = model(windows[rows], rows)
        loss = nn.functional.mse_loss(rebuilt, windows[rows]) + penalty
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    if dist.get_rank() == 0:
        print("active units:", model.module.neck.active_units.tolist())
    dist.destroy_process_group()
    # Gloo's threads need the GIL to free DDP's last exchange, and abort if Python has left.
    time.sleep(0.2)


if __name__ == "__main__":
    main()
