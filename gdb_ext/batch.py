"""Many densest queries at once: on all cores, or on a Dask cluster."""

import os
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any

from gdb_ext.table import DENSEST
from gdb_loaders.memory import Wanted, as_source
from gdb_loaders.neo4j.bolt import Bolt
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.selection import Selection
from gdb_loaders.neo4j.settings import Settings
from gdb_loaders.neo4j.shared import Deferred, SharedNeighbours
from gdb_procedures.densest.source import MemorySource
from gdb_procedures.errors import GdbExtError, InputError, LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.options import Options
from gdb_procedures.progress import Progress, Step, silent
from gdb_procedures.results import DensestResult
lazy from gdb_ext.cluster import outcomes, workers_at
lazy from gdb_ext.connection import connect

Answer = DensestResult | GdbExtError
#: Queries that fetch together, and how often they do before the unfinished ones fetch on their own.
_CHUNK, _PASSES = 500, 10


@dataclass(frozen=True)
class _Elsewhere:
    """A selection that a worker opens for itself. Without an address, it uses the worker's own settings."""

    settings: Settings
    scope: Scope


def answer_all(
    graph: Any,
    queries: Iterable[Any],
    options: Mapping[str, Any],
    scheduler: str | None,
    keep_errors: bool,
    progress: Progress,
) -> list[Answer]:
    checked = [_checked(number, query, options) for number, query in enumerate(queries, 1)]
    if not isinstance(graph, Selection) or graph.scope.query is not None:
        graph = as_source(graph).read(Wanted(), progress)
    answers: list[Answer] = []
    with closing(_locally(graph, checked) if scheduler is None else _on_cluster(graph, checked, scheduler)) as chunks:
        for chunk in chunks:
            for answer in chunk:
                if isinstance(answer, GdbExtError) and not keep_errors:
                    kind = LimitError if isinstance(answer, LimitError) else InputError
                    raise kind(f"Query {len(answers) + 1:,}: {answer}")
                answers.append(answer)
            progress(Step("Answering queries", len(answers), len(checked)))
    return answers


def _checked(number: int, query: Any, options: Mapping[str, Any]) -> Options:
    try:
        return DENSEST.options.check({**options, **(query if isinstance(query, Mapping) else {"reference": query})})
    except InputError as error:
        raise InputError(f"Query {number:,}: {error}") from None


def _chunks(queries: Sequence[Options], size: int) -> list[Sequence[Options]]:
    return [queries[start : start + size] for start in range(0, len(queries), size)]


class _Solver(threading.local):
    """Each thread has a source of its own."""

    def __init__(self, graph: Graph | Selection) -> None:
        self._graph = graph
        self._shared: SharedNeighbours | None = None

    def solve(self, queries: Sequence[Options]) -> list[Answer]:
        if isinstance(self._graph, Graph):
            return [_attempt(MemorySource(self._graph), query) for query in queries]
        if self._shared is None or self._shared.full:
            self._shared = SharedNeighbours(self._graph.access, self._graph.scope, *self._graph.local_schema)
        answers: dict[int, Answer] = {}
        for passes_left in reversed(range(_PASSES)):
            self._shared.deferring = passes_left > 0
            for i, query in enumerate(queries):
                if i not in answers:
                    with suppress(Deferred):
                        answers[i] = _attempt(self._shared, query)
            self._shared.fetch()
        return [answers[i] for i in range(len(queries))]


def _attempt(source: Any, query: Options) -> Answer:
    try:
        return DENSEST.solve(source, query, silent)
    except (InputError, LimitError) as error:
        return error.with_traceback(None)


def _locally(graph: Graph | Selection, queries: Sequence[Options]) -> Generator[list[Answer]]:
    threads = min(os.cpu_count() or 1, 8)
    if isinstance(graph, Selection):
        _ = graph.local_schema  # Checks the names once, before any thread starts.
    pool = ThreadPoolExecutor(threads, "gdb-ext")
    try:
        yield from pool.map(_Solver(graph).solve, _chunks(queries, min(_CHUNK, len(queries) // threads + 1)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _on_cluster(graph: Graph | Selection, queries: Sequence[Options], scheduler: str) -> Generator[list[Answer]]:
    with workers_at(scheduler) as (client, workers):
        if isinstance(graph, Selection):
            assert isinstance(graph.access, Bolt)
            where = _Elsewhere(graph.access.settings, graph.scope)
        else:  # Scattered data would be lost with its worker. A task's can be made again.
            where = client.submit(lambda: graph, pure=False)
        chunks = _chunks(queries, min(10 * _CHUNK, len(queries) // workers + 1))
        yield from outcomes([client.submit(_on_worker, where, chunk, pure=False) for chunk in chunks])


def _on_worker(where: Graph | _Elsewhere, queries: Sequence[Options]) -> list[Answer]:
    with ExitStack() as stack:
        graph: Graph | Selection
        if isinstance(where, _Elsewhere):
            database = stack.enter_context(connect(where.settings.uri, where.settings.auth, where.settings.database))
            graph = Selection(database.bolt, where.scope)
        else:
            graph = where
        solver = _Solver(graph)
        return [answer for chunk in _chunks(queries, _CHUNK) for answer in solver.solve(chunk)]
