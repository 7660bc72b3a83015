"""`gdb-ext demo`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
lazy import networkx as nx

import gdb_ext as gx
from gdb_ext.cli import display
from gdb_ext.cli.parameters import FILE, given, options_of
from gdb_ext.text import headline
from gdb_loaders.files.options import FileOptions
lazy from gdb_loaders.neo4j.database import Database

_SENSORS = 5000
_SECONDS = 60


@click.command()
@click.argument("file", type=FILE, required=False)
def demo(file: Path | None, **values: Any) -> None:
    """Start a temporary Neo4j, solve all three problems, and read the results back.

    It uses the characters of Les Misérables and a generated sensor mesh, or your own FILE. It never connects
    to any other database.
    """
    with display.progress_display():
        graphs = (
            list(_examples())
            if file is None
            else [(file.name, "Node", gx.read_graph(file, **given(FileOptions, values)))]
        )
    if graphs[0][2].node_count == 0:
        raise click.ClickException(f"{file} has no edges.")
    click.echo("Starting Neo4j. The first start downloads it (130 MB).")
    with ExitStack() as stack:
        with display.progress_display() as progress:
            server = stack.enter_context(gx.local_server(progress=progress))
        database = stack.enter_context(gx.Database(server.uri, server.auth))
        click.echo(f"Neo4j {server.version} is running at {server.uri}")
        for title, label, graph in graphs:
            _tour(database, title, label, graph)
    click.echo("\nThe server is stopped and its data removed. For one that stays: gdb-ext server start")


demo.params += options_of(FileOptions)


def _examples() -> Iterator[tuple[str, str, gx.Graph]]:
    yield "Les Misérables (Knuth, 1993)", "Character", gx.Graph.from_edges(nx.les_miserables_graph().edges)
    mesh = nx.random_geometric_graph(_SENSORS, radius=(3 / _SENSORS) ** 0.5, seed=1)
    yield "A generated sensor mesh", "Sensor", gx.Graph.from_edges(mesh.edges, mesh.nodes)


def _tour(database: Database, title: str, label: str, graph: gx.Graph) -> None:
    started = time.monotonic()
    with display.progress_display() as progress:
        database.import_graph(graph, label=label, relationship_type="LINK", key="id", progress=progress)
    click.secho(f"\n{title}", bold=True)
    click.echo(
        f"  imported {graph.node_count:,} nodes and {graph.edge_count:,} edges ({time.monotonic() - started:.2f} s)"
    )
    selection = database.graph([label], ["LINK"] if graph.edge_count else [], key="id")
    busiest = graph.ids.item(graph.degrees().argmax())
    # A large file gets a time limit. The examples end by themselves, and so give the same answers each time.
    options = {"method": "gnn", "time_limit": _SECONDS if graph.node_count > 2 * _SENSORS else None}
    for name, solve, arguments in (
        ("inGroup", gx.anchored_densest_subgraph, {"anchors": [busiest]}),
        ("isHub", gx.dominating_set, options),
        ("isLandmark", gx.metric_basis, options),
    ):
        with display.progress_display() as progress:
            result = solve(selection, progress=progress, **arguments)
            selection.write(result, name, progress=progress)
        click.echo(f"\n  {headline(result)}")
        click.echo("    " + " > ".join(f"{stage.name} ({stage.device}) {stage.size:,}" for stage in result.stages))
        query = f"MATCH (n:{label}) WHERE n.{name} RETURN count(n), collect(n.id)[..5]"
        [(count, some)] = database.driver.execute_query(query).records
        click.echo(f"    {query}\n    {count:,} {some}")
