"""What a person sees: progress and notices on stderr, results on stdout."""

import csv
import json
import logging
import re
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import StringIO
from typing import Any

import click

from gdb_procedures.progress import Progress, Step, log, silent
from gdb_procedures.results import (
    CoverResult,
    DensestResult,
    EmbeddingResult,
    LocateResult,
    MetricBasisResult,
    ProgramResult,
    Result,
)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # Looked up now, as a progress bar redirects it.


class _Timed(logging.Formatter):
    """A line for each record, as text or JSON."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time, message = (
            datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds"),
            super().format(record),
        )
        if self._as_json:
            return as_json(
                {"time": time, "level": record.levelname, "message": message, **getattr(record, "fields", {})}
            )
        return f"{time} {record.levelname} {printable(message)}"


def _log_through(formatter: logging.Formatter) -> None:
    handler = _Notices()
    handler.setFormatter(formatter)
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    logging.getLogger("neo4j").handlers = [logging.NullHandler()]  # Its failures reach us as exceptions.


def log_to_stderr(*, as_json: bool) -> None:
    """For work that nobody watches."""
    _log_through(_Timed(as_json=as_json))


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Show notices, and on a terminal one line of progress that vanishes when the work ends."""
    _log_through(logging.Formatter())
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
    elif isinstance(result, ProgramResult):
        other = (
            f"at most {result.upper_bound:,.10g}"
            if result.upper_bound > result.objective
            else f"at least {result.lower_bound:,.10g}"
        )
        quality = f"objective {result.objective:,.10g}, {'optimal' if result.optimal else f'and the best is {other}'}"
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
    if isinstance(result, CoverResult) and result.joined is not None and result.left is not None:
        quality += f"; {len(result.joined):,} joined, {len(result.left):,} left"
    return f"{result.procedure}: {nodes}, {quality} ({result.seconds:.2f} s)"


def as_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=str)


def show_rows(rows: list[dict[str, Any]], *, as_json: bool, hidden: Container[str] = ()) -> None:
    """A JSON list, or a table without the `hidden` columns."""
    if as_json:
        click.echo(json.dumps(rows, default=str))
        return
    if not rows:
        note("There is nothing to show.")
        return
    names = [name for name in rows[0] if name not in hidden]
    lines = [names, *([printable("-" if row[name] is None else row[name]) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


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
