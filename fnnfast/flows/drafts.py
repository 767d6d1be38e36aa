"""First drafts of flows of several sizes, trained side by side on their own forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from fnnfast import training
from fnnfast._devices import full_precision
from fnnfast.flows.model import HIDDEN, Layer, Model, box_around, features
from fnnfast.flows.steps import Coding
from fnnfast.series.sampling import MANY
from fnnfast.series.windows import Windows
from fnnfast.training.runtime import one_thread

ENCODER_WIDTH = 32
BATCH = 64
AHEAD = 2, 8  # steps: a cycle, within these limits
LEARNING_RATE = 0.08
PACE = 0.25  # of the state's change, so that its weights learn more slowly than the read-out's
AGREEMENT, SIZE = 0.1, 0.01  # the weights of the terms beside the forecasts' errors
FIRST_NOISE, DRIFT = 0.01, 0.03


class Drafts(nn.Module):
    """Each matrix has a first axis of models. The units past a model's size stay at zero."""

    used: Tensor

    def __init__(self, sizes: Sequence[int], inputs: int, values: int, ahead: int) -> None:
        super().__init__()
        units, self.checks = max(sizes), sorted({-(-ahead // 2), ahead})
        used = torch.arange(units) < torch.tensor(sizes)[:, None, None]
        self.register_buffer("used", used.float())

        def layers(*shapes: tuple[int, int]) -> nn.ParameterList:
            draws = (torch.rand(len(sizes), rows + 1, columns) for rows, columns in shapes)
            return nn.ParameterList((2 * draw - 1) / draw.shape[1] ** 0.5 for draw in draws)

        wide = ENCODER_WIDTH
        self.encoder = layers((inputs, wide), (wide, wide), (wide + inputs, units))
        self.map = layers((units, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN + units, units + values))
        with torch.no_grad():  # The state starts as principal components that stand still.
            self.encoder[2].mul_(0.1)[:, wide:-1] += torch.eye(inputs, units)
            self.map[2][..., :units] *= 0.1

    def forward(self, inputs: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Take inputs at the start and at each check, and the values of each step; NaN is a gap."""
        models, _, units = self.used.shape
        *hidden, last = map(Layer.of, self.encoder)
        rows = inputs.nan_to_num().flatten(0, 1).expand(models, -1, -1)
        state, *later = (last(features(rows, *hidden)) * self.used).chunk(len(inputs), dim=1)
        size = (state.var(1, keepdim=True) + 1 - self.used).sqrt()

        *layers, both = self._map()
        first, second, move, read = map(Layer.of, (*layers, both[..., :units], both[..., units:]))
        seen: list[Tensor] = []
        astray: list[Tensor] = []
        for step in range(1, len(values) + 1):
            seen.append(features(state, first, second))
            state = state + move(seen[-1])
            if step in self.checks:
                astray.append((state - later[len(astray)]) / size)
        wrong = read(torch.cat(seen, 1)) - values.nan_to_num().flatten(0, 1)
        shares = torch.cat(astray, 1).square().sum(2) / self.used.sum(2)
        error = _mean_root(wrong.square().mean(2), values)
        penalty = AGREEMENT * _mean_root(shares, inputs[1:]) + SIZE * size.log().square().mean(
            (1, 2)
        )
        # The gradient is that of the logarithm, so that it does not fade as the errors do.
        total = (error + penalty).log()
        return error.detach() + (total - total.detach()), penalty.detach()

    def models(self, inputs: np.ndarray) -> Iterator[Model]:
        """Yield each model without its unused units, in a box around the states of ``inputs``."""
        encoder, layers = (
            [matrix.detach().cpu().double().numpy() for matrix in part]
            for part in (self.encoder, self._map())
        )
        most = self.used.shape[2]
        for i, units in enumerate(self.used.sum((1, 2)).int().tolist()):
            first, second, last = (matrix[i] for matrix in layers)
            unused = np.arange(units, most)
            last = np.delete(np.delete(last, HIDDEN + unused, 0), unused, 1)
            weights = np.concatenate([np.delete(first, unused, 0), second, last.T], axis=None)
            own = encoder[0][i], encoder[1][i], encoder[2][i, :, :units]
            noise = np.full(last.shape[1] - units, FIRST_NOISE)
            model = Model(*own, weights, np.empty((2, units)), noise, DRIFT)
            yield replace(model, box=box_around(model.encode(inputs)))

    def _map(self) -> tuple[Tensor, Tensor, Tensor]:
        first, second, last = self.map
        values = last.shape[2] - self.used.shape[2]
        return first, second, last * nn.functional.pad(PACE * self.used, (0, values), value=1)


def draft(
    coding: Coding,
    windows: Windows,
    taught: Windows,
    cycle: float,
    sizes: Sequence[int],
    options: training.TrainingOptions,
    seed: int,
    device: torch.device,
) -> tuple[list[Model], training.Run]:
    """Train a model of each size to forecast from the ``taught`` among the windows."""
    recording, origins = taught.recording, taught.spread(MANY).ends
    ahead = round(np.clip(cycle / coding.length, *AHEAD))
    moved = recording.moved(origins, coding.length * np.arange(ahead + 1)[:, None])
    moved[moved + coding.length > taught.ends[-1]] = -1
    values = np.array([coding.values(recording, positions) for positions in moved[:-1]])

    with (
        training.private_randomness(seed, device),
        full_precision(device),
        one_thread(device.type == "cpu"),
    ):
        with torch.device("cpu"):
            drafts = Drafts(sizes, coding.filters.shape[1], values.shape[2], ahead).float()
        inputs = np.array([coding.inputs(windows, at) for at in (origins, *moved[drafts.checks])])
        tables = [torch.tensor(a, dtype=torch.float32, device=device) for a in (inputs, values)]
        picks = torch.randint(len(origins), (options.n_steps, BATCH), device=device)
        batches = (tuple(table.index_select(1, rows) for table in tables) for rows in picks)
        run = training.train(drafts.to(device), batches, options, n_models=len(sizes))
    return list(drafts.models(inputs[0])), run


def _mean_root(squares: Tensor, table: Tensor) -> Tensor:
    """Average over the table's whole rows. The root keeps the forecasts that fail from ruling."""
    known = table[..., 0].isfinite().flatten()
    return ((squares + 1e-3).sqrt() * known).sum(1) / known.sum().clamp(min=1)
