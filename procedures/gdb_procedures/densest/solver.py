"""Fetch, solve what is known, and fetch only what could still change the answer."""

from fractions import Fraction

import numpy as np

from gdb_procedures.arrays import Longs, distinct
from gdb_procedures.budget import Budget
from gdb_procedures.densest.flow import solve_known
from gdb_procedures.densest.reader import Reader
from gdb_procedures.densest.reference import grow_reference
from gdb_procedures.densest.source import NeighbourSource
from gdb_procedures.errors import DatabaseError, InputError
from gdb_procedures.options import DensestOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import DensestResult, Stage

_NONE = np.empty(0, np.int64)
_ATTEMPTS = 3
#: After this many solves the answer is evidently far away, so each further one waits for twice the edges.
_PATIENT_SOLVES = 5
#: A solve over fewer edges ends well within a second, and is not worth a thread to watch it.
_SUPERVISED_EDGES = 50_000


def anchored_densest_subgraph(
    source: NeighbourSource, options: DensestOptions, progress: Progress = silent
) -> DensestResult:
    """The largest set S, holding the anchors, that maximises (2·|E(S)| - Σ degree(v) for v in S - R) / |S|.

    Anchors join the reference set R. If every node of R is isolated, the answer is R with density 0.
    """
    given, anchor_ids = options.reference or [], options.anchors or []
    if not given and not anchor_ids:
        raise InputError("Give reference nodes, anchors, or both.")
    budget = Budget(options.time_limit, progress=progress)
    reader = Reader(source, options.max_edges, budget)
    for _ in range(_ATTEMPTS):
        # The anchors come first, then the rest of R: the kernel tells them apart by position.
        named = list(dict.fromkeys(anchor_ids + given))
        reference, anchor_count = source.locate(named), len(set(anchor_ids))
        if not given:
            grown = grow_reference(source, reader, reference, options.random_seed)
            reference = np.concatenate([reference, np.setdiff1d(grown, reference)])
        if answer := _search(reader, budget, reference, anchor_count):
            break
        source.refresh()
    else:
        raise DatabaseError("The graph around the reference nodes kept changing while it was read. Try again.")
    members, density = answer
    nodes, origin = source.identify(members)
    parallel_edges, self_loops = source.dropped()
    seconds = budget.elapsed()
    return DensestResult(
        nodes=nodes,
        density=density,
        reference=source.identify(reference)[0],
        rounds=reader.rounds,
        edges_read=reader.edges_read,
        optimal=True,
        stop_reason="optimal",
        seconds=seconds,
        stages=(Stage("local flow", "cpu", seconds, len(nodes)),),
        parallel_edges=parallel_edges,
        self_loops=self_loops,
        options=dict(vars(options)),
        origin=origin,
    )


class _Known:
    """The nodes whose neighbours have all been read, those lists end to end, and the nodes ruled out."""

    def __init__(self, nodes: Longs, counts: Longs, heads: Longs) -> None:
        self.nodes, self.counts, self.heads, self.excluded = nodes, counts, heads, _NONE

    def add(self, batches: list[tuple[Longs, Longs, Longs]]) -> None:
        columns = zip((self.nodes, self.counts, self.heads), *batches, strict=True)
        self.nodes, self.counts, self.heads = map(np.concatenate, columns)


def _search(reader: Reader, budget: Budget, reference: Longs, anchor_count: int) -> tuple[Longs, Fraction] | None:
    """The answer's handles and density, or None if the lists that were read contradict each other."""
    known = _Known(reference, *reader.read(reference))
    if len(known.heads) == 0:
        return reference, Fraction(0)
    p, q, solves = 0, 1, 0

    def solve() -> tuple[int, int, Longs, Longs, int]:
        return solve_known(
            known.nodes, known.counts, known.heads, known.excluded, len(reference), anchor_count, p, q, budget.halt
        )

    while True:
        p, q, members, wanted, limit = budget.supervise(solve) if len(known.heads) > _SUPERVISED_EDGES else solve()
        solves += 1
        if len(members):
            return members, Fraction(p, q)
        reader.check_clock()
        if len(wanted) == 0:
            return None
        counts, heads = reader.read(wanted, limit)
        if limit and counts.max() == limit:
            hubs = counts == limit
            known.excluded = np.concatenate([known.excluded, wanted[hubs]])
            wanted, counts, heads = wanted[~hubs], counts[~hubs], heads[np.repeat(~hubs, counts)]
        known.add([(wanted, counts, heads)])
        if solves >= _PATIENT_SOLVES and p < q:
            _read_ahead(reader, known, heads)


def _read_ahead(reader: Reader, known: _Known, heads: Longs) -> None:
    """Read breadth first until twice as much is known, so that a far answer costs few solves, not one a hop."""
    seen = {*known.nodes.tolist(), *known.excluded.tolist()}
    goal = 2 * reader.edges_read
    batches = []
    while reader.edges_read < goal and (layer := set(heads.tolist()) - seen):
        nodes = distinct(np.fromiter(layer, np.int64, len(layer)))
        lists = reader.try_read(nodes)
        if lists is None:
            break
        counts, heads = lists
        batches.append((nodes, counts, heads))
        seen |= layer
    known.add(batches)
