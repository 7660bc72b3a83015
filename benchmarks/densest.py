"""Anchored densest subgraph on real queries: from memory, through Neo4j, and by a whole-graph max-flow."""

import json
from contextlib import ExitStack
from fractions import Fraction
from statistics import geometric_mean, mean, median

import click

import gdb_ext as gx
from benchmarks.global_densest import GlobalDensest
from benchmarks.report import DATA, row, table, timed

_PASSES = 5


def _checked_seconds(solve, queries):
    """Each query's median time over some passes through all of them. Every answer must be the known one."""
    passes = [[timed(solve, query["reference"], query["anchors"]) for query in queries] for _ in range(_PASSES)]
    known = [(query["nodes"], Fraction(*query["density"])) for query in queries]
    assert all([answer for _, answer in runs] == known for runs in passes)
    return [median(seconds for seconds, _ in runs) for runs in zip(*passes, strict=True)]


def _through(source, rounds):
    def solve(reference, anchors):
        result = gx.anchored_densest_subgraph(source, reference, anchors)
        rounds.append(result.rounds)
        return result.nodes, result.density

    return solve


def _summary(name, times, rounds):
    means = {key: 1000 * geometric_mean(values) for key, values in times.items() if values}
    baselines = [f"{means[key]:.1f} ({means[key] / means['memory']:.0f}x)" for key in ("global", "reused")]
    through = [f"{means['neo4j']:.1f}", f"{mean(rounds):.2f}"] if rounds else ["", ""]
    row(name, f"{means['memory']:.3f}", *baselines, *through)


def _global(edges):
    return lambda *query: GlobalDensest(edges.max() + 1, edges).dinkelbach(*query)


@click.command()
@click.argument("data", type=DATA)
@click.option("--neo4j/--no-neo4j", default=True)
def main(data, neo4j):
    """DATA holds NAME.edges.gz, with ids from 0, and NAME.ads.jsonl."""
    columns = ("Memory, ms", "Global Dinkelbach, ms", "With its arcs reused, ms", "Neo4j, ms", "Fetches")
    table("Geometric means; every answer is compared with the known one", "Graph", *columns)
    all_times, all_rounds = {"memory": [], "global": [], "reused": [], "neo4j": []}, []
    for file in sorted(data.glob("*.ads.jsonl")):
        name = file.name.split(".")[0]
        queries = [json.loads(line) for line in file.read_text().splitlines()]
        graph = gx.read_graph(data / f"{name}.edges.gz")
        edges = graph.ids[graph.edge_indices()].T
        times, rounds = {key: [] for key in all_times}, []
        gx.anchored_densest_subgraph(graph, queries[-1]["reference"])  # Loads the kernels.
        times["memory"] = _checked_seconds(_through(graph, []), queries)
        times["global"] = _checked_seconds(_global(edges), queries)
        times["reused"] = _checked_seconds(GlobalDensest(edges.max() + 1, edges).dinkelbach, queries)
        with ExitStack() as stack:
            if neo4j:
                server = stack.enter_context(gx.local_server())
                database = stack.enter_context(gx.connect(server.uri, server.auth))
                database.import_graph(graph, label="N", relationship_type="T")
                solve = _through(database.graph("N", "T", "id"), rounds)
                times["neo4j"] = _checked_seconds(solve, queries)
        _summary(name, times, rounds)
        all_rounds += rounds
        for key in times:
            all_times[key] += times[key]
    _summary("all", all_times, all_rounds)


if __name__ == "__main__":
    main()
