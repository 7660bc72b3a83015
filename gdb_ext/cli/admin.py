"""`gdb-ext doctor` and `gdb-ext results`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.parameters import ENV_FILE, FILE, JSON
from gdb_ext.cli.source import SELECTION_OPTIONS
from gdb_procedures.errors import InputError, suggestion
lazy from gdb_ext.admin.doctor import compile_solvers, examine
lazy from gdb_ext.admin.verify import fault_of
lazy from gdb_ext.jobs.file import read_jobs
lazy from gdb_loaders.neo4j.scope import Scope
lazy from gdb_loaders.neo4j.stored import Stored, stored_results


def _scope(values: dict[str, Any]) -> Scope:
    return Scope.of(values["labels"], values["types"], values["key"], values["query"], None)


@click.command()
@click.option("--jobs", type=FILE, help="Check this job file, and the selections in it.")
@click.option("--compile", "compiling", is_flag=True, help="Only compile the solvers, so that no run has to.")
def doctor(jobs: Path | None, compiling: bool, env_file: Path | None, as_json: bool, **values: Any) -> None:
    """Check the connection, server, indexes, plugin, device and compile cache. Exits with 1 on a fault."""
    with display.progress_display():
        if compiling:
            compile_solvers()
            return
        scopes = [_scope(values)]
        if jobs is not None:
            file = read_jobs(jobs)
            scopes, env_file = scopes + [job.scope for job in file.jobs.values()], env_file or file.env_file
        findings = list(examine(env_file, scopes))
    display.show_rows([finding._asdict() for finding in findings], as_json=as_json)
    raise click.exceptions.Exit(any(finding.status == "fault" for finding in findings))


@click.group()
def results() -> None:
    """Look after what has been written to the database."""


def _chosen(database: gx.Database, name: str | None, values: dict[str, Any]) -> list[Stored]:
    found = stored_results(database.bolt, name)
    if name is not None and not found:
        known = (each.record.property for each in stored_results(database.bolt))
        raise InputError(f"gdb-ext has written no property {name!r}.{suggestion(name, known)}")
    if values["labels"] or values["types"] or values["query"]:
        wanted = _scope(values)
        found = [each for each in found if replace(each.selection.scope, key=wanted.key, parameters={}) == wanted]
        if not found:
            raise InputError("No result has that selection. See: gdb-ext results list")
    return found


def _row(stored: Stored) -> dict[str, Any]:
    record, details = stored.record, stored.record.details
    return {
        "property": record.property,
        "procedure": details["procedure"],
        "size": details["size"],
        "complete": record.complete,
        "written_at": details["writtenAt"].iso_format(),
        "selection": json.loads(record.selection),
        "options": json.loads(details["options"]),
    }


@results.command("list")
@click.argument("name", metavar="[PROPERTY]", required=False)
def list_results(name: str | None, env_file: Path | None, as_json: bool, **values: Any) -> None:
    """Show each written property, with its selection."""
    with gx.connect(env_file=env_file) as database:
        display.show_rows(list(map(_row, _chosen(database, name, values))), as_json=as_json, hidden=("options",))


@results.command()
@click.argument("name", metavar="[PROPERTY]", required=False)
def verify(name: str | None, env_file: Path | None, as_json: bool, **values: Any) -> None:
    """Check stored results against today's graph. Exits with 3 if one no longer holds."""
    with display.progress_display() as progress, gx.connect(env_file=env_file) as database:
        checked = [(_row(each), fault_of(each, progress)) for each in _chosen(database, name, values)]
    rows = [{**row, "holds": fault is None, "reason": fault} for row, fault in checked]
    display.show_rows(rows, as_json=as_json, hidden=("options", "size", "complete", "written_at"))
    raise click.exceptions.Exit(3 * any(fault for _, fault in checked))


@results.command()
@click.argument("name", metavar="PROPERTY")
@click.option("--all", "everywhere", is_flag=True, help="Drop it for every selection that has written it.")
def drop(name: str, everywhere: bool, env_file: Path | None, as_json: bool, **values: Any) -> None:
    """Remove a written property and its record. Values that gdb-ext did not write stay."""
    with display.progress_display() as progress, gx.connect(env_file=env_file) as database:
        found = _chosen(database, name, values)
        if len(found) > 1 and not everywhere:
            raise InputError(f"{len(found)} selections have written {name!r}. Name one of them, or give --all.")
        cleared = sum(each.drop(progress).cleared for each in found)
    click.echo(display.as_json({"cleared": cleared}) if as_json else f"Removed {name!r} from {cleared:,} nodes.")


for command in (doctor, list_results, verify, drop):
    command.params += [*SELECTION_OPTIONS, ENV_FILE, JSON]
