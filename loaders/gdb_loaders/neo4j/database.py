"""A connection to one Neo4j database."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j

from gdb_loaders.memory import edge_list
from gdb_loaders.neo4j.bolt import open_driver
from gdb_loaders.neo4j.importer import ImportSummary, import_edges
from gdb_loaders.neo4j.remote import BoltAccess
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.selection import Selection
from gdb_loaders.neo4j.settings import Settings
from gdb_procedures.errors import InputError
from gdb_procedures.progress import Progress, Step, silent
lazy from gdb_loaders.files.reader import read_edges


class Database:
    """Made by `connect`. A driver that the caller passed in is left open."""

    def __init__(self, target: str | neo4j.Driver, auth: Any = None, database: str | None = None) -> None:
        self._owns_driver = isinstance(target, str)
        if isinstance(target, str):
            self.driver, address = open_driver(target, auth), f"Neo4j at {urlsplit(target).netloc}"
        else:
            self.driver, address = target, "Neo4j"
        self.bolt = BoltAccess(self.driver, database, address)
        if isinstance(target, str):
            self.bolt.settings = Settings(target, auth, database)
        try:
            self.bolt.identify()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_driver:
            self.driver.close()

    def graph(
        self,
        node_labels: str | Iterable[str] | None = None,
        relationship_types: str | Iterable[str] | None = None,
        key: str | None = None,
        *,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Selection:
        """Name a graph without reading it.

        It has the nodes with any of the labels, and the relationships of any of the types between them; either
        defaults to all. Or it has what a read-only `query` returns as `source` and `target`. Results name nodes
        by the property `key`, or by element id without one.
        """
        return Selection(self.bolt, Scope.of(node_labels, relationship_types, key, query, parameters))

    def import_graph(
        self,
        graph: Any,
        *,
        label: str,
        relationship_type: str,
        key: str = "id",
        progress: Progress = silent,
        **options: Any,
    ) -> ImportSummary:
        """Add the nodes and relationships of a file, a `Graph` or a NetworkX graph that are not there yet.

        The `options` are those of `read_graph`.
        """
        if isinstance(graph, str | os.PathLike):
            progress(Step(f"Reading {graph}"))
            edges = read_edges(graph, **options)
        elif options:
            raise InputError(f"The option {min(options)!r} applies only to files.")
        else:
            edges = edge_list(graph)
        return import_edges(self.bolt, edges, label, relationship_type, key, progress)
