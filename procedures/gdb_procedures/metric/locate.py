"""Find where something started, from what landmarks observed."""

import numpy as np

from gdb_procedures.budget import Budget
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.metric.distances import distance_row, new_space
from gdb_procedures.options import LocateOptions
from gdb_procedures.pipeline import run_fields
from gdb_procedures.progress import Progress, Step, silent
from gdb_procedures.results import LocateResult


def locate(graph: Graph, options: LocateOptions, progress: Progress = silent) -> LocateResult:
    """Nodes in order of the root mean square difference, in hops, between their distances and those observed.

    Arrival times are first shifted by the start time that suits each node best.
    """
    if (options.distances is None) == (options.times is None) or not (observed := options.distances or options.times):
        raise InputError("Give either distances or times, as observed at one landmark or more.")
    timed, budget = options.times is not None, Budget(options.time_limit, progress=progress)
    seen = [value for value in observed.values() if value is not None]
    # Clock readings are huge beside their differences, so they are measured from the earliest.
    zero, unit = (min(seen, default=0.0), options.hop_time) if timed else (0.0, 1.0)
    with budget.stage("locate", lambda: len(best)):
        space, row = new_space(graph), np.empty(graph.node_count, np.int32)
        possible = np.ones(graph.node_count, np.bool_)
        mean, squares, count = np.zeros(graph.node_count), np.zeros(graph.node_count), 0
        for landmark, value in sorted(zip(graph.locate(list(observed)).tolist(), observed.values(), strict=True)):
            if options.time_limit is not None and budget.elapsed() > options.time_limit:
                raise LimitError("The time limit passed before every observation was compared. Allow more time.")
            progress(Step("Comparing observations", count, len(seen)))
            distance_row(space, landmark, row)
            never = value is None or (value == -1 and not timed)
            possible &= (row < 0) == never
            if value is not None and not never:  # Welford's running mean and variance.
                count += 1
                step = (value - zero) / unit - row - mean
                mean += step / count
                squares += step**2 * (count - 1) / count
        if not possible.any():
            raise InputError("No node has a path to exactly those landmarks that observed something.")
        nodes = np.flatnonzero(possible)
        error = np.sqrt(squares / max(count, 1) + (0 if timed else mean**2))[nodes].round(6)
        tied = int((error <= error.min() + options.tolerance).sum())
        order = np.argsort(error, kind="stable")[: max(options.top, tied)]
        best = nodes[order]
    return LocateResult(
        nodes=graph.ids[best].tolist(),
        origin=graph.origin and graph.origin.take(best),
        errors=error[order].tolist(),
        tied=tied,
        ambiguous=tied > 1,
        start_time=float(zero + mean[best[0]] * unit) if timed and count else None,
        optimal=True,
        **run_fields(graph, True, options, budget),
    )
