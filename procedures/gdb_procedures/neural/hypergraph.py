"""BIPNN (Bai, Yang, Bai, Zhang and Jiang): a hypergraph network, trained without labels on one program."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, vstack
from torch import Tensor, nn

from gdb_procedures.arrays import Bytes
from gdb_procedures.binary.penalties import least_of_each, stakes, violation_subsets
from gdb_procedures.binary.program import Program
from gdb_procedures.binary.reduce import split
from gdb_procedures.binary.search import opening_prices
from gdb_procedures.binary.terms import Terms, joined
from gdb_procedures.budget import Budget
from gdb_procedures.neural.device import choose_device, dense, operator_of, product, running
from gdb_procedures.options import SearchOptions
from gdb_procedures.progress import Step

__all__ = ["choose_device", "propose"]

_WIDTH, _LAYERS = 32, 2
#: For each variable's own vector, and for the layers that all share.
_LEARNING_RATE, _SHARED_RATE = 0.15, 0.001
#: The annealing weight, in typical slopes of the objective: from favouring doubt to favouring 0 and 1.
_GAMMA = (-0.25, 0.02)
#: Maps and steps shrink as the program grows, to keep to so many numbers in a step and in all.
_MAPS, _STEPS = (4, 32), (150, 1000)
_STEP_SIZE, _RUN_SIZE, _GPU_FACTOR = 4e6, 1e9, 30
#: The share of a time limit that the network takes when a search follows it.
_SHARE = 0.25


def _incidence(terms: Terms, variables: int) -> csr_array:
    """A row for each hyperedge. Column v is the variable v, and column n + v its negation."""
    columns = (terms.literals >> 1) + variables * (terms.literals & 1)
    return csr_array((np.ones(len(columns)), columns, terms.start), (len(terms.row), 2 * variables))


class Relaxation:
    """The expected objective and penalties of independent choices, for all maps at once, in sparse products.

    Short constraints count through their violation subsets, and the others through a hinge on their expected value.
    """

    def __init__(self, program: Program, device: torch.device) -> None:
        n, (subsets, short) = program.variables, violation_subsets(program.constraints)
        penalties = subsets._replace(coefficient=least_of_each(subsets, stakes(program)))
        _, linear, pairs, higher = split(joined([program.objective, penalties.take(penalties.degree > 0)]), n)
        hinged = program.constraints.only(~short)
        long = joined([higher.into(0), hinged.terms._replace(row=hinged.terms.row + 1)])
        incidence = _incidence(long, n)
        squares = (pairs**2).sum(1) + np.bincount(
            higher.literals >> 1, (higher.coefficient**2 * 4.0 ** (2 - higher.degree))[higher.owner], n
        )
        self.unit = float(np.sqrt(squares).mean() or abs(linear).mean() or 1)
        sums = csr_array((long.coefficient, (long.row, np.arange(len(long.row)))), (len(hinged.low) + 1, len(long.row)))
        prices = np.append(1, opening_prices(program._replace(constraints=hinged))) / self.unit
        self._linear, self._pairs = dense(linear / self.unit, device), operator_of(pairs / self.unit, device)
        self._incidence, self._sums = operator_of(incidence, device), operator_of(diags_array(prices) @ sums, device)
        self._low, self._high = (dense(prices[1:] * bound, device)[:, None] for bound in (hinged.low, hinged.high))
        self.size = 8 * n + pairs.nnz // 4 + 2 * len(long.row) + incidence.nnz // 2
        self.hyperedges = incidence[:, :n] + incidence[:, n:]
        self.neighbours = abs(pairs.sign())

    def __call__(self, logits: Tensor, multipliers: Tensor | float) -> tuple[Tensor, Tensor]:
        """Logits (variables, maps) give each map's objective with its penalties, and each hinge's excess."""
        chance = logits.sigmoid()
        total = self._linear @ chance + (chance * product(*self._pairs, chance)).sum(0) / 2
        if not self._incidence.forward.shape[0]:
            return total, total[None][:0]
        logs = nn.functional.logsigmoid(torch.cat([logits, -logits]))
        rows = product(*self._sums, product(*self._incidence, logs).clamp(min=-50).exp())
        excess = torch.maximum(self._low - rows[1:], rows[1:] - self._high)
        return total + rows[0] + (multipliers * excess.relu()).sum(0), excess


class HypergraphNetwork(nn.Module):
    """Each variable has a learnt vector, and hears the mean of its hyperedges' means. A head gives the maps."""

    def __init__(self, relaxation: Relaxation, maps: int, device: torch.device) -> None:
        super().__init__()
        members, neighbours = relaxation.hyperedges, relaxation.neighbours
        degree = diags_array(1 / np.maximum(members.sum(0) + neighbours.sum(0), 1))
        # An edge is a hyperedge of two, and needs no state of its own.
        own = diags_array(np.ones(neighbours.shape[0]))
        self._gather = operator_of(vstack([diags_array(1 / np.maximum(members.sum(1), 1)) @ members, own]), device)
        self._scatter = operator_of(degree @ vstack([members, neighbours]).T, device)
        self.embedding = nn.Parameter(0.1 * torch.randn(neighbours.shape[0], _WIDTH))
        self.layers = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(_LAYERS))
        self.head = nn.Linear(_WIDTH, maps, bias=False)
        nn.init.orthogonal_(self.head.weight).requires_grad_(False)  # If it learns, the maps grow alike.

    def forward(self) -> Tensor:
        state: Tensor = self.embedding
        for layer in self.layers:
            state = state + layer(product(*self._scatter, product(*self._gather, state))).tanh()
        return self.head(state)  # type: ignore[no-any-return]


class FreeLogits(nn.Module):
    """The same loss without a network, for comparison."""

    def __init__(self, relaxation: Relaxation, maps: int, _: torch.device) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.1 * torch.randn(relaxation.neighbours.shape[0], maps))

    def forward(self) -> Tensor:
        return self.embedding


def propose(
    program: Program, device: torch.device, options: SearchOptions, budget: Budget, model: type = HypergraphNetwork
) -> list[Bytes]:
    """The rounded maps, the best first."""
    relaxation, room = Relaxation(program, device), _GPU_FACTOR if device.type == "cuda" else 1
    maps = int(np.clip(room * _STEP_SIZE // relaxation.size, *_MAPS))
    steps = int(np.clip(room * _RUN_SIZE // (relaxation.size * maps), *_STEPS))
    start, share = budget.elapsed(), 0.95 if options.refine == "none" else _SHARE
    seconds = np.inf if budget.time_limit is None else max(share * (budget.time_limit - start), 1e-3)
    with running(options.concurrency, options.random_seed):
        network = model(relaxation, maps, device).to(device)
        shared = [each for each in network.parameters() if each is not network.embedding]
        groups: list[dict[str, Any]] = [{"params": [network.embedding]}, {"params": shared, "lr": _SHARED_RATE}]
        optimiser = torch.optim.Adam(groups, _LEARNING_RATE, betas=(0.9, 0.99), fused=True)
        multipliers: Tensor | float = 0.3
        for step in range(steps):
            done = max(step / steps, (budget.elapsed() - start) / seconds)
            if done >= 1 or budget.halted:
                break
            logits, gamma = network(), _GAMMA[0] + done * (_GAMMA[1] - _GAMMA[0])
            loss, excess = relaxation(logits, multipliers)
            optimiser.zero_grad()
            torch.autograd.backward(loss.sum() + gamma * (1 - (logits / 2).tanh() ** 2).sum())
            optimiser.step()
            multipliers = (multipliers * (0.99 + 0.03 * (excess > 0))).clamp(1e-2, 1e3)
            budget.progress(Step("Training", step + 1, steps))
        with torch.no_grad():
            chosen = network() > 0
            order = relaxation(40.0 * chosen - 20, 1e3)[0].argsort()
            return list(chosen.T[order].to(torch.uint8).cpu().numpy())
