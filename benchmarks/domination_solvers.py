"""Costs and a radius, against general solvers that get ten times as long."""

import click
import numpy as np
from scipy.sparse import eye_array

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.report import alone, row, table
from benchmarks.solvers import cp_sat, highs
from benchmarks.verify import adjacency

_INSTANCES = (("mesh", 20_000, 6), ("geometric", 10_000, 10), ("small-world", 10_000, 4), ("regular", 5000, 4))


def _checked_cost(reach, cost, chosen):
    if chosen is None:
        return "none found"
    assert (reach @ chosen.round() >= 1).all()
    return int(cost @ chosen.round())


@click.command()
@click.option("--seconds", default=2.0)
@click.option("--seeds", default=3)
def main(seconds, seeds):
    warm_up()
    peers = (f"{name}, {10 * seconds:g} s" for name in ("CP-SAT", "HiGHS"))
    table(
        "Costs from 20 to 99, radius 2", "Graph", f"gdb-ext, {seconds:g} s, worst of {seeds}", "Its lower bound", *peers
    )
    for family, nodes, degree in _INSTANCES:
        graph, cost = generated(family, nodes, degree, seed=9), np.random.default_rng(9).integers(20, 100, nodes)
        step = adjacency(graph) + eye_array(nodes)
        reach = (step @ step > 0).astype(float).tocsr()
        options = {"cost": dict(enumerate(cost.tolist())), "radius": 2, "time_limit": seconds}
        ours = max(
            (gx.dominating_set(graph, random_seed=seed, **options) for seed in range(seeds)), key=lambda r: r.cost
        )
        answers = [alone(solve, reach, cost, 10 * seconds)[2][0] for solve in (cp_sat, highs)]
        own, *theirs = (_checked_cost(reach, cost, x) for x in (np.bincount(ours.nodes, minlength=nodes), *answers))
        row(f"{family}, {nodes:,} nodes", own, ours.lower_bound, *theirs)


if __name__ == "__main__":
    main()
