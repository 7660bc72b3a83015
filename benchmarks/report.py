"""What every benchmark shares: timing, known values, and tables in Markdown."""

import csv
import os
import platform
import time
from pathlib import Path

import click

DATA = click.Path(exists=True, file_okay=False, path_type=Path)


def timed(work, *arguments, **options):
    """Seconds, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def known_values(folder):
    """The rows of a data folder's values.tsv."""
    with (folder / "values.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def table(title, *columns):
    """Start a table. Its rows follow through `row`, as they are measured."""
    print(f"\n{title} ({os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()})\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |", flush=True)
