"""A command for each procedure in the table."""

import os
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.parameters import ENV_FILE, FILE, JSON, given, options_of
from gdb_ext.table import Procedure
from gdb_loaders.files.options import FileOptions
from gdb_procedures.errors import Interrupted
from gdb_procedures.options import holds_nodes
from gdb_procedures.progress import Progress, Step
from gdb_procedures.results import Result

_SELECTION = [
    click.Option(["--file"], type=FILE, help="Read the graph from an edge list, CSV or PACE file, not from Neo4j."),
    click.Option(["--label", "labels"], multiple=True, help="Select nodes with this label. Repeat for several."),
    click.Option(["--type", "types"], multiple=True, help="Select relationships of this type. Repeat for several."),
    click.Option(["--key"], help="The property that identifies a node. By default, its element id."),
    click.Option(["--query"], help="Select what this read-only Cypher returns as source and target."),
    ENV_FILE,
]
_DELIVERY = [
    click.Option(["--write"], metavar="PROPERTY", help="Set this property to true on the answer's nodes."),
    click.Option(["--overwrite"], is_flag=True, help="Let --write replace values that it did not write."),
    JSON,
    click.Option(["--output"], type=FILE, help="Save the nodes as CSV, or everything if the name ends in .json."),
]
_DATABASE_ONLY = ("labels", "types", "key", "query", "env_file", "write")


def procedure_command(procedure: Procedure[Result]) -> click.Command:
    return click.Command(
        procedure.name,
        callback=partial(_run, procedure),
        params=[*_SELECTION, *options_of(procedure.options), *_DELIVERY, *options_of(FileOptions)],
        help=f"{procedure.summary}\n\nPrints a node a line. With no --file, --label, --type or --query, "
        "the graph is the whole database.",
    )


def _run(procedure: Procedure[Result], **values: Any) -> None:
    options = given(procedure.options, values)
    procedure.options.check(options)
    _check_combination(values)
    result, written = None, None
    try:
        with display.progress_display() as progress, ExitStack() as stack:
            graph = _open_graph(values, stack, progress)
            for name, field in procedure.options.model_fields.items():
                if name in options and holds_nodes(field):
                    options[name] = graph.parse_ids(options[name])
            if values["write"] is not None:
                graph.check_property(values["write"])
            result = procedure.run(graph, options, progress)
            if values["write"] is not None:
                written = graph.write(result, values["write"], overwrite=values["overwrite"], progress=progress)
    except Interrupted as interruption:
        _show(interruption.result, None, {**values, "output": None})
        display.note("That is the best answer so far. Nothing was written.")
        raise
    except gx.GdbExtError:
        if result is not None:  # The write failed, which must not cost the answer.
            _show(result, None, values)
        raise
    _show(result, written, values)


def _check_combination(values: dict[str, Any]) -> None:
    """Find mistakes before the work, not after it."""
    file, output = values["file"], values["output"]
    if file is not None and any(values[name] for name in _DATABASE_ONLY):
        raise click.UsageError(
            "--file reads no database, so it cannot go with --label, --type, --key, --query, --env-file or --write. "
            "To write results back, load the file with `gdb-ext import` first."
        )
    if file is None and (unused := given(FileOptions, values)):
        raise click.UsageError(f"--{min(unused).replace('_', '-')} describes a file, so it needs --file.")
    if values["overwrite"] and values["write"] is None:
        raise click.UsageError("--overwrite needs --write.")
    if output is not None:
        if output.exists() and any(
            path and path.exists() and path.samefile(output) for path in (file, values["env_file"])
        ):
            raise click.UsageError("--output would replace an input file.")
        if not os.access(output if output.exists() else output.parent, os.W_OK):
            raise click.UsageError(f"Cannot write {output}.")


def _open_graph(values: dict[str, Any], stack: ExitStack, progress: Progress) -> Any:
    if values["file"] is not None:
        progress(Step(f"Reading {values['file']}"))
        return gx.read_graph(values["file"], **given(FileOptions, values))
    database = stack.enter_context(gx.connect(env_file=values["env_file"]))
    return database.graph(values["labels"], values["types"], values["key"], query=values["query"])


def _show(result: Result, written: Any, values: dict[str, Any]) -> None:
    everything = result.to_dict() | ({} if written is None else {"write": asdict(written)})
    output: Path | None = values["output"]
    if values["as_json"]:
        click.echo(display.as_json(everything))
    elif output is None and result.nodes:
        click.echo("\n".join(map(display.printable, result.nodes)))
    if output is not None:
        text = display.as_json(everything) + "\n" if output.suffix.lower() == ".json" else display.as_csv(result)
        output.write_text(text, encoding="utf-8", newline="")
    if values["as_json"]:
        return
    display.note(display.headline(result))
    if result.parallel_edges or result.self_loops:
        display.note(f"Ignored {result.parallel_edges:,} parallel edges and {result.self_loops:,} self-loops.")
    if written is not None:
        display.note(
            f"Wrote {written.property!r} on {written.members:,} nodes ({written.added:,} new), cleared it from "
            f"{written.cleared:,}, and skipped {written.skipped:,} that had gone."
        )
