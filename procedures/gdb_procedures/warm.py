"""A rerun from a former answer: who its members were, and when it is worth moving them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.arrays import Bools, Bytes
from gdb_procedures.choices import not_loaded
from gdb_procedures.errors import UnknownNodeError
from gdb_procedures.graph import Graph
from gdb_procedures.options import CoverOptions
from gdb_procedures.progress import log


class Former(NamedTuple):
    #: All former members, and those that are still in the graph.
    ids: list[Any]
    present: Bools


def read_former(graph: Graph, options: CoverOptions) -> Former | None:
    """None for a cold start."""
    given = options.warm_start
    if given is None:
        return None
    if isinstance(given, str):
        if given not in graph.properties:
            raise not_loaded("properties", given)
        present = np.fromiter((value is True for value in graph.properties[given]), np.bool_, graph.node_count)
        if not present.any():
            log.warning("No selected node has %r set to true, so this run starts afresh.", given)
        return Former(graph.ids[present].tolist(), present)
    try:
        return Former(given, graph.mask(given))
    except UnknownNodeError as error:
        gone = set(map(id, error.nodes))
        return Former(given, graph.mask([node for node in given if id(node) not in gone]))


def moves(former: Iterable[Any], members: list[Any]) -> dict[str, list[Any]]:
    before, after = dict.fromkeys(former), set(members)
    return {"joined": [n for n in members if n not in before], "left": [n for n in before if n not in after]}


def good_enough(options: CoverOptions, best: float) -> float:
    """The most that an answer may cost, for the sake of moving fewer members."""
    return best * (1 + (0 if options.method == "exact" else options.tolerance) + 1e-12)


def steadiest(
    options: CoverOptions, answers: Iterable[Bytes | None], best: Bytes, cost: Callable[[Bytes], float]
) -> Bytes:
    """The first of the answers that is good enough, or else the best."""
    limit = good_enough(options, cost(best))
    return next((answer for answer in answers if answer is not None and cost(answer) <= limit), best)
