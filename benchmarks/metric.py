"""Metric bases on public and generated graphs. SciPy checks every answer."""

import functools
import re

import click
import networkx as nx

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.ich import ich
from benchmarks.report import DATA, alone, known_values, row, table, timed, traced
from benchmarks.verify import resolves
from gdb_loaders.memory import edge_list

_ICH_NODES = 5000


@click.group()
def main():
    """DATA holds edge lists, and values.tsv, whose graphs are file names or NetworkX expressions that are run."""
    warm_up()


def real_graphs(data):
    return [
        (known, gx.read_graph(data / known["graph"])) for known in known_values(data) if known["graph"].endswith(".gz")
    ]


def solved(graph, **options):
    result = gx.metric_basis(graph, **options)
    assert resolves(graph, result.nodes)
    return result


@main.command()
@click.argument("data", type=DATA)
def real(data):
    """Default settings, beside a compiled ICH."""
    ich(generated("mesh", 50, 4))
    table(
        "No options",
        "Graph",
        "Best known",
        "gdb-ext",
        "Lower bound",
        "Seconds",
        "ICH",
        "ICH, seconds",
        "Sooner to ICH's size",
    )
    for known, graph in real_graphs(data):
        result, reached_at = traced(solved, graph)
        peer = ["", "", ""]
        if graph.node_count <= _ICH_NODES:
            seconds, landmarks = timed(ich, graph)
            assert resolves(graph, landmarks)
            peer = [len(landmarks), f"{seconds:.2f}", f"{seconds / reached_at(len(landmarks)):.1f}x"]
        row(
            known["graph"].split(".")[0],
            int(known["best_known"]),
            result.size,
            result.lower_bound,
            f"{result.seconds:.2f}",
            *peer,
        )


def _built(expression):
    if cube := re.fullmatch(r"nx.hypercube_graph\((\d+)\)", expression):  # NetworkX takes minutes over the largest.
        bits = range(int(cube[1]))
        return gx.Graph.from_edges(
            [(v, v | 1 << bit) for v in range(1 << len(bits)) for bit in bits if not v >> bit & 1]
        )
    return edge_list(
        nx.convert_node_labels_to_integers(eval(expression, {"nx": nx, "functools": functools}))
    ).to_graph()


@main.command()
@click.argument("data", type=DATA)
@click.option("--only", default="", help="A part of the expressions.")
@click.option("--seconds", default=30.0, help="The limit for graphs of over 5,000 nodes.")
def formulas(data, only, seconds):
    """Graphs whose dimension is known from a formula or a long search."""
    table("Generated graphs", "Graph", "Best known", "gdb-ext", "Seconds")
    for known in known_values(data):
        if not known["graph"].endswith(".gz") and only in known["graph"]:
            graph = _built(known["graph"])
            result = solved(graph, time_limit=seconds if graph.node_count > 5000 else None)
            row(f"`{known['graph']}`", int(known["best_known"]), result.size, f"{result.seconds:.1f}")


def _large(family, nodes, degree, seconds):
    result = gx.metric_basis(generated(family, nodes, degree), time_limit=seconds)
    return result.nodes, result.lower_bound, result.seconds


@main.command()
@click.option("--nodes", default=100_000)
@click.option("--seconds", default=25.0)
@click.option("--check/--no-check", default=True, help="SciPy needs a whole search from each landmark.")
def large(nodes, seconds, check):
    """A thinned triangulation stands for roads, and preferential attachment for power laws."""
    table(f"{nodes:,} nodes, time limit {seconds:g} s", "Graph", "Size", "Lower bound", "Seconds", "Peak, GB")
    for family, degree in (("mesh", 3), ("power-law", 4)):
        _, peak, (landmarks, bound, taken) = alone(_large, family, nodes, degree, seconds)
        assert not check or resolves(generated(family, nodes, degree), landmarks)
        row(family, len(landmarks), bound, f"{taken:.1f}", f"{peak / 1e9:.2f}")


if __name__ == "__main__":
    main()
