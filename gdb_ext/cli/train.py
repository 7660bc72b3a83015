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

#: Examples and steps: from scratch, and to tune on one graph.
_FROM_SCRATCH, _TUNING = (2000, 16_000), (300, 1500)
_SHAPING = ("cost", "radius", "direction", "candidate_labels", "target_labels", "device", "random_seed")


@click.command()
@click.option("--output", type=FILE, required=True, help="Where to save the weights, as safetensors.")
@click.option(
    "--graphs", type=click.IntRange(1), help=f"Examples to label.  [default: {_FROM_SCRATCH[0]}, or {_TUNING[0]}]"
)
@click.option(
    "--steps", type=click.IntRange(40), help=f"Optimiser steps.  [default: {_FROM_SCRATCH[1]}, or {_TUNING[1]}]"
)
def train(output: Path, graphs: int | None, steps: int | None, **values: Any) -> None:
    """Train the dominating-set network. The defaults made the shipped weights.

    Given a graph, it tunes the shipped weights on regions of that graph instead. Use the result with
    `gdb-ext dominating-set --weights`.
    """
    options = DominationOptions.check(given(DominationOptions, values))
    check_source(values)
    check_output(output, values)
    from gdb_loaders.memory import as_source
    from gdb_procedures.domination.solver import reduced_problem
    from gdb_procedures.neural import training

    with display.progress_display() as progress:
        own = None
        if names_a_graph(values):
            with ExitStack() as stack:
                source = as_source(open_graph(values, stack, progress))
                graph = source.load(
                    properties=options.named("property"), labels=options.named("labels"), progress=progress
                )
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


train.params += [option for option in options_of(DominationOptions) if option.name in _SHAPING]
train.params += [*SOURCE_OPTIONS, *options_of(FileOptions)]
