"""Costs and a radius, against general solvers that get ten times as long."""

import click
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import eye_array

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.report import alone, row, table
from benchmarks.verify import adjacency

_INSTANCES = (("mesh", 20_000, 6), ("geometric", 10_000, 10), ("small-world", 10_000, 4), ("regular", 5000, 4))


def _highs(reach, cost, seconds):
    found = milp(
        cost,
        constraints=LinearConstraint(reach, 1),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds},
    )
    return found.x


def _cp_sat(reach, cost, seconds):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    chosen = [model.new_bool_var("") for _ in cost]
    for columns in np.split(reach.indices, reach.indptr[1:-1]):
        model.add_bool_or(chosen[column] for column in columns)
    model.minimize(cp_model.LinearExpr.weighted_sum(chosen, cost.tolist()))
    solver.parameters.max_time_in_seconds = seconds
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return np.array([solver.value(variable) for variable in chosen])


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
        answers = [alone(solve, reach, cost, 10 * seconds)[2] for solve in (_cp_sat, _highs)]
        own, *theirs = (_checked_cost(reach, cost, x) for x in (np.bincount(ours.nodes, minlength=nodes), *answers))
        row(f"{family}, {nodes:,} nodes", own, ours.lower_bound, *theirs)


if __name__ == "__main__":
    main()
