"""Dominating sets on public instances, beside peers."""

import gzip
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import click
import numpy as np

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.report import DATA, alone, known_values, row, table, timed
from benchmarks.verify import dominates
from gdb_procedures.covering.construct import complete
from gdb_procedures.domination.instance import plain_instance


@click.group()
def main():
    """DATA holds PACE files, and values.tsv with their best known values."""


def _solved(graph, **options):
    result = gx.dominating_set(graph, **options)
    assert dominates(graph, result.nodes)
    return result


def _peer_size(command, file, graph, seconds):
    """A PACE program reads stdin and answers on SIGTERM. One that takes {seconds} is left to end by itself."""
    arguments, text = shlex.split(command.format(seconds=seconds)), gzip.decompress(file.read_bytes())
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        try:
            output, _ = peer.communicate(text, None if "{seconds}" in command else seconds)
        except subprocess.TimeoutExpired:
            peer.terminate()
            output, _ = peer.communicate()
    nodes = [int(line) for line in output.splitlines() if line.strip() and not line.startswith(b"c")][1:]
    assert dominates(graph, nodes)
    return len(nodes)


@main.command()
@click.argument("data", type=DATA)
@click.option("--seconds", default=10.0)
@click.option("--seeds", default=3)
@click.option("--threads", type=int, multiple=True, default=(2, 1))
@click.option("--peer", help="The command of a PACE program. {seconds} in it becomes the time limit.")
@click.option("--at-once", default=1, help="Instances to run side by side, for one-thread runs.")
@click.option("--only", default="heuristic", help="A part of the file names.")
def pace(data, seconds, seeds, threads, peer, at_once, only):
    """Gaps to the best known values. Reading the file counts towards everyone's time."""
    warm_up()
    table(
        f"{seconds:g} s, mean of {seeds} seeds",
        "Instance",
        "Best known",
        *(f"{n} threads" for n in threads),
        *["Peer"] * bool(peer),
    )

    def measure(known):
        reading, graph = timed(gx.read_graph, data / known["file"])
        limit = seconds - reading
        sizes = [
            mean(_solved(graph, time_limit=limit, random_seed=seed, concurrency=n).size for seed in range(seeds))
            for n in threads
        ]
        sizes += [_peer_size(peer, data / known["file"], graph, seconds)] if peer else []
        gaps = [100 * (size / int(known["best_known"]) - 1) for size in sizes]
        row(
            known["file"].split(".")[0],
            int(known["best_known"]),
            *(f"{size:,.1f} ({gap:+.2f}%)" for size, gap in zip(sizes, gaps, strict=True)),
        )
        return gaps

    with ThreadPoolExecutor(at_once) as pool:
        gaps = list(pool.map(measure, [known for known in known_values(data) if only in known["file"]]))
    row("Mean gap", "", *(f"{gap:+.2f}%" for gap in np.mean(gaps, 0)))


@main.command()
@click.argument("data", type=DATA)
@click.option("--seeds", default=3)
def others(data, seeds):
    """Every other instance, with no option but a time limit: 2 s, or 10 s for the poster's graphs."""
    warm_up()
    table(f"Worst of {seeds} seeds", "Instance", "Plain greedy", "Best known", "gdb-ext", "Lower bound", "Proven in")
    for known in known_values(data):
        if "heuristic" not in known["file"]:
            graph, limit = gx.read_graph(data / known["file"]), 10 if "poster" in known["file"] else 2
            results = [_solved(graph, time_limit=limit, random_seed=seed) for seed in range(seeds)]
            proof = f"{max(result.seconds for result in results):.2f} s" if all(r.optimal for r in results) else ""
            worst = max(result.size for result in results), min(result.lower_bound for result in results)
            row(known["file"].split(".")[0], int(known["plain_greedy"]), int(known["best_known"]), *worst, proof)


@main.command()
@click.argument("data", type=DATA)
def poster(data):
    """Table 1 of Kothapalli, Shabbir and Koutsoukos: the mean size for a graph of each data set."""
    table("Mean size", "Data set", "Random-GS", "Greedy-GS", "GCN-GS", "Greedy-IG", "GCN-IG", "Best known")
    for known in known_values(data):
        if int(known["graphs"]) > 1:
            graph = gx.read_graph(data / known["file"])
            instance, nothing = plain_instance(graph), np.zeros(graph.node_count, np.uint8)
            orders = 1 + np.random.default_rng(0).random(graph.node_count), 1.0 + graph.degrees()
            sizes = [complete(instance, nothing, order, False, 0).sum() for order in orders]
            for method, refine in (("gnn", "none"), ("search", "iterated-greedy"), ("gnn", "iterated-greedy")):
                sizes.append(_solved(graph, method=method, refine=refine, max_iterations=500).size)
            sizes.append(int(known["best_known"]))
            row(known["file"].split(".")[0], *(f"{size / int(known['graphs']):.2f}" for size in sizes))


def _large(family):
    warm_up()
    graph = generated(family, 2_000_000, 10)
    seconds, result = timed(gx.dominating_set, graph, time_limit=25)
    return graph.edge_count, seconds, result.nodes, result.lower_bound


@main.command()
def large():
    """Ten million edges, with a time limit of 25 s. The peak includes generating the graph."""
    table("Ten million edges", "Graph", "Edges", "Seconds", "Peak, GB", "Size", "Lower bound")
    for family in ("random", "geometric"):
        _, peak, (edges, seconds, nodes, bound) = alone(_large, family)
        assert dominates(generated(family, 2_000_000, 10), nodes)
        row(family, edges, f"{seconds:.1f}", f"{peak / 1e9:.2f}", len(nodes), bound)


if __name__ == "__main__":
    main()
