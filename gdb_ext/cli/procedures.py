"""A command for each procedure in the table."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.batch import BATCH_OPTIONS, run_batch
from gdb_ext.cli.parameters import FILE, JSON, given, options_of
from gdb_ext.cli.source import SOURCE_OPTIONS, check_output, check_source, open_graph
from gdb_ext.table import DENSEST, Procedure
from gdb_ext.text import headline, printable
from gdb_loaders.files.options import FileOptions
from gdb_procedures.errors import Interrupted
from gdb_procedures.options import holds_nodes
from gdb_procedures.progress import Step
from gdb_procedures.results import Result
lazy from gdb_ext.estimate import available_bytes, estimate
lazy from gdb_loaders.files.queries import read_members

_DELIVERY = [
    click.Option(["--write"], metavar="PROPERTY", help="Store the answer: true on its nodes, or their vectors."),
    click.Option(["--overwrite"], is_flag=True, help="Let --write replace values that it did not write."),
    click.Option(["--estimate"], is_flag=True, help="Only say how much memory the run would take."),
    JSON,
    click.Option(["--output"], type=FILE, help="Save the nodes as CSV, or everything if the name ends in .json."),
    click.Option(["--report"], type=FILE, help="Save a page of HTML that shows the answer in its graph."),
]


def _column_options(columns: Mapping[str, str]) -> Iterator[click.Option]:
    for name, meaning in columns.items():
        yield click.Option([f"--write-{name}"], metavar="PROPERTY", help=f"Set this property to {meaning}.")
    if columns:
        yield click.Option(["--values"], type=click.Choice(columns), help="Print or save these, beside their nodes.")


def procedure_command(procedure: Procedure[Result]) -> click.Command:
    return click.Command(
        procedure.name,
        callback=partial(_run, procedure),
        params=[
            *SOURCE_OPTIONS,
            *options_of(procedure.options),
            *(BATCH_OPTIONS if procedure is DENSEST else ()),
            *_DELIVERY,
            *_column_options(procedure.result.COLUMNS),
            *options_of(FileOptions),
        ],
        help=f"{procedure.summary}\n\nPrints a node a line. With no --file, --label, --type or --query, "
        "the graph is the whole database.",
    )


def _run(procedure: Procedure[Result], **values: Any) -> None:
    options = given(procedure.options, values)
    procedure.options.check(options)
    given_writes = {None: values["write"]} | {name: values[f"write_{name}"] for name in procedure.result.COLUMNS}
    writes = {column: name for column, name in given_writes.items() if name is not None}
    _check_combination(values, list(writes.values()))
    if values["estimate"]:
        _estimate(procedure, options, values)
        return
    if procedure is DENSEST and (values["queries"] or values["scheduler"]):
        run_batch(options, values)
        return
    result, written = None, {}
    try:
        with display.progress_display() as progress, ExitStack() as stack:
            graph = open_graph(values, stack, progress)
            for name, field in procedure.options.model_fields.items():
                if name in options and holds_nodes(field):
                    ids, texts = graph.parse_ids(list(options[name])), options[name]
                    options[name] = dict(zip(ids, texts.values(), strict=True)) if isinstance(texts, dict) else ids
            if values["file"] is not None and "warm_start" in options:  # With no properties, this names a file.
                options["warm_start"] = graph.parse_ids(read_members(Path(options["warm_start"])))
            if writes:
                procedure.check_writes(graph, writes.values(), options)
            result = procedure.run(graph, options, progress)
            if values["report"] is not None:
                progress(Step("Drawing"))
                values["report"].write_text(result.to_html(), encoding="utf-8")
            for column, name in writes.items():
                summary = graph.write(result, name, values=column, overwrite=values["overwrite"], progress=progress)
                written["write" if column is None else f"write_{column}"] = summary
    except Interrupted as interruption:
        _show(interruption.result, {}, {**values, "output": None})
        display.note("That is the best answer so far. Nothing was written.")
        raise
    except gx.GdbExtError, OSError:
        if result is not None:  # The write failed, which must not cost the answer.
            _show(result, written, values)
        raise
    _show(result, written, values)


def _estimate(procedure: Procedure[Result], options: dict[str, Any], values: dict[str, Any]) -> None:
    with display.progress_display() as progress, ExitStack() as stack:
        needed, available = estimate(procedure, open_graph(values, stack, progress), options), available_bytes()
    click.echo(
        display.as_json({**needed._asdict(), "bytes_available": available})
        if values["as_json"]
        else f"{needed.node_count:,} nodes and {needed.relationship_count:,} relationships need "
        f"{needed.describe()}. {available // 10**6:,} MB are available."
    )


def _check_combination(values: dict[str, Any], writes: list[str]) -> None:
    """Find mistakes before the work, not after it."""
    check_source(values, writing=bool(writes))
    if values["overwrite"] and not writes:
        raise click.UsageError("--overwrite needs --write.")
    if values["report"] is not None and (values["estimate"] or values.get("queries")):
        raise click.UsageError("--report shows one answer, so it cannot go with --estimate or --queries.")
    outputs = [values[name].resolve() for name in ("output", "report") if values[name] is not None]
    if len(set(outputs)) < len(outputs):
        raise click.UsageError("--output and --report need a file each.")
    for output in outputs:
        check_output(output, values)


def _show(result: Result, written: dict[str, Any], values: dict[str, Any]) -> None:
    everything = result.to_dict() | {name: asdict(summary) for name, summary in written.items()}
    asked = values.get("values")
    nodes, _, cells, facts = result.column(asked)
    header, rows = ["node"], [[node] for node in nodes]
    if cells is not None:
        header, rows = ["node", asked or "embedding"], [list(pair) for pair in zip(nodes, cells, strict=True)]
    if asked is not None:
        everything[asked] = {**facts, "values": rows}
    for summary in written.values():
        facts = facts or summary.facts
    output: Path | None = values["output"]
    if values["as_json"]:
        click.echo(display.as_json(everything))
    elif output is None and rows:
        click.echo("\n".join("\t".join(map(printable, row)) for row in rows))
    if output is not None:
        text = (
            display.as_json(everything) + "\n" if output.suffix.lower() == ".json" else display.as_csv([header, *rows])
        )
        output.write_text(text, encoding="utf-8", newline="")
    if values["as_json"]:
        return
    display.note(headline(result))
    if facts:
        display.note(
            f"The coordinates use {len(facts['landmarks']):,} landmarks, "
            f"and identify {facts['resolved']:.1%} of the nodes."
        )
    if result.parallel_edges or result.self_loops:
        display.note(f"Ignored {result.parallel_edges:,} parallel edges and {result.self_loops:,} self-loops.")
    for summary in written.values():
        display.note(
            f"Wrote {summary.property!r} on {summary.members:,} nodes ({summary.added:,} new), cleared it from "
            f"{summary.cleared:,}, and skipped {summary.skipped:,} that had gone."
        )
