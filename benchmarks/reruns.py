"""Reruns after 0.1% of the edges have changed, beside cold solves of the changed graph."""

import click
import numpy as np

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.report import row, table, traced
from benchmarks.verify import dominates, resolves

_CASES = (
    (gx.dominating_set, dominates, "geometric", 100_000, 12),
    (gx.dominating_set, dominates, "mesh", 100_000, 6),
    (gx.dominating_set, dominates, "small-world", 100_000, 6),
    (gx.dominating_set, dominates, "random", 100_000, 10),
    (gx.metric_basis, resolves, "geometric", 20_000, 8),
    (gx.metric_basis, resolves, "mesh", 20_000, 3),
)


def changed(graph, random):
    """Half of the changes remove an edge, and half add one between random nodes."""
    edges, count = random.permutation(graph.edge_indices().T), max(graph.edge_count // 2000, 1)
    edges[:count] = random.integers(graph.node_count, size=(count, 2))
    return gx.Graph.from_edges(edges, range(graph.node_count))


@click.command()
@click.option("--seconds", default=5.0)
@click.option("--rounds", default=1, help="Reruns in a row, each after more changes. The last is shown.")
def main(seconds, rounds):
    warm_up()
    gx.dominating_set(generated("mesh", 3000, 6), warm_start=[0], max_iterations=1000)
    columns = ("Cold", "Rerun", "Moved", "Cold, seconds", "Rerun, seconds", "Whole rerun, seconds")
    table(f"Time limit {seconds:g} s. Seconds are until a size within 0.5% of the cold one", "Graph", *columns)
    for solve, valid, family, nodes, degree in _CASES:
        graph, random = generated(family, nodes, degree, seed=5), np.random.default_rng(0)
        warm = solve(graph, time_limit=seconds)
        for _ in range(rounds):
            graph, former = changed(graph, random), warm
            warm, warm_at = traced(solve, graph, time_limit=seconds, warm_start=former)
        cold, cold_at = traced(solve, graph, time_limit=seconds)
        assert valid(graph, warm.nodes)
        row(
            f"{warm.procedure}, {family}, {nodes:,}",
            cold.size,
            f"{warm.size:,} ({warm.size / cold.size - 1:+.2%})",
            f"{max(len(warm.joined), len(warm.left)) / former.size:.2%}",
            *(f"{reached(1.005 * cold.size):.3f}" for reached in (cold_at, warm_at)),
            f"{warm.seconds:.1f}",
        )


if __name__ == "__main__":
    main()
