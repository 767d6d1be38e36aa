"""Many models of one architecture, trained as one."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

from fnnfast.losses import Penalty
from fnnfast.networks import LSTM
from fnnfast.training.objective import Objective


class Ensemble(nn.Module):
    """Objectives that differ only in their weights and their penalty's strength.

    It is called like an `Objective` whose arguments and results have a first axis of
    models. Each layer, and the neighbour search, then runs once for all of them.
    """

    strengths: Tensor

    def __init__(self, members: Sequence[Objective]) -> None:
        super().__init__()
        weights, buffers = stack_module_state(list(members))
        self._state = {
            name: nn.Parameter(weight, weight.requires_grad) for name, weight in weights.items()
        } | buffers
        self.weights = nn.ParameterList(self._state[name] for name in weights)
        for i, buffer in enumerate(buffers.values()):
            self.register_buffer(f"buffer_{i}", buffer)

        template = copy.deepcopy(members[0])
        for module in template.modules():
            if isinstance(module, LSTM):
                module.cellwise = True
        if isinstance(template.penalty, Penalty):
            template.penalty.strength = 1.0
        strengths = [m.penalty.strength if isinstance(m.penalty, Penalty) else 1.0 for m in members]
        self.register_buffer("strengths", self.weights[0].new_tensor(strengths))
        # Tuples keep these modules' own weights out of parameters().
        self._members, self._template = tuple(members), (template,)

    def forward(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        template = self._template[0].train(self.training)

        def run_member(state: dict[str, Tensor], *arguments: Tensor) -> tuple[Tensor, Tensor]:
            return functional_call(template, state, arguments)

        errors, penalties = vmap(run_member, randomness="different")(self._state, *batch)
        return errors, penalties * self.strengths

    @torch.no_grad()
    def update_members(self) -> None:
        """Copy the trained weights and statistics back into the separate objectives."""
        for i, member in enumerate(self._members):
            for name, tensor in (*member.named_parameters(), *member.named_buffers()):
                tensor.copy_(self._state[name][i])
