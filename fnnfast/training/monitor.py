"""The history of a run, its early stopping, and its check for divergence."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

History = dict[str, NDArray]

# Inputs are standardised, so a network that only outputs zeros has an error of 1.
_DIVERGED_ERROR = 1e3
_SETTLED = 0.02  # of the penalty


class DivergenceError(RuntimeError):
    """Training ran away, so there is no embedding."""

    def __str__(self) -> str:
        return f"training diverged: {self.args[0]}; lower learning_rate or the penalty's strength"


class Monitor:
    """Follows each of ``n_models`` models, from losses reported every few steps.

    With ``patience``, a model stops after that many reports without a new lowest
    validation error, and `finish` gives it the weights that it had at the lowest. Closing a
    unit raises that error, so the count starts again whenever the penalty moves.
    """

    def __init__(self, objective: nn.Module, n_models: int, patience: int | None) -> None:
        self._patience = patience
        self._rows: list[list[dict[str, float]]] = [[] for _ in range(n_models)]
        self._best_rows = [0] * n_models
        self._running = list(range(n_models))
        state = [tensor.detach() for tensor in (*objective.parameters(), *objective.buffers())]
        self._state = state if n_models > 1 else [tensor.unsqueeze(0) for tensor in state]
        self._best_state = [tensor.clone() for tensor in self._state] if patience else []

    @property
    def all_stopped(self) -> bool:
        return not self._running

    def report(self, step: int, losses: Tensor, validation: Tensor | None) -> None:
        """Record mean errors and penalties, shaped (2, models), and any validation errors."""
        errors, penalties = losses.tolist()
        for model in self._running:
            error, penalty = errors[model], penalties[model]
            if not np.isfinite(error + penalty):
                raise DivergenceError(f"the loss is {error + penalty} by step {step}")
            row = {"step": step, "loss": error + penalty}
            row |= {"reconstruction": error, "penalty": penalty}
            if validation is not None:
                row["validation"] = validation[model].item()
            self._rows[model].append(row)
        if self._patience:
            self._keep_best(self._patience)

    def finish(self) -> list[History]:
        """Restore the best weights if stopping early, and return each model's history."""
        if self._patience and self._rows[0]:
            for tensor, best in zip(self._state, self._best_state, strict=True):
                tensor.copy_(best)
        for rows, best_row in zip(self._rows, self._best_rows, strict=True):
            kept = rows[best_row if self._patience else -1]["reconstruction"] if rows else 0.0
            if kept > _DIVERGED_ERROR:
                raise DivergenceError(f"the error is {kept:.3g} times the variance of the series")
        return [_as_columns(rows) for rows in self._rows]

    def _keep_best(self, patience: int) -> None:
        latest = len(self._rows[self._running[0]]) - 1
        for model in self._running:
            rows = self._rows[model]
            now, best = rows[latest], rows[self._best_rows[model]]
            moved = abs(now["penalty"] - best["penalty"]) > _SETTLED * abs(best["penalty"])
            if moved or now["validation"] < best["validation"]:
                self._best_rows[model] = latest
        improved = [model for model in self._running if self._best_rows[model] == latest]
        index = torch.tensor(improved, dtype=torch.int64, device=self._state[0].device)
        for tensor, kept in zip(self._state, self._best_state, strict=True):
            kept[index] = tensor[index]
        self._running = [m for m in self._running if latest - self._best_rows[m] < patience]


def _as_columns(rows: list[dict[str, float]]) -> History:
    names = list(rows[0]) if rows else ["step", "loss", "reconstruction", "penalty"]
    return {name: np.array([row[name] for row in rows]) for name in names}
