"""Dask: reaching a cluster, and spreading the components and seeds of one solve over it."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
lazy from distributed import KilledWorker

from gdb_ext.table import PROCEDURES, Procedure
from gdb_procedures.arrays import Bools
from gdb_procedures.choices import read_choices, subset
from gdb_procedures.errors import ClusterError
from gdb_procedures.graph import Graph
from gdb_procedures.metric.distances import components, new_space
from gdb_procedures.options import CoverOptions, DominationOptions, Options
from gdb_procedures.progress import Progress, Step
from gdb_procedures.results import CoverResult, Result, Stage
from gdb_procedures.warm import moves, read_former

_CONNECT_SECONDS = 10
#: Options that are settled here, and reach a worker as plain lists of its own nodes.
_SETTLED = ("cost", "candidates", "candidate_labels", "required", "forbidden", "warm_start", "scheduler")


@contextmanager
def workers_at(address: str) -> Iterator[tuple[Any, int]]:
    """A client, and how many tasks to make: one for each worker."""
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError("A scheduler needs Dask. Install gdb-ext with its extra [dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise ClusterError("Cannot reach the Dask scheduler. Its address looks like tcp://host:8786.") from None
    with client:
        if not (workers := len(client.nthreads())):
            raise ClusterError("The Dask cluster has no workers.")
        yield client, workers


def outcomes(futures: Iterable[Any]) -> Iterator[Any]:
    for future in futures:
        try:
            yield future.result()
        except (KilledWorker, CancelledError) as error:
            raise ClusterError(f"The Dask cluster lost a task ({type(error).__name__}). See its logs.") from None


def spread[R: Result](procedure: Procedure[R], graph: Graph, options: Options, progress: Progress) -> R:
    """Groups of components get a worker each, and spare workers try other seeds. The best pieces are checked here."""
    assert isinstance(options, CoverOptions)
    started, choices, former = time.monotonic(), read_choices(graph, options), read_former(graph, options)
    masks = {"candidates": choices.allowed, "required": choices.required}
    shared = {name: value for name, value in vars(options).items() if name not in _SETTLED}
    if isinstance(options, DominationOptions):
        masks["targets"], shared["target_labels"] = subset(graph, options.targets, options.target_labels), None
    if former is not None:
        masks["warm_start"] = former.present
    budgeted = shared.get("max_landmarks") is not None
    with workers_at(options.scheduler or "") as (client, workers):
        groups, futures = _groups(graph, 1 if budgeted else workers), []
        for inside, seeds in groups:
            part = graph.induced(inside)
            own = shared | {name: graph.ids[mask & inside].tolist() for name, mask in masks.items()}
            if options.cost is not None:
                own["cost"] = dict(zip(part.ids.tolist(), choices.cost[inside].tolist(), strict=True))
            runs = range(workers if budgeted else seeds)
            own_seeds = [own | {"random_seed": (options.random_seed + run) % 2**63} for run in runs]
            futures.append([client.submit(_on_worker, procedure.name, part, each, pure=False) for each in own_seeds])
        results: list[list[CoverResult]] = []
        for group in futures:
            progress(Step("Solving on the cluster", len(results), len(futures)))
            results.append(list(outcomes(group)))
    best = [min(runs, key=lambda run: (-getattr(run, "resolved", 1), run.cost)) for runs in results]
    members = [node for run in best for node in run.nodes]
    alone = {"candidates": members, "required": members, "candidate_labels": None, "warm_start": None, "device": "cpu"}
    quick = {"method": "search", "refine": "none", "time_limit": None, "alignment": "none", "branching": "auto"}
    checked = procedure.solve(graph, options.model_copy(update=alone | quick), progress)
    assert isinstance(checked, CoverResult)
    optimal = all(
        any(run.optimal and run.cost >= own.cost for run in runs) for own, runs in zip(best, results, strict=True)
    )
    bound = sum(max(run.lower_bound for run in runs) for runs in results)
    seconds = time.monotonic() - started
    account: dict[str, Any] = {
        "optimal": optimal,
        "lower_bound": checked.cost if optimal else min(bound, checked.cost),
        "stop_reason": "optimal" if optimal else next(run.stop_reason for run in best if not run.optimal),
        "seconds": seconds,
        "stages": (Stage(f"{sum(map(len, results))} tasks on Dask", "cluster", seconds, checked.size),),
        "options": options.account(),
        "branching": next((run.branching for run in best if run.branching), None),
        **({} if former is None else moves(former.ids, checked.nodes)),
    }
    return replace(checked, **account)


def _groups(graph: Graph, workers: int) -> list[tuple[Bools, int]]:
    """Whole components in groups of about equal size, and how many workers each group gets.

    Isolated nodes stay together, as a basis may leave out only one of them.
    """
    label = components(new_space(graph))[0]
    label[graph.degrees() == 0] = 0
    weight = np.bincount(label, graph.degrees() + 1)
    order = np.argsort(-weight, kind="stable")
    first_worker = np.empty(len(weight), np.int64)
    first_worker[order] = np.minimum(
        workers * (np.cumsum(weight[order]) - weight[order]) // max(weight.sum(), 1), workers - 1
    )
    starts = np.unique(first_worker).tolist() or [0]
    return [(first_worker[label] == start, stop - start) for start, stop in pairwise([*starts, workers])]


def _on_worker(name: str, graph: Graph, options: dict[str, Any]) -> Result:
    [procedure] = (each for each in PROCEDURES if each.name == name)
    return replace(procedure.run(graph, options), derive=None)
