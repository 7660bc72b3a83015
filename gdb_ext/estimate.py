"""How much memory a run will take, from the size of its graph."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from gdb_ext.table import Procedure
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.options import Options
from gdb_procedures.results import Result
lazy from gdb_procedures.domination.instance import MAX_ENTRIES

_MB = 10**6
#: Python with the compiled solvers, and what torch adds.
_BASE, _TORCH = 150 * _MB, 1000 * _MB
#: For each procedure, the least and the most bytes for a node and for a relationship, and the most for caches.
_FOOTPRINTS = {
    "densest": ((0, 0), (0, 200), 50 * _MB),
    "dominating-set": ((100, 25), (700, 250), 300 * _MB),
    "metric-basis": ((100, 20), (2500, 100), 800 * _MB),
    "locate": ((60, 20), (400, 60), 100 * _MB),
    "embed": ((1000, 20), (6000, 300), 800 * _MB),
    "optimize": ((200, 20), (1500, 1200), 100 * _MB),
    "max-cut": ((200, 200), (1000, 700), 100 * _MB),
    "independent-set": ((200, 300), (1000, 1000), 100 * _MB),
    "max-coverage": ((400, 100), (1500, 600), 100 * _MB),
}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_PAIR_BYTES = 60


class Estimate(NamedTuple):
    node_count: int
    relationship_count: int
    bytes_min: int
    bytes_max: int

    def describe(self) -> str:
        return f"{self.bytes_min // _MB:,} to {self.bytes_max // _MB:,} MB"


def estimate(procedure: Procedure[Result], graph: Any, options: Mapping[str, Any]) -> Estimate:
    """The peak memory of the whole process. It is a range, as it depends on the graph's shape too."""
    checked = vars(procedure.options.check(options))
    size = (graph.node_count, graph.edge_count) if isinstance(graph, Graph) else graph.size()
    return _for_size(procedure, checked, *size)


def available_bytes() -> int:
    """GDB_EXT_MEMORY_MB if it is set, or what the machine and its container leave for this process."""
    if given := os.environ.get("GDB_EXT_MEMORY_MB"):
        if not given.isdecimal():
            raise InputError("GDB_EXT_MEMORY_MB must be a whole number.")
        return int(given) * 2**20
    free: int = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    container = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(free, int(container)) if container.isdecimal() else free


def refuse_if_too_large(procedure: Procedure[Result], source: Any, options: Options) -> None:
    """Before a selection is loaded. It is counted only if the whole database would not fit."""
    if not hasattr(source, "database_size"):
        return
    available = available_bytes()
    if _for_size(procedure, vars(options), *source.database_size()).bytes_min <= available:
        return
    needed = _for_size(procedure, vars(options), *source.size())
    if needed.bytes_min > available:
        raise LimitError(
            f"{needed.node_count:,} nodes and {needed.relationship_count:,} relationships need {needed.describe()}, "
            f"and {available // _MB:,} MB are available. Select a smaller graph, or allow more memory."
        )


def _for_size(procedure: Procedure[Result], options: Mapping[str, Any], nodes: int, relationships: int) -> Estimate:
    *rates, caches = _FOOTPRINTS[procedure.name]
    read = min(relationships, options.get("max_edges", relationships))
    low, high = (_BASE + node * nodes + edge * read for node, edge in rates)
    if "device" in options and options.get("method") not in ("search", "exact"):
        high += _TORCH
    if options.get("radius", 1) > 1:
        high += _PAIR_BYTES * min(nodes**2, MAX_ENTRIES)
    return Estimate(nodes, relationships, low, high + caches)
