"""What every benchmark shares: timing, known values, and tables in Markdown."""

import csv
import os
import platform
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

DATA = click.Path(exists=True, file_okay=False, path_type=Path)


def timed(work, *arguments, **options):
    """Seconds, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def traced(solve, graph, **options):
    """The result, and a function that says when a size was first reached."""
    start, trace = time.perf_counter(), []

    def note(step):
        if step.task.startswith("Searching: best"):
            trace.append((time.perf_counter() - start, float(step.task.split()[-1].replace(",", ""))))

    result = solve(graph, progress=note, **options)
    trace += [(sum(s.seconds for s in result.stages[: i + 1]), stage.size) for i, stage in enumerate(result.stages)]
    return result, lambda size: min((seconds for seconds, reached in trace if reached <= size), default=float("inf"))


def alone(work, *arguments):
    """Seconds, the whole process's peak memory in bytes, and the result of some work in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak(work, *arguments):
    seconds, result = timed(work, *arguments)
    # Linux only. `getrusage` would count the parent's memory at the fork as well.
    return seconds, 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]), result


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
