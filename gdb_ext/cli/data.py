"""`gdb-ext import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.parameters import ENV_FILE, FILE, JSON, given, options_of
from gdb_loaders.files.options import FileOptions


@click.command("import")
@click.argument("file", type=FILE)
@click.option("--label", required=True, help="The label of the nodes.")
@click.option("--type", "kind", required=True, help="The type of the relationships.")
@click.option("--key", default="id", show_default=True, help="The property that holds the file's ids.")
def import_command(
    file: Path, label: str, kind: str, key: str, env_file: Path | None, as_json: bool, **values: Any
) -> None:
    """Load a file into Neo4j. A rerun adds only what is missing."""
    with display.progress_display() as progress, gx.connect(env_file=env_file) as database:
        done = database.import_graph(
            file,
            label=label,
            relationship_type=kind,
            key=key,
            progress=progress,
            **given(FileOptions, values),
        )
    if as_json:
        click.echo(display.as_json(asdict(done)))
        return
    repeats = f" {done.repeated_rows:,} rows repeated an earlier one." if done.repeated_rows else ""
    click.echo(
        f"{done.nodes:,} nodes ({done.nodes_created:,} new) and "
        f"{done.relationships:,} relationships ({done.relationships_created:,} new).{repeats}"
    )


import_command.params += [ENV_FILE, JSON, *options_of(FileOptions)]
