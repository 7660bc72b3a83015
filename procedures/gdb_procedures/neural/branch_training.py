"""Train the branching networks to imitate strong branching."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from gdb_procedures.arrays import Array
from gdb_procedures.branching.examples import Example, labelled_tree
from gdb_procedures.branching.features import COLUMN_FEATURES, ROW_FEATURES, view_of
from gdb_procedures.branching.networks import FORMAT, NETWORKS, SMALL, Shapes, Weights
from gdb_procedures.errors import InputError
from gdb_procedures.neural.device import choose_device, dense, running
from gdb_procedures.progress import Progress, Step, log, silent

_BATCH, _LEARNING_RATE = 32, 4e-3
#: The target is each candidate's share of the scores raised to this power: near ties are nearly as good as the best.
_SHARPNESS = 4


def train(output: Path, *, graphs: int, steps: int, seed: int, device: str, progress: Progress = silent) -> int:
    """Write the weights of both networks to `output`, and return the number of labelled nodes."""
    random, where = np.random.default_rng(seed), choose_device(device)
    examples: list[Example] = []
    # SCIP's callbacks hold the interpreter's lock, so threads would take turns.
    with ProcessPoolExecutor(
        min(os.cpu_count() or 1, 16, graphs), get_context("spawn"), log.setLevel, (logging.ERROR,)
    ) as pool:
        for done, tree in enumerate(pool.map(labelled_tree, random.spawn(graphs)), 1):
            examples += tree
            progress(Step("Labelling search trees", done, graphs))
    if not examples:
        raise InputError("None of these graphs needed a search tree. Ask for more graphs.")
    with running(1, seed):
        trained = {name: imitate(name, examples, steps, where, progress) for name in NETWORKS}
    save_file(
        {f"{name}/{key}": value.cpu() for name in trained for key, value in trained[name].items()}, output, FORMAT
    )
    return len(examples)


def imitate(name: str, examples: Sequence[Example], steps: int, device: torch.device, progress: Progress) -> Weights:
    network, pairs = NETWORKS[name], name == "2-fgnn"
    if pairs:  # Its cost is cubic, and it runs on small instances only.
        examples = [each for each in examples if each.instance.columns <= SMALL] or examples
    steps, size = (max(steps // 8, 40), _BATCH // 8) if pairs else (steps, _BATCH)
    views = [view_of(example.instance, example.node) for example in examples]
    rows, columns, matrix = (_padded([view[i] for view in views], device) for i in range(3))
    target = _padded([(example.scores / example.scores.max()) ** _SHARPNESS for example in examples], device)
    target /= target.sum(1, keepdim=True)
    sizes = np.array([view.matrix.shape for view in views])
    by_size = np.argsort(sizes.prod(1), kind="stable")

    def loss(weights: Weights) -> Tensor:
        """Of a batch of examples of like size, which wastes little on padding."""
        near = (torch.randint(len(views), ()) + torch.randint(len(views) // 8 + 1, (size,))).numpy()
        batch = by_size[near % len(views)]
        (m, n), batch_there = sizes[batch].max(0), torch.tensor(batch, device=device)
        shown = columns[batch_there, :n]
        scores = network.score(weights, rows[batch_there, :m], shown, matrix[batch_there, :m, :n])
        return torch.nn.functional.cross_entropy(scores - 1e4 * (shown == 0).all(-1), target[batch_there, :n])

    return fit(network.shapes(ROW_FEATURES, COLUMN_FEATURES), loss, steps, device, progress)


def fit(
    shapes: Shapes, loss: Callable[[Weights], Tensor], steps: int, device: torch.device, progress: Progress = silent
) -> Weights:
    """Weights of the given shapes that make a loss small."""
    weights = {
        name: ((torch.rand(shape) * 2 - 1) * max(shape[0], 4) ** -0.5).to(device).requires_grad_()
        for name, shape in shapes.items()
    }
    optimiser = torch.optim.AdamW(weights.values(), _LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.15)
    for step in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(loss(weights))
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
        progress(Step("Training", step + 1, steps))
    return {name: value.detach() for name, value in weights.items()}


def _padded(arrays: list[Array], device: torch.device) -> Tensor:
    block = np.zeros((len(arrays), *np.max([each.shape for each in arrays], 0)), np.float32)
    for i, each in enumerate(arrays):
        block[i][tuple(map(slice, each.shape))] = each
    return dense(block, device)
