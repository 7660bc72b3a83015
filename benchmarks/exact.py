"""Proofs by learned branching, against SCIP's own rules and other solvers. Every solve has one thread."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path

import click
import networkx as nx
import numpy as np
from scipy.sparse import eye_array

import gdb_ext as gx
from benchmarks import solvers
from benchmarks.families import generated
from benchmarks.report import DATA, alone, known_values, row, table, timed
from benchmarks.verify import adjacency

#: Family, nodes, degree and whether there are costs. No training graph comes from these seeds.
_HARD = (
    ("random", 160, 12, False),
    ("random", 145, 10, True),
    ("regular", 96, 6, False),
    ("small-world", 190, 8, True),
    ("small-world", 180, 10, False),
)
_EASY = (
    *(("random", 60, 6, False), ("random", 100, 8, True), ("random", 500, 4, False), ("regular", 60, 4, False)),
    *(("mesh", 200, 6, False), ("mesh", 400, 6, True), ("geometric", 300, 12, False), ("geometric", 2000, 6, True)),
    *(("power-law", 300, 6, False), ("power-law", 5000, 4, True), ("small-world", 300, 4, False)),
)
_RULES = {"gnn": "gdb-ext", "simple": "Simple rule", "scip": "Lean, SCIP's rule"}
_PEERS = {"default": "SCIP's default", "cp_sat": "CP-SAT", "highs": "HiGHS"}
_SHORTEST, _LONGEST = 5, 40


def _instance(family, nodes, degree, costs, seed):
    cost = np.random.default_rng([seed, 2]).integers(50, 100, nodes) if costs else np.ones(nodes, np.int64)
    return generated(family, nodes, degree, seed), cost


def _by_peer(name, kind, seed):
    graph, cost = _instance(*kind, seed)
    solve, reach = solvers.PROVERS[name], (adjacency(graph) + eye_array(len(cost))).tocsr()
    solve(eye_array(2).tocsr(), cost[:2], 1, threads=1)
    seconds, (chosen, proven, nodes) = timed(solve, reach, cost, _LONGEST, threads=1)
    return seconds, nodes, int(cost @ chosen.round()) if proven else None


def _by_rule(rule, graph, cost):
    options = {"method": "exact", "branching": rule, "concurrency": 1, "cost": dict(enumerate(cost.tolist()))}
    seconds, result = timed(gx.dominating_set, graph, **options)
    assert result.optimal
    return seconds, result.branching["tree_nodes"] if result.branching else 0, result.cost


def _by_rules(kind, seed):
    _warm_up()
    return {rule: _by_rule(rule, *_instance(*kind, seed)) for rule in _RULES}


def _warm_up():
    _by_rule("auto", *_instance("regular", 70, 6, False, 0))


def _mean(values, shift):
    return np.exp(np.log(np.add(values, shift)).mean()) - shift


@click.group()
def main():
    pass


@main.command()
@click.option("--instances", default=30)
@click.option("--journal", type=click.Path(path_type=Path), required=True, help="Finished solves, to resume from.")
@click.option("--peers-only", is_flag=True)
def hard(instances, journal, peers_only):
    """Two solves run at a time. An instance is kept if SCIP's default takes between 5 and 40 s."""
    journal.touch()
    done, kept = dict(map(json.loads, journal.read_text().splitlines())), []

    def once(work, *arguments):
        if (key := repr(arguments)) not in done:
            done[key] = alone(work, *arguments)[2]
            with journal.open("a") as file:
                print(json.dumps([key, done[key]]), file=file)
        return done[key]

    with ThreadPoolExecutor(2) as pool:
        supply = zip(cycle(_HARD), count(1000))
        while len(kept) < instances:
            tried = [next(supply) for _ in range(instances - len(kept))]
            times = pool.map(lambda each: once(_by_peer, "default", *each)[0], tried)
            kept += [each for each, seconds in zip(tried, times, strict=True) if _SHORTEST <= seconds < _LONGEST]
        runs = list(pool.map(lambda each: {name: once(_by_peer, name, *each) for name in _PEERS}, kept))
        if peers_only:
            return
        runs = [a | b for a, b in zip(runs, pool.map(lambda each: once(_by_rules, *each), kept), strict=True)]
    assert all(len({optimum for *_, optimum in run.values()} - {None}) == 1 for run in runs)
    names = _RULES | _PEERS
    table("Seconds (nodes), as geometric means shifted by 1 s (100 nodes)", "Family", "Count", *names.values())
    for kind in (*_HARD, None):
        own = [run for run, each in zip(runs, kept, strict=True) if kind in (each[0], None)]
        means = [[_mean([run[name][i] for run in own], shift) for i, shift in enumerate((1, 100))] for name in names]
        title = "All" if kind is None else f"{kind[0]} {kind[1]}, degree {kind[2]}{', costs' * kind[3]}"
        row(title, len(own), *(f"{seconds:.2f} ({nodes:,.0f})" for seconds, nodes in means))
    row("Against gdb-ext", "", *(f"{seconds / means[0][0]:.2f}x" for seconds, _ in means))
    row("Unproven in 40 s", "", *(sum(run[name][2] is None for run in runs) for name in names))


@main.command()
def easy():
    _warm_up()
    table("Milliseconds to a proof, for three seeds", "Graph", "gdb-ext", "SCIP's default")
    for kind in _EASY:
        pairs = [(_by_rule("auto", *_instance(*kind, seed)), _by_peer("default", kind, seed)) for seed in (1, 2, 3)]
        assert all(ours[2] == theirs[2] for ours, theirs in pairs)
        cells = (", ".join(f"{1000 * pair[i][0]:.0f}" for pair in pairs) for i in (0, 1))
        row(f"{kind[0]} {kind[1]}, degree {kind[2]}{', costs' * kind[3]}", *cells)


@main.command()
def symmetric():
    """Small instances that fail the MP-tractability test."""
    _warm_up()
    table("Seconds (nodes)", "Graph", "gnn", "2-fgnn")
    for name, graph in {
        "9 x 9 torus": nx.grid_2d_graph(9, 9, periodic=True),
        "6-cube": nx.hypercube_graph(6),
        "Circulant 71 (1, 5, 12)": nx.circulant_graph(71, [1, 5, 12]),
        "Petersen (40, 7)": nx.generalized_petersen_graph(40, 7),
        "Random 5-regular, 70": nx.random_regular_graph(5, 70, seed=1000),
    }.items():
        graph = nx.convert_node_labels_to_integers(graph)
        runs = [_by_rule(rule, graph, np.ones(len(graph))) for rule in ("gnn", "2-fgnn")]
        row(name, *(f"{seconds:.2f} ({nodes:,})" for seconds, nodes, _ in runs))


@main.command()
@click.argument("data", type=DATA)
def pace(data):
    """Two instances run at a time."""
    _warm_up()
    table("After 60 s", "Instance", "Size", "Lower bound", "Gap", "Nodes")
    files = [data / each["file"] for each in known_values(data) if each["file"].startswith("pace_exact")]
    with ThreadPoolExecutor(2) as pool:
        for file, (_, _, (size, bound, tree)) in zip(
            files, pool.map(lambda f: alone(_for_a_minute, f), files), strict=True
        ):
            row(file.name.split(".")[0], size, bound, f"{1 - bound / size:.1%}", tree["tree_nodes"] if tree else 0)


def _for_a_minute(file):
    result = gx.dominating_set(gx.read_graph(file), method="exact", time_limit=60, concurrency=1)
    return result.size, result.lower_bound, result.branching


if __name__ == "__main__":
    main()
