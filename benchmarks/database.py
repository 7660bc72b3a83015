"""Loading, writing back and locality, against local servers with a 1 GB heap."""

import tracemalloc
from contextlib import ExitStack
from functools import partial
from statistics import median

import click
import networkx as nx
import numpy as np

import gdb_ext as gx
from benchmarks.report import alone, row, table, timed

_MEMBERS = 100_000
_REFERENCE = list(range(40))


def _filled(stack, edges, folder=None):
    """A server holding one fixed neighbourhood, tied by a path to a random graph of mean degree 10."""
    near = np.array([*nx.powerlaw_cluster_graph(2000, 5, 0.5, seed=0).edges, (1999, 2000), (2000, 2001)])
    far = np.random.default_rng(0).integers(2001, edges // 5, size=(edges - len(near), 2))
    server = stack.enter_context(gx.local_server(folder, heap="1g"))
    database = stack.enter_context(gx.connect(server.uri, server.auth))
    graph = gx.Graph.from_edges(np.concatenate([near, far]))
    seconds, _ = timed(database.import_graph, graph, label="N", relationship_type="T")
    row(f"Import {graph.edge_count:,} edges", f"{seconds:.1f} s", "", "")
    return server, database


def _compare(name, ours, baseline, rounds, tidy=lambda: None):
    """Medians of runs in turn, after one of each that warms the server."""
    runs = [[(timed(work)[0], tidy())[0] for work in (ours, baseline)] for _ in range(rounds + 1)]
    first, second = map(median, zip(*runs[1:], strict=True))
    row(name, f"{1000 * first:,.1f} ms", f"{1000 * second:,.1f} ms", f"{second / first:.2f}x")


def _loading(database):
    def record_per_edge():
        with database.driver.session() as session:
            return [(a, b) for a, b in session.run("MATCH (a:N)-[:T]->(b:N) RETURN a.id, b.id")]

    _compare("Load 1 million edges, against a record for each", database.graph("N", "T", "id").load, record_per_edge, 3)


def _writing(database):
    database.import_graph(nx.empty_graph(_MEMBERS), label="W", relationship_type="T")
    selection = database.graph("W", key="id")
    results = [gx.dominating_set(selection, method="search")]
    assert results[0].size == _MEMBERS

    def unwind():
        rows = [{"id": node, "value": True} for node in results[0].nodes]
        database.driver.execute_query("UNWIND $rows AS row MATCH (n:W {id: row.id}) SET n.hub = row.value", rows=rows)

    def clear():
        cleared = database.driver.execute_query("MATCH (n:W) WHERE n.hub REMOVE n.hub RETURN count(*)")
        assert cleared.records[0][0] == _MEMBERS
        database.driver.execute_query("MATCH (r:GdbExtResult) DELETE r")

    def clear_and_solve():
        clear()
        results[0] = gx.dominating_set(selection, method="search")

    def write():
        selection.write(results[0], "hub")

    _compare("Write 100,000 members, against UNWIND of maps", write, unwind, 9, clear_and_solve)
    _compare("The same after another commit, so that keys are checked", write, unwind, 9, clear)


def _locality(small, large):
    selections = [database.graph("N", "T", "id") for database in (small, large)]
    queries = [partial(gx.anchored_densest_subgraph, selection, _REFERENCE) for selection in selections]
    assert queries[0]().nodes == queries[1]().nodes
    _compare("Densest in the 100,000-edge graph, against the large one", *queries, 500)
    peaks = []
    for query in queries:
        tracemalloc.start()
        query()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    row("The same, peak client memory", *(f"{peak / 1000:,.0f} kB" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}x")


def _load(uri, auth):
    with gx.connect(uri, auth) as database:
        return database.graph("N", "T", "id").load().edge_count


@click.command()
@click.option("--large", default=10_000_000, help="Edges in the large graph; 0 leaves it out.")
@click.option("--keep", help="A folder in which the large graph stays for the next run.")
def main(large, keep):
    table("Through Bolt on loopback", "Task", "gdb-ext", "Baseline", "Ratio")
    with ExitStack() as stack:
        _, database = _filled(stack, 1_000_000)
        _loading(database)
        _writing(database)
    if not large:
        return
    with ExitStack() as stack:
        (_, small), (server, database) = _filled(stack, 100_000), _filled(stack, large, keep)
        _locality(small, database)
        seconds, peak, edges = alone(_load, server.uri, server.auth)
        row(f"Load {edges:,} edges in a new process", f"{seconds:.1f} s, peak {peak / edges:.0f} bytes an edge", "", "")


if __name__ == "__main__":
    main()
