"""Binary programs against annealers and SCIP."""

import gzip
import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import click

import gdb_ext as gx
from benchmarks import programs
from benchmarks.families import generated
from benchmarks.report import DATA, alone, known_values, row, table


class _Known:
    """A public instance: how gdb-ext solves it, its value by plain Python, and its energy for an annealer."""

    def __init__(self, path):
        lines = [list(map(int, line.split())) for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]]
        self.name, self.kind = path.name.split(".")[:2]
        if self.kind == "poly":
            self.terms = [(line[0], line[1:]) for line in lines]
            self.solve = partial(gx.optimize, minimize="goal", terms={"goal": programs.rows_of(self.terms)})
        elif self.kind == "hyper":
            self.terms, self.solve = [(1, set(line)) for line in lines], partial(gx.max_cut, hyperedges=lines)
        else:
            self.terms = [(line[2], set(line[:2])) for line in lines]
            self.solve = partial(gx.max_cut, gx.read_graph(path), weight="weight")

    def value(self, chosen):
        if self.kind == "poly":
            return programs.value_of(self.terms, set(chosen))
        chosen = set(chosen)
        return sum(weight for weight, nodes in self.terms if set() < nodes & chosen < nodes)

    def energy(self):
        terms = Counter()
        for weight, nodes in self.terms:
            if self.kind == "poly":
                terms[tuple(nodes)] += weight
                continue
            for size in range(2, len(nodes) + 1, 2):
                terms.update(dict.fromkeys(combinations(sorted(nodes), size), weight / 2 ** (len(nodes) - 1)))
        return dict(terms)


def _annealed(python, known, peer, seconds, seed):
    task = [peer, list(known.energy().items()), "BINARY" if known.kind == "poly" else "SPIN", seconds, seed]
    script = Path(__file__).with_name("annealers.py")
    chosen, spent = json.loads(subprocess.check_output([python, "-I", script], input=json.dumps(task), text=True))
    return known.value(chosen), spent


def _warm_up(**options):
    gx.optimize(**programs.as_options(*programs.constrained(60, 4, 0)), max_iterations=10**5, **options)
    gx.optimize(
        minimize="goal", terms={"goal": programs.rows_of(programs.autocorrelation(30, 5))}, max_iterations=10**5
    )


def _without_network():
    from gdb_procedures.neural import hypergraph

    return patch.object(hypergraph, "propose", partial(hypergraph.propose, model=hypergraph.FreeLogits))


@click.group()
def main():
    pass


@main.command()
@click.argument("data", type=DATA)
@click.option("--seconds", default=10.0)
@click.option("--only", default="")
@click.option("--peers", required=True, help="A Python that has dwave-samplers and openjij.")
def known(data, seconds, only, peers):
    """gdb-ext has two threads, so each peer runs twice at once and keeps the better."""
    _warm_up()
    columns = ("Reference", f"gdb-ext, {seconds:g} s", f"{seconds / 2:g} s", "1 s", "dwave-samplers", "OpenJij")
    table("Objective", "Instance", *columns)
    for each in (each for each in known_values(data) if only in each["file"]):
        instance, best = _Known(data / each["file"]), max if each["sense"] == "max" else min
        ours = [instance.value(instance.solve(time_limit=limit).nodes) for limit in (seconds, seconds / 2, 1)]
        theirs = dict.fromkeys(("dwave-samplers", "openjij"), "")
        for peer in list(theirs)[instance.kind != "txt" :]:
            with ThreadPoolExecutor(2) as pool:
                values, spent = zip(*pool.map(partial(_annealed, peers, instance, peer, seconds), (1, 2)), strict=True)
            theirs[peer] = f"{best(values):,} ({max(spent):.0f} s)"
        row(instance.name, int(each["reference"]), *ours, *theirs.values())


@main.command()
@click.argument("data", type=DATA)
@click.option("--device", default="cpu")
def network(data, device):
    """With no search after it."""
    options = {"method": "gnn", "refine": "none", "device": device}
    _warm_up(method="gnn", device=device)
    table(f"On {device}", "Instance", "Reference", "Network", "Seconds", "Free logits", "Seconds", "Search, same time")
    for each in known_values(data):
        instance = _Known(data / each["file"])
        learnt = instance.solve(**options)
        with _without_network():
            free = instance.solve(**options)
        cells = [cell for run in (learnt, free) for cell in (instance.value(run.nodes), f"{run.seconds:.1f}")]
        searched = instance.solve(method="search", time_limit=learnt.seconds, concurrency=2)
        row(instance.name, int(each["reference"]), *cells, searched.objective)


def _by_scip(variables, degree, seconds):
    """With AND constraints for the products, and SCIP's default settings."""
    import pyscipopt

    objective, constraints = programs.constrained(variables, degree, 1)
    model = pyscipopt.Model()
    model.hideOutput()
    chosen = [model.addVar(vtype="B") for _ in range(variables)]

    def product(nodes):
        if len(nodes) == 1:
            return chosen[nodes[0]]
        model.addConsAnd([chosen[node] for node in nodes], result := model.addVar(vtype="B"))
        return result

    model.setObjective(pyscipopt.quicksum(c * product(nodes) for c, nodes in objective))
    for terms, bound in constraints:
        model.addCons(pyscipopt.quicksum(c * product(nodes) for c, nodes in terms) <= bound)
    model.setParam("limits/time", seconds)
    model.optimize()
    return round(model.getObjVal()) if model.getNSols() else "none found"


@main.command()
def constrained():
    """SCIP runs on two programs at a time."""
    _warm_up()
    kinds = [(variables, degree) for variables in (500, 2000, 5000) for degree in (4, 6)]
    with ThreadPoolExecutor(2) as pool:
        peer = list(pool.map(lambda kind: alone(_by_scip, *kind, 100)[2], kinds))
    table("Minimise", "Variables", "Degree", "gdb-ext, 10 s", "1 s", "SCIP, 100 s")
    for kind, theirs in zip(kinds, peer, strict=True):
        objective, constraints = programs.constrained(*kind, 1)
        found = [set(gx.optimize(**programs.as_options(objective, constraints), time_limit=t).nodes) for t in (10, 1)]
        assert all(programs.value_of(terms, each) <= bound for terms, bound in constraints for each in found)
        row(*kind, *(programs.value_of(objective, each) for each in found), theirs)


def _cubic(terms, method, device):
    """A formula with one term of degree 3 for each edge."""
    graph = generated("random", terms // 5, 10)
    formula = "sum(x[a] * (1 - x[b]) * x[0] for a, b in edges)"
    return gx.optimize(graph, maximize=formula, method=method, device=device, time_limit=15).objective


@main.command()
def memory():
    table("Peak MB of the whole process", "Terms", "search", "gnn")
    for terms in (1000, 250_000, 500_000, 1_000_000):
        row(terms, *(alone(_cubic, terms, method, "cpu")[1] // 10**6 for method in ("search", "gnn")))


if __name__ == "__main__":
    main()
