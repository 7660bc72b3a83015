"""Densest queries through Neo4j: a loop of single calls, a batch, and a batch on Dask."""

import click
import numpy as np
from distributed import LocalCluster

import gdb_ext as gx
from benchmarks.report import row, table, timed
from gdb_procedures.budget import Budget
from gdb_procedures.densest.reader import Reader
from gdb_procedures.densest.reference import grow_reference
from gdb_procedures.densest.source import MemorySource


def _queries(graph, count):
    """As in the paper: an anchor with up to seven of its neighbours, and a reference set grown from them."""
    source, random = MemorySource(graph), np.random.default_rng(0)
    for seed, node in enumerate(random.choice(np.flatnonzero(graph.degrees()), count)):
        around = graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
        anchors = np.append(random.permutation(around)[:7], node).astype(np.int64)
        reference = grow_reference(source, Reader(source, 10**8, Budget()), anchors, seed)
        yield {"reference": graph.ids[reference].tolist(), "anchors": graph.ids[anchors].tolist()}


@click.command()
@click.argument("file")
@click.option("--count", default=10_000)
def main(file, count):
    """FILE is an edge list. All three must give the same answers."""
    graph = gx.read_graph(file)
    queries = list(_queries(graph, count))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with gx.local_server() as server, gx.connect(server.uri, server.auth) as database:
        database.import_graph(graph, label="N", relationship_type="T")
        selection = database.graph("N", "T", "id")

        def loop(some):
            return [gx.anchored_densest_subgraph(selection, **query) for query in some]

        def batch(some, scheduler=None):
            return gx.anchored_densest_subgraphs(selection, some, scheduler=scheduler)

        table(f"{count:,} queries, after 500 that warm up", "How", "Seconds", "Speed-up")
        baseline, expected = [timed(loop, some) for some in (queries[:500], queries)][1]
        row("Single calls", f"{baseline:.1f}", "")

        def compare(name, scheduler):
            seconds, answers = [timed(batch, some, scheduler) for some in (queries[:500], queries)][1]
            assert [(a.nodes, a.density) for a in answers] == [(a.nodes, a.density) for a in expected]
            row(name, f"{seconds:.1f}", f"{baseline / seconds:.1f}x")

        compare("A batch", None)
        with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
            compare("A batch on two Dask workers", cluster.scheduler_address)


if __name__ == "__main__":
    main()
