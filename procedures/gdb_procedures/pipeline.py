"""What the dominating-set and metric-basis pipelines share: when a network runs, and the result's account."""

import importlib
import math
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gdb_procedures.arrays import Array, Floats
from gdb_procedures.budget import Budget, in_background
from gdb_procedures.errors import InputError
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverOptions, Options, SearchOptions
from gdb_procedures.progress import Step, log
from gdb_procedures.warm import Former, moves
lazy from gdb_procedures.neural.device import choose_device

#: Loading torch takes seconds, so under a shorter time limit it costs `auto` quality.
LOADING_SECONDS = 30
#: On a smaller remainder the search ends before torch has loaded, and with as good an answer.
_NETWORK_NODES = 2000


def check_needs(options: SearchOptions) -> None:
    """Refuse a device or a file that is absent, whether or not this run would come to use it."""
    for path in vars(options).values():
        if isinstance(path, Path) and not path.is_file():
            raise InputError(f"There is no file of weights at {path}.")
    if isinstance(options, CoverOptions) and options.method != "exact" and options.branching != "auto":
        raise InputError("branching belongs to the method exact.")
    if options.device != "cuda":
        return
    if options.method in ("search", "exact"):
        raise InputError(f"method={options.method!r} runs on the CPU only. Leave out the device, or choose gnn.")
    choose_device("cuda")


def network_is_wanted(options: SearchOptions, undecided_nodes: int, seconds_to_repay: float = LOADING_SECONDS) -> bool:
    """With no time limit the choice depends on the options and the graph alone, so such runs are repeatable."""
    if options.method != "auto":
        return options.method == "gnn" and undecided_nodes > 0
    hurried = options.time_limit is not None and options.time_limit < seconds_to_repay and options.device != "cuda"
    return undecided_nodes >= _NETWORK_NODES and not hurried


def load_network(name: str, budget: Budget) -> ModuleType | None:
    """A module of `neural`, or None if the run is halted while torch loads."""
    budget.progress(Step("Loading the network"))
    module = budget.await_result(in_background(lambda: importlib.import_module(f"gdb_procedures.neural.{name}")))
    if module is None and budget.stop_reason(False) == "time_limit":
        log.warning("The time limit passed before torch had loaded, so the network did not run.")
    return module


def result_fields(
    graph: Graph,
    chosen: Array,
    cost: Floats,
    bound: float,
    former: Former | None,
    options: CoverOptions,
    budget: Budget,
) -> dict[str, Any]:
    """The fields of a `CoverResult` for a checked set of nodes. A bound that reaches its cost is a proof."""
    numbers = np.flatnonzero(chosen)
    nodes, origin = graph.identify(numbers)
    total, number = math.fsum(cost[numbers]), float if (cost % 1).any() else int
    optimal = bound * (1 + 1e-12) >= total
    return {
        "nodes": nodes,
        "cost": number(total),
        "lower_bound": number(total if optimal else bound),
        "optimal": optimal,
        "origin": origin,
        "branching": budget.branching,
        **({} if former is None else moves(former.ids, nodes)),
        **run_fields(graph, optimal, options, budget),
    }


def run_fields(graph: Graph, optimal: bool, options: Options, budget: Budget) -> dict[str, Any]:
    """The fields of a `Result` that give an account of the run."""
    return {
        "stop_reason": budget.stop_reason(optimal),
        "seconds": budget.elapsed(),
        "stages": tuple(budget.stages),
        "history": tuple(budget.history),
        "parallel_edges": graph.parallel_edges,
        "self_loops": graph.self_loops,
        "options": options.account(),
    }
