"""`gdb-ext densest --queries`."""

from contextlib import ExitStack
from typing import Any

import click

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.parameters import FILE
from gdb_ext.cli.source import open_graph
lazy from gdb_loaders.files.queries import read_queries

BATCH_OPTIONS = [
    click.Option(["--queries"], type=FILE, help="Answer a query for each line, and print a JSON object for each."),
    click.Option(["--scheduler"], help="Answer the queries on the Dask cluster at this address."),
]


def run_batch(options: dict[str, Any], values: dict[str, Any]) -> None:
    """A query that fails has its error on its line, and the others are still answered."""
    if values["queries"] is None:
        raise click.UsageError("--scheduler needs --queries.")
    if values["write"] or options.keys() & {"reference", "anchors"}:
        raise click.UsageError("--queries cannot go with --reference, --anchors or --write.")
    with display.progress_display() as progress, ExitStack() as stack:
        graph = open_graph(values, stack, progress)
        queries = read_queries(values["queries"], graph.parse_ids)
        answers = gx.anchored_densest_subgraphs(
            graph, queries, scheduler=values["scheduler"], keep_errors=True, progress=progress, **options
        )
    with click.open_file(values["output"] or "-", "w", encoding="utf-8") as output:
        for answer in answers:
            fields = {"error": str(answer)} if isinstance(answer, Exception) else answer.to_dict()
            print(display.as_json(fields), file=output)
    if failed := [(i, answer) for i, answer in enumerate(answers, 1) if isinstance(answer, Exception)]:
        raise click.ClickException(
            f"{len(failed):,} of {len(answers):,} queries failed. Query {failed[0][0]:,}: {failed[0][1]}"
        )
