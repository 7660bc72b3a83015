"""Graph optimisation for Neo4j. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gdb_ext.api import (
        anchored_densest_subgraph,
        anchored_densest_subgraphs,
        dominating_set,
        embed,
        locate,
        metric_basis,
    )
    from gdb_ext.connection import connect
    from gdb_ext.server.launch import local_server
    from gdb_loaders.files.reader import read_graph
    from gdb_loaders.neo4j.database import Database
    from gdb_loaders.neo4j.selection import Selection
    from gdb_procedures.errors import (
        ClusterError,
        DatabaseError,
        DeviceError,
        GdbExtError,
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
    "InputError",
    "Interrupted",
    "LimitError",
    "LocateResult",
    "MetricBasisResult",
    "Result",
    "Selection",
    "ServerError",
    "UnknownNodeError",
    "WriteRefusedError",
    "anchored_densest_subgraph",
    "anchored_densest_subgraphs",
    "connect",
    "dominating_set",
    "embed",
    "local_server",
    "locate",
    "metric_basis",
    "read_graph",
]
_MODULES = {
    "gdb_ext.api": (
        "anchored_densest_subgraph",
        "anchored_densest_subgraphs",
        "dominating_set",
        "embed",
        "locate",
        "metric_basis",
    ),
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
