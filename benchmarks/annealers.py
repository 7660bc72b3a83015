"""One long anneal by a peer. It runs on its own, in any Python that the peers have builds for."""

import json
import sys
import time
from functools import partial


def _timed(sample, **options):
    start = time.perf_counter()
    found = sample(**options)
    return time.perf_counter() - start, found


def anneal(peer, terms, kind, seconds, seed):
    """The variables at 1, and the seconds taken. Shorter anneals first show how many sweeps fit."""
    terms = {tuple(nodes): weight for nodes, weight in terms}
    if peer == "dwave-samplers":
        from dwave.samplers import SimulatedAnnealingSampler

        sample = partial(SimulatedAnnealingSampler().sample_ising, {}, terms)
    else:
        from openjij import SASampler

        sample = partial(SASampler().sample_hubo, terms, kind, num_threads=1)
    sweeps, setup = 500, min(_timed(sample, num_sweeps=2)[0] for _ in range(2))
    while (spent := _timed(sample, num_sweeps=sweeps)[0] - setup) < 0.3:
        sweeps *= 3
    spent, found = _timed(sample, num_sweeps=int(sweeps * seconds / spent), seed=seed)
    return [int(node) for node, value in found.first.sample.items() if value == 1], spent


if __name__ == "__main__":
    json.dump(anneal(*json.load(sys.stdin)), sys.stdout)
