"""Train the multi-map GCN on generated graphs, or tune it on a graph of the user's."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gdb_procedures.arrays import Array, offsets
from gdb_procedures.budget import run_all
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.neural import cover_gcn
from gdb_procedures.neural.device import choose_device, dense, running
from gdb_procedures.neural.examples import Example, generated_example, sampled_example
from gdb_procedures.neural.layers import incidence
from gdb_procedures.progress import Progress, Step, silent

_BATCH = 4
_LEARNING_RATE, _TUNING_RATE = 3e-3, 5e-4


def train(
    output: Path,
    *,
    graphs: int,
    steps: int,
    seed: int,
    device: str,
    own: CoverProblem | None = None,
    progress: Progress = silent,
) -> float:
    """Write weights to `output`, and return the share of examples whose labels are proven optimal.

    With a problem of the user's `own`, the shipped weights are tuned on regions of it.
    On one kind of CPU, a seed gives the same weights each time.
    """
    random, where = np.random.default_rng(seed), choose_device(device)
    make = generated_example if own is None else partial(sampled_example, own)
    examples: list[Example] = []
    while len(examples) < graphs:
        progress(Step("Labelling graphs", len(examples), graphs))
        streams = random.spawn(min(graphs - len(examples), 50))
        examples += run_all([partial(make, stream) for stream in streams], min(os.cpu_count() or 1, 8))
    with running(1, seed):
        network, rate = cover_gcn.CoverGCN().to(where), _LEARNING_RATE if own is None else _TUNING_RATE
        nn.init.constant_(network.maps.bias, -2.0)
        if own is not None:
            network.load_state_dict(cover_gcn.load(cover_gcn.SHIPPED_WEIGHTS, where).state_dict())
        optimiser = torch.optim.AdamW(network.parameters(), rate, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.05)
        for step in range(steps):
            batch = [examples[i] for i in random.integers(graphs, size=_BATCH)]
            optimiser.zero_grad()
            torch.autograd.backward(_loss(network, batch, random, where))
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            progress(Step("Training", step + 1, steps))
    cover_gcn.save(network, output)
    return sum(example.proven for example in examples) / graphs


def hindsight_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The least cross-entropy of any map (columns, maps) against any label (columns, labels).

    Only the nearest map is corrected, so the maps learn different optima and not their average.
    """
    return (nn.functional.softplus(logits).sum(0)[:, None] - logits.T @ labels).min()


def _loss(
    network: cover_gcn.CoverGCN,
    batch: list[Example],
    random: np.random.Generator,
    device: torch.device,
) -> Tensor:
    union = _disjoint_union([example.instance for example in batch])
    rows = np.vstack([example.row_features for example in batch])
    columns = cover_gcn.with_noise(np.vstack([example.column_features for example in batch]), random)
    logits = network(dense(rows, device), dense(columns, device), incidence(union, device, normalised=True))
    pieces = logits.split([example.instance.columns for example in batch])
    losses = [
        hindsight_loss(piece, dense(example.labels, device)) for piece, example in zip(pieces, batch, strict=True)
    ]
    return torch.stack(losses).sum() / union.columns * 8


def _disjoint_union(instances: list[Instance]) -> Instance:
    def joined(starts: list[Array], lists: list[Array], widths: list[int]) -> tuple[Array, Array]:
        shifted = [items + np.uint32(shift) for items, shift in zip(lists, offsets(np.array(widths)), strict=False)]
        return offsets(np.concatenate([np.diff(start) for start in starts])), np.concatenate(shifted)

    row_start, row_columns, column_start, column_rows, cost = map(list, zip(*instances, strict=True))
    return Instance(
        *joined(row_start, row_columns, [instance.columns for instance in instances]),
        *joined(column_start, column_rows, [instance.rows for instance in instances]),
        np.concatenate(cost),
    )
