"""Graph optimisation for Neo4j. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gdb_ext.api import (
        anchored_densest_subgraph,
        anchored_densest_subgraphs,
        dominating_set,
        embed,
        independent_set,
        locate,
        max_coverage,
        max_cut,
        metric_basis,
        optimize,
    )
    from gdb_ext.connection import connect
    from gdb_ext.server.launch import local_server
    from gdb_loaders.files.reader import read_graph
    from gdb_loaders.neo4j.database import Database
    from gdb_loaders.neo4j.selection import Selection
    from gdb_procedures.binary.expression import apply, cos, exp, log, sin, sqrt, x
    from gdb_procedures.errors import (
        ClusterError,
        DatabaseError,
        DeviceError,
        GdbExtError,
        InfeasibleError,
        InputError,
        Interrupted,
        LimitError,
        ServerError,
        UnknownNodeError,
        WriteRefusedError,
    )
    from gdb_procedures.graph import Graph
    from gdb_procedures.results import (
        DensestResult,
        DominatingSetResult,
        EmbeddingResult,
        LocateResult,
        MetricBasisResult,
        ProgramResult,
        Result,
    )

__all__ = [
    "ClusterError",
    "Database",
    "DatabaseError",
    "DensestResult",
    "DeviceError",
    "DominatingSetResult",
    "EmbeddingResult",
    "GdbExtError",
    "Graph",
    "InfeasibleError",
    "InputError",
    "Interrupted",
    "LimitError",
    "LocateResult",
    "MetricBasisResult",
    "ProgramResult",
    "Result",
    "Selection",
    "ServerError",
    "UnknownNodeError",
    "WriteRefusedError",
    "anchored_densest_subgraph",
    "anchored_densest_subgraphs",
    "apply",
    "connect",
    "cos",
    "dominating_set",
    "embed",
    "exp",
    "independent_set",
    "local_server",
    "locate",
    "log",
    "max_coverage",
    "max_cut",
    "metric_basis",
    "optimize",
    "read_graph",
    "sin",
    "sqrt",
    "x",
]
_MODULES = {
    "gdb_ext.api": (
        "anchored_densest_subgraph",
        "anchored_densest_subgraphs",
        "dominating_set",
        "embed",
        "locate",
        "metric_basis",
        "independent_set",
        "max_coverage",
        "max_cut",
        "optimize",
    ),
    "gdb_procedures.binary.expression": ("apply", "cos", "exp", "log", "sin", "sqrt", "x"),
    "gdb_ext.connection": ("connect",),
    "gdb_ext.server.launch": ("local_server",),
    "gdb_loaders.files.reader": ("read_graph",),
    "gdb_loaders.neo4j.database": ("Database",),
    "gdb_loaders.neo4j.selection": ("Selection",),
    "gdb_procedures.errors": tuple(name for name in __all__ if name.endswith(("Error", "Interrupted"))),
    "gdb_procedures.graph": ("Graph",),
    "gdb_procedures.results": tuple(name for name in __all__ if name.endswith("Result")),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
