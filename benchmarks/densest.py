"""Anchored densest subgraph on real queries: from memory, through Neo4j, and by a whole-graph max-flow."""

import json
from contextlib import ExitStack
from fractions import Fraction
from statistics import geometric_mean, mean, median

import click

import gdb_ext as gx
from benchmarks.global_densest import GlobalDensest
from benchmarks.report import DATA, row, table, timed

_REPEATS = 3


def _checked_seconds(solve, query):
    """The median time of a solver that must return the known nodes and density."""
    runs = [timed(solve, query["reference"], query["anchors"]) for _ in range(_REPEATS)]
    assert all(answer == (query["nodes"], Fraction(*query["density"])) for _, answer in runs), query
    return median(seconds for seconds, _ in runs)


def _through(source, rounds):
    def solve(reference, anchors):
        result = gx.anchored_densest_subgraph(source, reference, anchors)
        rounds.append(result.rounds)
        return result.nodes, result.density

    return solve


def _summary(name, times, rounds):
    local, whole, remote = (1000 * geometric_mean(times[key]) if times[key] else None for key in times)
    through = [f"{remote:.1f}", f"{mean(rounds):.2f}"] if remote else ["", ""]
    row(name, len(times["memory"]), f"{local:.3f}", f"{whole:.1f}", f"{whole / local:.0f}x", *through)


@click.command()
@click.argument("data", type=DATA)
@click.option("--neo4j/--no-neo4j", default=True)
def main(data, neo4j):
    """DATA holds NAME.edges.gz, with ids from 0, and NAME.ads.jsonl."""
    columns = ("Queries", "Memory, ms", "Global Dinkelbach, ms", "Speed-up", "Neo4j, ms", "Fetches")
    table("Geometric means; every answer is compared with the known one", "Graph", *columns)
    all_times, all_rounds = {"memory": [], "global": [], "neo4j": []}, []
    for file in sorted(data.glob("*.ads.jsonl")):
        name = file.name.split(".")[0]
        queries = [json.loads(line) for line in file.read_text().splitlines()]
        graph = gx.read_graph(data / f"{name}.edges.gz")
        edges = graph.ids[graph.edge_indices()].T
        times, rounds = {key: [] for key in all_times}, []
        gx.anchored_densest_subgraph(graph, queries[-1]["reference"])  # Loads the kernels.
        for key, solve in (
            ("memory", _through(graph, [])),
            ("global", GlobalDensest(edges.max() + 1, edges).dinkelbach),
        ):
            times[key] = [_checked_seconds(solve, query) for query in queries]
        with ExitStack() as stack:
            if neo4j:
                server = stack.enter_context(gx.local_server())
                database = stack.enter_context(gx.connect(server.uri, server.auth))
                database.import_graph(graph, label="N", relationship_type="T")
                solve = _through(database.graph("N", "T", "id"), rounds)
                times["neo4j"] = [_checked_seconds(solve, query) for query in queries]
        _summary(name, times, rounds)
        all_rounds += rounds
        for key in times:
            all_times[key] += times[key]
    _summary("all", all_times, all_rounds)


if __name__ == "__main__":
    main()
