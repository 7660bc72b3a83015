"""Bases that start from a network. Asked for by name, its own answer stands, even where greedy's was better."""

from typing import Any

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Bytes
from gdb_procedures.metric.basis import PRUNINGS, Basis
from gdb_procedures.metric.informative import distance_rows
from gdb_procedures.options import MetricOptions

ROUNDS = 4


def propose(basis: Basis, options: MetricOptions) -> None:
    if (module := pipeline.load_network("basis_gnn", basis.budget)) is None:
        return
    learner = module.Learner(basis.graph, options.device, options.concurrency, basis.seed())
    with basis.budget.stage("network", basis.size, str(learner.device)):
        if proposals := learn(basis, learner, options.concurrency):
            basis.best = min(proposals + [basis.best] * (options.method != "gnn"), key=basis.cost_of)


def learn(basis: Basis, learner: Any, threads: int, rounds: int = ROUNDS) -> list[Bytes]:
    """Train on the known rows, repair what the learner proposes, and train on the rows that this finds."""
    proposals = []
    for _ in range(rounds):
        problem = basis.problem(threads)
        problem.raise_bounds(problem.relax(50))
        basis.raise_bound(problem)
        maps = learner.fit(problem)
        if maps is None or (cover := problem.decode(problem.of_core(maps.T).T)) is None:
            break
        problem.replace(cover)
        if (proposal := basis.repaired(problem.solution(), maps.mean(0) + 0.1, PRUNINGS)) is not None:
            proposals.append(proposal)
    return proposals


def propose_by_mask(basis: Basis, options: MetricOptions) -> None:
    """Keep the cheapest sample that resolves. The network sees the whole graph, with no landmark forced."""
    graph = basis.graph
    if graph.node_count < 2 or (module := pipeline.load_network("mask_gnn", basis.budget)) is None:
        return
    distances = distance_rows(graph, np.arange(graph.node_count))
    sampler = module.Sampler(graph, distances, basis.choices, options, basis.seed())
    with basis.budget.stage("network", basis.size, str(sampler.device)):
        best = basis.choices.allowed.astype(np.uint8)
        for sample in sampler.samples(basis.budget.halt):
            if basis.cost_of(sample) < basis.cost_of(best) and basis.pairs.resolved_by(sample):
                best = sample
        if options.refine == "none":
            basis.best = best
        elif (repaired := basis.repaired(best, prunings=PRUNINGS)) is not None:
            basis.best = repaired
