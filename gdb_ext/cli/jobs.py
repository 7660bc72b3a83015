"""`gdb-ext jobs`."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from gdb_ext.cli import display
from gdb_ext.cli.parameters import FILE
from gdb_procedures.errors import GdbExtError
lazy from gdb_ext.jobs.daemon import Daemon
lazy from gdb_ext.jobs.file import JobFile, read_jobs
lazy from gdb_ext.jobs.history import History
lazy from gdb_ext.jobs.runner import EXIT_CODES, Run

_file = click.argument("file", type=FILE)
_history = click.option("--history", type=FILE, help="The SQLite file of runs. By default, it lies beside FILE.")
_env_file = click.option("--env-file", type=FILE, help="A file of NEO4J_* settings.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_json_logs = click.option("--json", "--json-logs", "as_json", is_flag=True, help="Log a JSON object a line.")


class _WrongFile(click.ClickException):
    exit_code = 2


def _read(file: Path, history: Path | None, env_file: Path | None = None, name: str | None = None) -> JobFile:
    try:
        found = read_jobs(file)
        if name is not None:
            found.job(name)
    except GdbExtError as error:
        raise _WrongFile(str(error)) from None
    return replace(found, history=history or found.history, env_file=env_file or found.env_file)


@click.group()
def jobs() -> None:
    """Keep results fresh, from a TOML file of jobs."""


@jobs.command()
@_file
@click.option("--parallel", type=click.IntRange(1), default=4, show_default=True, help="The most jobs at a time.")
@_history
@_env_file
@_json_logs
def run(file: Path, parallel: int, history: Path | None, env_file: Path | None, as_json: bool) -> None:
    """Run each job on its schedule, until SIGTERM or Ctrl-C."""
    found = _read(file, history, env_file)
    display.log_to_stderr(as_json=as_json)
    options = [f"--history={found.history}", *[f"--env-file={env_file}"] * bool(env_file), *["--json"] * as_json]
    Daemon(found, [*options, "--", str(file)], parallel).serve()


@jobs.command()
@_file
@click.argument("name")
@_history
@_env_file
@_json_logs
def once(file: Path, name: str, history: Path | None, env_file: Path | None, as_json: bool) -> None:
    """Run one job now.

    Exits with 0 on success, 1 on failure, 2 for a wrong file, 69 if the database stayed unavailable, 75 if the job
    is already running, 124 at its timeout and 130 if it is told to stop.
    """
    found = _read(file, history, env_file, name)
    display.log_to_stderr(as_json=as_json)
    raise click.exceptions.Exit(EXIT_CODES[Run(found, found.job(name)).complete()])


@jobs.command("list")
@_file
@_history
@_json
def list_jobs(file: Path, history: Path | None, as_json: bool) -> None:
    """Check the file, and show when each job runs next."""
    found, now, rows = _read(file, history), datetime.now(UTC), []
    for job in found.jobs.values():
        last = History(found.history).runs(job.name, 1)
        rows.append(
            {
                "name": job.name,
                "procedure": job.procedure.name,
                "schedule": job.entries.schedule,
                "next": job.schedule and job.schedule.after(now).isoformat(),
                "last": last[0]["status"] if last else None,
            }
        )
    display.show_rows(rows, as_json=as_json)


@jobs.command("history")
@_file
@click.argument("name", required=False)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many runs to show.")
@_history
@_json
def show_history(file: Path, name: str | None, limit: int, history: Path | None, as_json: bool) -> None:
    """Show the latest runs. As JSON, they name who joined and who left."""
    runs = History(_read(file, history).history).runs(name, limit)
    display.show_rows(runs, as_json=as_json, hidden=("report", "finished"))
