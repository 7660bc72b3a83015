"""Where a command's graph comes from: a file, or a selection of a database."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli.parameters import ENV_FILE, FILE, given
from gdb_loaders.files.options import FileOptions
from gdb_procedures.progress import Progress, Step

SELECTION_OPTIONS = [
    click.Option(["--label", "labels"], multiple=True, help="Select nodes with this label. Repeat for several."),
    click.Option(["--type", "types"], multiple=True, help="Select relationships of this type. Repeat for several."),
    click.Option(["--key"], help="The property that identifies a node. By default, its element id."),
    click.Option(["--query"], help="Select what this read-only Cypher returns as source and target."),
]
SOURCE_OPTIONS = [
    click.Option(["--file"], type=FILE, help="Read the graph from a file, such as CSV, and not from Neo4j."),
    *SELECTION_OPTIONS,
    ENV_FILE,
]
_DATABASE_ONLY = ("labels", "types", "key", "query", "env_file")


def names_a_graph(values: dict[str, Any]) -> bool:
    return any(values[name] for name in ("file", *_DATABASE_ONLY))


def check_source(values: dict[str, Any], *, writing: bool = False) -> None:
    if values["file"] is not None and (writing or any(values[name] for name in _DATABASE_ONLY)):
        raise click.UsageError(
            "--file reads no database, so it cannot go with --label, --type, --key, --query, --env-file or --write. "
            "To write results back, load the file with `gdb-ext import` first."
        )
    if values["file"] is None and (unused := given(FileOptions, values)):
        raise click.UsageError(f"--{min(unused).replace('_', '-')} describes a file, so it needs --file.")


def check_output(output: Path, values: dict[str, Any]) -> None:
    inputs = (values.get(name) for name in ("file", "env_file", "weights", "branching_weights", "queries"))
    if output.exists() and any(path and path.exists() and path.samefile(output) for path in inputs):
        raise click.UsageError(f"Saving {output} would replace an input file.")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise click.UsageError(f"Cannot write {output}.")


def open_graph(values: dict[str, Any], stack: ExitStack, progress: Progress) -> Any:
    if values["file"] is not None:
        progress(Step(f"Reading {values['file']}"))
        return gx.read_graph(values["file"], **given(FileOptions, values))
    database = stack.enter_context(gx.connect(env_file=values["env_file"]))
    return database.graph(values["labels"], values["types"], values["key"], query=values["query"])
