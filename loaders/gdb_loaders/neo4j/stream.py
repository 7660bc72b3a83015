"""Read nodes and relationships in bounded pages of flat lists, as the driver's cost is per record."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gdb_loaders.neo4j.access import Access, Field
from gdb_loaders.neo4j.bolt import Bolt, TransactionTooLargeError
from gdb_loaders.neo4j.cypher import any_of, by_place
from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array, Longs, distinct, run_starts
from gdb_procedures.progress import Progress, Step

#: The most relationships or node ids in one reply. Pages aim at half, and shrink if the server lacks memory.
PAGE_SIZE = 400_000
_SMALLEST_PAGE = 1000
_FIRST_PAGE_NODES = 5000
_IN_FLIGHT = 3
#: A relationship travels as one integer: its start's place in the page, above the id of its end.
ID_BITS = 44
#: Cypher cannot group a stream into pages without holding it. Up to this many rows are held on the server and
#: sent in pages; a longer result is read again row by row, which is slower but takes no memory there.
HELD_ROWS = 2_000_000
_PAGE_ROWS = 50_000


def node_handles(bolt: Bolt, scope: Scope) -> Longs:
    """The sorted ids of the selected nodes."""
    selected = f"MATCH (n) WHERE {scope.holds('n')}"
    [(count, low, high)] = bolt.read(f"{selected} RETURN count(*), min(id(n)), max(id(n))")
    page = PAGE_SIZE
    while count:
        # Ids can be sought but not scanned by range, so take the cheaper of seeking each and repeating the scan.
        scans = -(-count // page)
        if scans * count <= 4 * (high - low + 1):
            query = f"{selected} AND id(n) % $step = $first RETURN collect(id(n))"
            starts, step = range(scans), scans
        else:
            query = f"UNWIND range($first, $first + $step - 1) AS i {selected} AND id(n) = i RETURN collect(i)"
            starts, step = range(low, high + 1, page), page
        try:
            return distinct(np.concatenate([_longs(bolt.read(query, first=i, step=step)[0][0]) for i in starts]))
        except TransactionTooLargeError:
            page = _smaller(page)
    return np.empty(0, np.int64)


def node_columns(
    bolt: Bolt, scope: Scope, handles: Longs, fields: Sequence[Field], progress: Progress
) -> tuple[Longs, list[list[Any]]]:
    """The nodes that are still there and selected, and for each field its values, false as None."""
    # `collect` skips nulls, which would shift one list against another. No usable key or cost is a boolean.
    query = f"UNWIND $ids AS i MATCH (n) WHERE id(n) = i AND {scope.holds('n')} RETURN collect(i), " + ", ".join(
        f"collect(coalesce({field.of('n')}, false)) AS column{i}" for i, field in enumerate(fields)
    )
    found = [handles[:0]]
    columns: list[list[Any]] = [[] for _ in fields]
    done, page = 0, PAGE_SIZE // 4
    while done < len(handles):
        progress(Step("Reading nodes", done, len(handles)))
        try:
            [(ids, *values)] = bolt.read(query, ids=handles[done : done + page].tolist())
        except TransactionTooLargeError:
            page = _smaller(page)
            continue
        found.append(_longs(ids))
        for column, part in zip(columns, values, strict=True):
            column += [None if value is False else value for value in part]
        done += page
    return np.concatenate(found), columns


def count_present(access: Access, handles: Longs) -> int:
    """How many of some nodes exist."""
    query = "UNWIND $ids AS i MATCH (n) WHERE id(n) = i RETURN count(*)"
    pages = np.split(handles, range(PAGE_SIZE, len(handles), PAGE_SIZE))
    return sum(access.read(query, ids=page.tolist())[0][0] for page in pages)


def query_pages(bolt: Bolt, rows: str, parameters: Mapping[str, Any]) -> Iterator[Array]:
    held = (
        f"{rows} LIMIT {HELD_ROWS + 1} WITH collect(source) AS sources, collect(target) AS targets "
        f"UNWIND CASE WHEN size(sources) <= {HELD_ROWS} THEN range(0, size(sources), {_PAGE_ROWS}) END AS i "
        f"RETURN sources[i..i + {_PAGE_ROWS}], targets[i..i + {_PAGE_ROWS}]"
    )
    try:
        with bolt.session(fetch_size=4) as session:
            pages = [np.array(record, np.int64) for record in session.run(held, dict(parameters))]
    except TransactionTooLargeError:
        pages = []
    if pages:
        yield from pages
        return
    with bolt.session(fetch_size=_PAGE_ROWS) as session:
        records = iter(session.run(f"{rows} RETURN source, target", dict(parameters)))
        while page := [record.values() for record in islice(records, _PAGE_ROWS)]:
            yield np.array(page, np.int64).T


class _Page(NamedTuple):
    """Relationships that start at some nodes: all of them, or those whose id leaves `share` modulo `shares`."""

    nodes: Longs
    shares: int = 1
    share: int = 0


class EdgeStream:
    """Every relationship that starts at one of some nodes, once, as pages of shape (2, k) of node ids.

    Counting degrees first would cost as much as reading. So a page is sized from the pages before it, the
    server cuts it off at the bound, and only a page that overflows has its degrees counted and is split.
    """

    def __init__(self, bolt: Bolt, scope: Scope, handles: Longs) -> None:
        self._bolt, self._handles = bolt, handles
        self._pattern = f"(a)-[r{any_of(scope.types)}]->(b)"
        self._bound = PAGE_SIZE
        self._waiting: deque[_Page] = deque()
        self._page_nodes = _FIRST_PAGE_NODES
        self.nodes_started = 0

    def __iter__(self) -> Iterator[Array]:
        flying: deque[tuple[_Page, Future[Array | None]]] = deque()
        with ThreadPoolExecutor(_IN_FLIGHT, "gdb-ext") as pool:
            while True:
                while len(flying) < _IN_FLIGHT and (page := self._next_page()):
                    flying.append((page, pool.submit(self._read, page, self._bound)))
                if not flying:
                    return
                page, reply = flying.popleft()
                edges = reply.result()
                if edges is None:
                    self._split(page)
                    continue
                if page.shares == 1:
                    fitting = len(page.nodes) * (self._bound // 2) // max(edges.shape[1], 1)
                    self._page_nodes = int(np.clip(fitting, 1, min(4 * self._page_nodes, self._bound // 4)))
                yield edges

    def _next_page(self) -> _Page | None:
        if self._waiting:
            return self._waiting.popleft()
        nodes = self._handles[self.nodes_started : self.nodes_started + self._page_nodes]
        self.nodes_started += len(nodes)
        return _Page(nodes) if len(nodes) else None

    def _read(self, page: _Page, bound: int) -> Array | None:
        """The page's relationships, or None if they are too many."""
        share = " WHERE id(r) % $shares = $share" if page.shares > 1 else ""
        try:
            [[packed]] = self._bolt.read(
                f"{by_place('a')} MATCH {self._pattern}{share} "
                f"WITH i * {1 << ID_BITS} + id(b) AS edge LIMIT $bound + 1 "
                "WITH collect(edge) AS edges RETURN CASE WHEN size(edges) <= $bound THEN edges END",
                ids=page.nodes.tolist(),
                bound=bound,
                shares=page.shares,
                share=page.share,
            )
        except TransactionTooLargeError:
            self._bound = min(self._bound, _smaller(bound))
            return None
        if packed is None:
            return None
        edges = _longs(packed)
        return np.stack([page.nodes[edges >> ID_BITS], edges & (1 << ID_BITS) - 1])

    def _split(self, page: _Page) -> None:
        if page.shares > 1:
            self._waiting += [_Page(page.nodes, 2 * page.shares, page.share + half) for half in (0, page.shares)]
            return
        aim, most = self._bound // 2, self._bound // 4
        for nodes in np.split(page.nodes, range(most, len(page.nodes), most)):
            [(ids, counts)] = self._bolt.read(
                f"UNWIND $ids AS i MATCH (a) WHERE id(a) = i RETURN collect(i), collect(COUNT {{ {self._pattern} }})",
                ids=nodes.tolist(),
            )
            nodes, degree = _longs(ids), _longs(counts)
            for hub, shares in zip(nodes[degree > aim], -(-degree[degree > aim] // aim), strict=True):
                self._waiting += [_Page(np.array([hub]), int(shares), share) for share in range(shares)]
            usual = (degree > 0) & (degree <= aim)
            cuts = np.flatnonzero(run_starts(np.cumsum(degree[usual]) // aim))
            self._waiting += [_Page(piece) for piece in np.split(nodes[usual], cuts) if len(piece)]


def _longs(values: list[int]) -> Longs:
    return np.fromiter(values, np.int64, len(values))


def _smaller(page: int) -> int:
    """The next page size to try. Call it while handling the error, which is raised again at the floor."""
    if page <= _SMALLEST_PAGE:
        raise
    return max(page // 4, _SMALLEST_PAGE)
