"""`gdb-ext train`."""

import os
from pathlib import Path

import click

from gdb_ext.cli import display
from gdb_ext.cli.parameters import FILE


@click.command(context_settings={"show_default": True})
@click.option("--output", type=FILE, required=True, help="Where to save the weights, as safetensors.")
@click.option("--graphs", type=click.IntRange(1), default=4000, help="How many graphs to generate and label.")
@click.option("--steps", type=click.IntRange(40), default=20_000, help="Optimiser steps.")
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Seed of the graphs and the training.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="Where to train.")
def train(output: Path, graphs: int, steps: int, seed: int, device: str) -> None:
    """Train the dominating-set network. The defaults made the shipped weights."""
    if not os.access(output.parent, os.W_OK):
        raise click.UsageError(f"Cannot write {output}.")
    from gdb_procedures.neural import training

    with display.progress_display() as progress:
        training.train(output, graphs=graphs, steps=steps, seed=seed, device=device, progress=progress)
    click.echo(f"Saved {output}")
