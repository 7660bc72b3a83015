"""Graph optimisation for Neo4j. Names are imported on first use, so that the command line starts quickly."""

lazy from gdb_ext.api import (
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
lazy from gdb_ext.connection import connect
lazy from gdb_ext.server.launch import local_server
lazy from gdb_loaders.files.reader import read_graph
lazy from gdb_loaders.neo4j.database import Database
lazy from gdb_loaders.neo4j.selection import Selection
lazy from gdb_procedures.binary.expression import apply, cos, exp, log, sin, sqrt, x
lazy from gdb_procedures.errors import (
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
lazy from gdb_procedures.graph import Graph
lazy from gdb_procedures.results import (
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
