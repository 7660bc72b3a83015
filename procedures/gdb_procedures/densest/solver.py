"""Fetch, solve what is known, and fetch only what could still change the answer."""

from fractions import Fraction
from functools import partial

import numpy as np

from gdb_procedures.arrays import Longs, distinct
from gdb_procedures.budget import Budget
from gdb_procedures.densest.frontier import extend, solve_known
from gdb_procedures.densest.reader import Reader
from gdb_procedures.densest.reference import grow_reference
from gdb_procedures.densest.source import Lists, NeighbourSource
from gdb_procedures.errors import GraphChangedError, InputError
from gdb_procedures.options import DensestOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import DensestResult, Stage

#: The nodes whose neighbours have all been read, the lengths of those lists, the lists, and the nodes ruled out.
_Known = tuple[Longs, Longs, Longs, Longs]
_NONE, _NO_TERMS = np.empty(0, np.int64), np.zeros(3, np.int64)
_NOTHING: _Known = (_NONE, _NONE, _NONE, _NONE)
_ATTEMPTS = 3
#: After this many solves the answer is evidently far away, so each further one waits for twice the edges.
_PATIENT_SOLVES = 5
#: A solve over fewer edges ends well within a second, and is not worth a thread to watch it.
#: Flows to a far answer take longer paths, so they are watched from a smaller size.
_QUICK_EDGES = 500_000


def anchored_densest_subgraph(
    source: NeighbourSource, options: DensestOptions, progress: Progress = silent
) -> DensestResult:
    """The largest set S, holding the anchors, that maximises (2·|E(S)| - Σ degree(v) for v in S - R) / |S|.

    Anchors join the reference set R. If every node of R is isolated, the answer is R with density 0.
    """
    given, anchor_ids = options.reference or [], options.anchors or []
    if not given and not anchor_ids:
        raise InputError("Give reference nodes, anchors, or both.")
    try:  # The anchors come first, then the rest of R: the kernel tells them apart by position.
        named, anchor_count = list(dict.fromkeys(anchor_ids + given)), len(set(anchor_ids))
    except TypeError as error:
        raise InputError(f"Node ids must be hashable: {error}.") from None
    budget = Budget(options.time_limit, progress=progress)
    reader = Reader(source, options.max_edges, budget)
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            reference = source.locate(named)
            if not given:
                grown = grow_reference(source, reader, reference, options.random_seed)
                reference = np.concatenate([reference, np.setdiff1d(grown, reference)])
            members, density = _search(reader, budget, reference, anchor_count)
            break
        except GraphChangedError:
            if not attempts_left:
                raise
            source.refresh()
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


def _search(reader: Reader, budget: Budget, reference: Longs, anchor_count: int) -> tuple[Longs, Fraction]:
    """The answer's handles and density."""
    known = _with(_NOTHING, reference, reader.read(reference))
    if len(known[2]) == 0:
        return reference, Fraction(0)
    p, q, solves = 0, 1, 0
    while True:
        far = solves >= _PATIENT_SOLVES
        arguments = (*known, len(reference), anchor_count, p, q, budget.halt)
        if len(known[2]) > _QUICK_EDGES // (20 if far else 1):
            p, q, members, wanted, limit, terms = budget.supervise(partial(solve_known, *arguments))
            reader.check_clock()
        else:
            p, q, members, wanted, limit, terms = solve_known(*arguments)
        solves += 1
        if len(wanted) == 0:
            break
        before, known = known, extend(*known, wanted, *reader.read(wanted, limit)[1:], p, q, terms)
        if len(known[0]) == len(before[0]):
            break
        if far and p < q:
            known = _read_ahead(reader, known, known[2][len(before[2]) :])
    if len(members) == 0:
        raise GraphChangedError
    return members, Fraction(p, q)


def _with(known: _Known, nodes: Longs, lists: Lists) -> _Known:
    """Add whole lists. At density 0 no node is ruled out."""
    return extend(*known, nodes, *lists[1:], 0, 1, _NO_TERMS)


def _read_ahead(reader: Reader, known: _Known, heads: Longs) -> _Known:
    """Read breadth first until twice as much is known, so that a far answer costs few solves, not one a hop."""
    seen = {*known[0].tolist(), *known[3].tolist()}
    goal = 2 * reader.edges_read
    layers = [known]
    while reader.edges_read < goal and (layer := set(heads.tolist()) - seen):
        nodes = distinct(np.fromiter(layer, np.int64, len(layer)))
        lists = reader.try_read(nodes)
        if lists is None:
            break
        layers.append(_with(_NOTHING, nodes, lists))
        heads = layers[-1][2]
        seen |= layer
    nodes, counts, heads, excluded = map(np.concatenate, zip(*layers, strict=True))
    return nodes, counts, heads, excluded
