"""The Cypher plugin: local queries, loading, and many callers at once."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import median

import click
import neo4j
import networkx as nx
import numpy as np
import psutil

import gdb_ext as gx
from benchmarks.families import generated
from benchmarks.report import DATA, row, table, timed

_DENSEST = (
    "CALL gdbext.densest.stream($reference, {nodeLabels: $label, key: 'id', anchors: $anchors}) YIELD node "
    "RETURN node.id"
)


def _ask(session, query):
    assert session.run(_DENSEST, query).value() == query["nodes"]


def _local_queries(database, data, names):
    queries = []
    for name in names:
        database.import_graph(gx.read_graph(data / f"{name}.edges.gz"), label=name, relationship_type="T")
        queries += [{**json.loads(line), "label": name} for line in (data / f"{name}.ads.jsonl").open()]
    with database.driver.session(database="neo4j") as session:
        for query in queries:
            _ask(session, query)
        queries = [query for query in queries if query["kind"] == "paper"]
        passes = [[timed(_ask, session, query)[0] for query in queries] for _ in range(30)]
        floor = median(timed(lambda: session.run("RETURN 1").value())[0] for _ in range(1000))
    row("`RETURN 1`", f"{1000 * floor:.1f} ms", "", "")
    selections = {name: database.graph(name, key="id") for name in names}
    bolt = [
        [timed(gx.anchored_densest_subgraph, selections[q["label"]], q["reference"], q["anchors"])[0] for q in queries]
        for _ in range(7)
    ]
    for name in (*names, "all"):
        which = [name in ("all", query["label"]) for query in queries]
        ours, theirs = (1000 * np.median(np.array(each[-5:])[:, which]) for each in (passes, bolt))
        row(f"Densest, {name}", f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{theirs / ours:.1f}x")
    return queries


def _loading(database):
    graph = generated("random", 200_000, 10)
    database.import_graph(graph, label="N", relationship_type="T")
    call = "CALL gdbext.locate.stats({nodeLabels: 'N', relationshipTypes: 'T', key: 'id', distances: [[0, 0]]})"
    runs = [
        (
            database.driver.execute_query(call).records[0]["preProcessingMillis"],
            1000 * timed(database.graph("N", "T", "id").load)[0],
        )
        for _ in range(12)
    ]
    ours, theirs = map(median, zip(*runs[5:], strict=True))
    row(f"Load {graph.edge_count:,} edges", f"{ours:.0f} ms", f"{theirs:.0f} ms", f"{theirs / ours:.1f}x")


def _crowd(server, database, queries, seconds):
    """Sixteen callers, of which four write the same property. Every answer is checked."""
    database.import_graph(nx.karate_club_graph(), label="Club", relationship_type="T")
    process, end = psutil.Process(server.pid), time.monotonic() + seconds

    def caller(number):
        with database.driver.session(database="neo4j") as session:
            for calls, query in enumerate(islice(cycle(queries), number, None)):
                if time.monotonic() > end:
                    return calls
                if number % 4:
                    _ask(session, query)
                else:
                    write = "CALL gdbext.dominatingSet.write({nodeLabels: 'Club', writeProperty: 'hub'})"
                    assert session.run(write).single()["size"] == 4
        return None

    def memory():
        return "+".join(f"{each.memory_info().rss // 10**6}" for each in (process, *process.children()))

    with ThreadPoolExecutor(16) as pool:
        callers = [pool.submit(caller, number) for number in range(16)]
        samples = [time.sleep(seconds / 4.1) or memory() for _ in range(4)]
    calls = sum(each.result() for each in callers)
    row(f"16 callers for {seconds} s", f"{calls:,} right answers", f"server+workers, MB: {', '.join(samples)}", "")


def _stopping(database):
    long = "CALL gdbext.dominatingSet.stats({nodeLabels: 'N', method: 'search', timeLimit: 60})"

    def seconds_until_stopped(timeout):
        try:
            database.driver.session().run(neo4j.Query(long, timeout=timeout)).consume()
        except neo4j.exceptions.Neo4jError:
            return time.monotonic()
        raise AssertionError

    with ThreadPoolExecutor() as pool:
        start = time.monotonic()
        row("Stop after a timeout", f"{seconds_until_stopped(3) - start - 3:.2f} s", "", "")
        call = pool.submit(seconds_until_stopped, None)
        time.sleep(4)
        found = database.driver.execute_query("SHOW TRANSACTIONS WHERE currentQuery = $long", long=long).records
        start = time.monotonic()
        database.driver.execute_query("TERMINATE TRANSACTION $id", id=found[0]["transactionId"])
        row("Stop after TERMINATE", f"{call.result() - start:.2f} s", "", "")


@click.command()
@click.argument("data", type=DATA)
@click.option("--neo4j", "version", help="The release.")
@click.option("--graph", "names", multiple=True, help="By default, all in DATA.")
@click.option("--seconds", default=60)
def main(data, version, names, seconds):
    """DATA is that of benchmarks.densest."""
    names = names or sorted(file.name.split(".")[0] for file in data.glob("*.ads.jsonl"))
    with gx.local_server(plugin=True, version=version) as server, gx.connect(server.uri, server.auth) as database:
        table(f"Neo4j {server.version}", "Task", "Cypher", "Python over Bolt", "Ratio")
        _loading(database)
        _crowd(server, database, _local_queries(database, data, names), seconds)
        _stopping(database)


if __name__ == "__main__":
    main()
