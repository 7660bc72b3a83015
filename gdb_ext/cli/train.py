"""`gdb-ext train`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from gdb_ext.cli import display
from gdb_ext.cli.parameters import FILE, given, options_of
from gdb_ext.cli.source import SOURCE_OPTIONS, check_output, check_source, names_a_graph, open_graph
from gdb_loaders.files.options import FileOptions
from gdb_procedures.options import DominationOptions
lazy from gdb_loaders.memory import Wanted, as_source
lazy from gdb_procedures.domination.solver import reduced_problem
lazy from gdb_procedures.neural import branch_training, training

#: Examples and steps: from scratch, to tune on one graph, and for the branching networks.
_FROM_SCRATCH, _TUNING, _BRANCHING = (2000, 16_000), (300, 1500), (1000, 8000)
_SHAPING = ("cost", "radius", "direction", "candidate_labels", "target_labels", "device", "random_seed")


@click.command()
@click.option("--output", type=FILE, required=True, help="Where to save the weights, as safetensors.")
@click.option("--network", type=click.Choice(["cover", "branching"]), default="cover", show_default=True)
@click.option("--graphs", type=click.IntRange(1), help="Graphs to label.")
@click.option("--steps", type=click.IntRange(40), help="Optimiser steps.")
def train(output: Path, network: str, graphs: int | None, steps: int | None, **values: Any) -> None:
    """Train the dominating-set network, or the exact method's branching networks.

    The defaults made the shipped weights. Given a graph, it tunes the dominating-set network on regions of that
    graph instead. Use the result with --weights or --branching-weights.
    """
    options = DominationOptions.check(given(DominationOptions, values))
    check_source(values)
    check_output(output, values)
    if network == "branching":
        if names_a_graph(values):
            raise click.UsageError("The branching networks are trained on generated graphs only.")
        _train_branching(output, graphs or _BRANCHING[0], steps or _BRANCHING[1], options)
        return
    with display.progress_display() as progress:
        own = None
        if names_a_graph(values):
            with ExitStack() as stack:
                graph = as_source(open_graph(values, stack, progress)).read(Wanted.by(options), progress)
            own = reduced_problem(graph, options)
        usual = _FROM_SCRATCH if own is None else _TUNING
        proven = training.train(
            output,
            graphs=graphs or usual[0],
            steps=steps or usual[1],
            seed=options.random_seed,
            device=options.device,
            own=own,
            progress=progress,
        )
    click.echo(f"Saved {output}. The labels of {proven:.0%} of the examples are proven optimal.")


def _train_branching(output: Path, graphs: int, steps: int, options: DominationOptions) -> None:
    with display.progress_display() as progress:
        nodes = branch_training.train(
            output, graphs=graphs, steps=steps, seed=options.random_seed, device=options.device, progress=progress
        )
    click.echo(f"Saved {output}. Strong branching labelled {nodes:,} nodes.")


train.params += [option for option in options_of(DominationOptions) if option.name in _SHAPING]
train.params += [*SOURCE_OPTIONS, *options_of(FileOptions)]
