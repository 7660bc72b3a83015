"""What a person sees: progress and notices on stderr, results on stdout."""

import csv
import json
import logging
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import StringIO
from typing import Any

import click
lazy from rich import progress as bars
lazy from rich.console import Console

from gdb_ext.text import printable
from gdb_procedures.progress import Progress, Step, log, silent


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
    click.echo("\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines))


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
