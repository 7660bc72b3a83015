"""What a person sees: progress and notices on stderr, results on stdout."""

import csv
import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from typing import Any

import click

from gdb_procedures.progress import Progress, Step, log, silent
from gdb_procedures.results import CoverResult, DensestResult, EmbeddingResult, LocateResult, MetricBasisResult, Result


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # Looked up now, as a progress bar redirects it.


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Show notices, and on a terminal one line of progress that vanishes when the work ends."""
    if not log.handlers:
        log.addHandler(_Notices())
        log.setLevel(logging.INFO)
        logging.getLogger("neo4j").addHandler(logging.NullHandler())  # Its failures reach us as exceptions.
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        line = display.add_task("Working")

        def show(step: Step) -> None:
            count = "" if step.done is None else f" {step.done:,}" + (f" of {step.total:,}" if step.total else "")
            display.update(line, description=printable(step.task) + count)

        yield show


def printable(value: object) -> str:
    """A name from the user's data cannot steer the terminal, or split into two lines."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(value))


def headline(result: Result) -> str:
    nodes = f"{result.size:,} node{'s' * (result.size != 1)}"
    if isinstance(result, DensestResult):
        quality = f"density {result.density}, exact; read {result.edges_read:,} neighbours"
    elif isinstance(result, LocateResult):
        quality = f"the first {result.tied:,} cannot be told apart" if result.ambiguous else "the first fits best"
        quality += f", with an error of {result.errors[0]:.3g} hops"
    elif isinstance(result, EmbeddingResult):
        quality = f"{result.vectors.shape[1]} dimensions, {len(result.anchors)} anchors"
    elif isinstance(result, MetricBasisResult) and result.resolved < 1:
        quality = f"which identify {int(result.resolved * 1000) / 1000:.1%} of the nodes"
    else:
        assert isinstance(result, CoverResult)
        quality = "optimal" if result.optimal else f"at least {result.lower_bound:,} are needed"
        if result.options["cost"] is not None:
            quality = f"cost {result.cost:,.10g}, " + (
                "optimal" if result.optimal else f"at least {result.lower_bound:,.10g}"
            )
    return f"{result.procedure}: {nodes}, {quality} ({result.seconds:.2f} s)"


def as_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=str)


def as_csv(rows: list[list[Any]]) -> str:
    """A spreadsheet would run a name that starts like a formula, so such a name gets a leading apostrophe."""
    text = StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def note(message: str) -> None:
    click.echo(message, err=True)
