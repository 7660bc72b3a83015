"""Checks of an installation. Each fault comes with its remedy."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

lazy import networkx as nx

from gdb_ext.connection import connect
from gdb_loaders.neo4j.remote import BoltAccess
from gdb_loaders.neo4j.scope import Scope, check_names, index_advice
from gdb_loaders.neo4j.stored import stored_results
from gdb_procedures.errors import GdbExtError
lazy import gdb_ext as gx
lazy from gdb_procedures.covering.search import search
lazy from gdb_procedures.neural import cover_gcn
lazy from gdb_procedures.neural.device import choose_device

_OLDEST = (5, 26)


class Finding(NamedTuple):
    check: str
    #: A note is something optional that is absent.
    status: Literal["ok", "note", "fault"]
    message: str


def examine(env_file: Path | None, scopes: Iterable[Scope]) -> Iterator[Finding]:
    try:
        with connect(env_file=env_file) as database:
            yield Finding("connection", "ok", "Connected.")
            yield _version(database.bolt)
            yield from _indexes(database.bolt, scopes)
            yield _plugin(database.bolt)
    except GdbExtError as error:
        yield Finding("connection", "fault", str(error))
    yield _device()
    yield _compile_cache()


def _version(bolt: BoltAccess) -> Finding:
    [(version, edition)] = bolt.read(
        "CALL dbms.components() YIELD name, versions, edition WHERE name = 'Neo4j Kernel' RETURN versions[0], edition"
    )
    # Aura reports a version such as 5.27-aura.
    if tuple(map(int, version.split("-")[0].split(".")[:2])) < _OLDEST:
        return Finding("server", "fault", f"Neo4j {version} is too old. Upgrade to 5.26 or later.")
    return Finding("server", "ok", f"Neo4j {version}, {edition}.")


def _indexes(bolt: BoltAccess, scopes: Iterable[Scope]) -> Iterator[Finding]:
    """For the given selections, and for those of stored results."""
    indexes, faults = bolt.indexes(), []
    scopes = [*scopes, *(each.selection.scope for each in stored_results(bolt))]
    for scope in scopes:
        try:
            check_names(bolt, scope)
            faults += index_advice(scope, indexes) if scope.query is None else []
        except GdbExtError as error:
            faults.append(str(error))
    yield from (Finding("indexes", "fault", fault) for fault in dict.fromkeys(faults))
    if not faults:
        keyed = any(scope.key for scope in scopes)
        yield Finding("indexes", "ok", "Each key has one." if keyed else "No key to check. Give --label and --key.")


def _plugin(bolt: BoltAccess) -> Finding:
    try:
        if not bolt.read("SHOW PROCEDURES YIELD name WHERE name = 'gdbext.list'"):
            return Finding("plugin", "note", "Absent. Only Cypher calls need it: gdb-ext plugin install")
        return Finding("plugin", "ok", f"{len(bolt.read('CALL gdbext.list()'))} procedures, and its worker answers.")
    except GdbExtError as error:
        return Finding("plugin", "fault", str(error))


def _device() -> Finding:
    try:
        device = choose_device("auto")
    except Exception as error:
        return Finding("device", "fault", f"torch cannot be loaded ({error}). Install gdb-ext again.")
    cover_gcn.Proposer("auto", 1, None)
    if device.type == "cpu" and shutil.which("nvidia-smi"):
        return Finding(
            "device", "fault", "torch cannot use this GPU. Install a CUDA build of it that suits the driver."
        )
    return Finding("device", "ok", f"Networks run on {device}.")


def _compile_cache() -> Finding:
    kernel: Any = search
    folder = kernel.stats.cache_path
    if folder is None or not os.access(folder, os.W_OK):
        return Finding("compile cache", "fault", "Every run compiles again. Set NUMBA_CACHE_DIR to a writable folder.")
    if not any(Path(folder).glob("search.search-*.nbi")):
        return Finding("compile cache", "note", "Empty, so the first run is slow. Fill it: gdb-ext doctor --compile")
    return Finding("compile cache", "ok", f"Filled, in {Path(folder).parent}.")


def compile_solvers() -> None:
    """Run each procedure on a graph that takes it through all its stages."""
    mesh = nx.random_geometric_graph(1000, 0.06, seed=0)
    gx.anchored_densest_subgraph(mesh, anchors=[0])
    gx.dominating_set(mesh, method="search", max_iterations=100_000).values("dominator")
    gx.metric_basis(nx.hypercube_graph(6), method="search", max_iterations=10_000).values("coordinates")
    gx.dominating_set(nx.random_regular_graph(5, 70, seed=0), method="exact")
    for graph in (mesh, nx.gnp_random_graph(60, 0.8, seed=0), nx.path_graph(5)):
        gx.max_cut(graph, method="search", max_iterations=100_000)
    gx.max_coverage(nx.path_graph(5), 1)
