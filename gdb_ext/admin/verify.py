"""Whether a stored result holds for today's graph."""

import json
from typing import Any

import numpy as np

from gdb_ext.table import INDEPENDENT_SET, MAX_COVERAGE, OPTIMIZE, PROCEDURES, Procedure
from gdb_loaders.memory import Wanted
from gdb_loaders.neo4j.selection import Selection
from gdb_loaders.neo4j.stored import Stored
from gdb_procedures.binary.problems import APART, stated_program
from gdb_procedures.binary.syntax import mentioned
from gdb_procedures.errors import InputError, listed
from gdb_procedures.metric.informative import distance_rows
from gdb_procedures.options import ProgramOptions
from gdb_procedures.progress import Progress
from gdb_procedures.results import CoverResult, EmbeddingResult, MetricBasisResult, ProgramResult, Result

#: Options that steered the search, and have no bearing on whether its answer is valid.
_STEERING = (
    *("cost", "warm_start", "scheduler", "weights", "device", "time_limit", "max_iterations", "alignment"),
    *("branching", "branching_weights"),
)


def fault_of(stored: Stored, progress: Progress) -> str | None:
    """Why the result no longer holds, or None if it does. A valid answer holds even if a smaller one now exists."""
    if not stored.record.complete:
        return "Its write did not finish."
    try:
        return _fault(stored, stored.values(), progress)
    except InputError as error:  # The solver names what the members cannot reach or tell apart.
        return str(error).split(" Allow ")[0].replace("candidate", "member", 1)


def _fault(stored: Stored, held: dict[Any, Any], progress: Progress) -> str | None:
    details, selection = stored.record.details, stored.selection
    [procedure] = (each for each in PROCEDURES if each.name == details["procedure"])
    column, facts = details.get("values"), json.loads(details.get("facts") or "{}")
    options = {name: value for name, value in json.loads(details["options"]).items() if name not in _STEERING}
    if column == "coordinates" or procedure.result is EmbeddingResult:
        graph = selection.load(progress=progress)
        if column is None:  # A vector cannot be recomputed, so it can only be missing.
            return _difference(dict.fromkeys(held), dict.fromkeys(graph.ids.tolist()))
        rows = distance_rows(graph, graph.locate(facts["landmarks"]))
        return _difference(held, dict(zip(graph.ids.tolist(), np.transpose(rows).tolist(), strict=True)))
    if issubclass(procedure.result, ProgramResult):
        return _broken_constraint(procedure, selection, json.loads(details["options"]), list(held), progress)
    if not issubclass(procedure.result, CoverResult):
        return _difference(held, dict.fromkeys(procedure.run(selection, options, progress).nodes, True))

    members = list(dict.fromkeys(held.values()) if column == "dominator" else held)
    if column != "dominator" and (lacking := [node for node in options["required"] or () if node not in held]):
        return f"The required {listed(lacking)} is not a member."
    options |= {"candidates": members, "forbidden": None, "method": "search", "refine": "none"}
    if column == "dominator" or options.get("max_landmarks"):
        options["required"] = members
    result = procedure.run(selection, options, progress)
    if isinstance(result, MetricBasisResult) and result.resolved < (facts.get("resolved", 1) if column is None else 0):
        return f"It identifies {result.resolved:.1%} of the nodes, down from {facts['resolved']:.1%}."
    return _difference(held, result.values(column)) if column == "dominator" else None


def _broken_constraint(
    procedure: Procedure[Result], selection: Selection, options: dict[str, Any], members: list[Any], progress: Progress
) -> str | None:
    """Of those on record, which are the ones that were given as text."""
    if procedure is OPTIMIZE:
        queries = {name: rows for name, rows in (options["terms"] or {}).items() if rows}
        lost, given = (options["terms"] or {}).keys() - queries.keys(), options["subject_to"] or []
        named = given if isinstance(given, dict) else {text: text for text in given}
        kept = {name: text for name, text in named.items() if not lost & set(mentioned([text])["names"])}
        options = {"minimize": "0", "subject_to": kept, "terms": queries, "weight": options["weight"]}
    elif procedure is MAX_COVERAGE and not str(options["cost"]).endswith(" values"):
        spent = "1" if options["cost"] is None else f"n[{options['cost']!r}]"
        labels = ", ".join(map(repr, options["candidate_labels"] or ()))
        options = {
            "subject_to": {"The budget": f"sum({spent} * x[n] for n in nodes({labels})) <= {options['budget']!r}"}
        }
    elif procedure is INDEPENDENT_SET:
        options = {"subject_to": APART}
    else:
        return None
    checked = ProgramOptions.check(options)
    graph = selection.read(Wanted.by(checked), progress)
    constraints = stated_program(graph, checked).constraints
    failing = np.flatnonzero(constraints.failing(graph.mask(members)))
    return f"It fails {len(failing):,} constraints, such as: {constraints.name(failing[0])}" if len(failing) else None


def _difference(held: dict[Any, Any], wanted: dict[Any, Any]) -> str | None:
    absent = object()
    wrong = [node for node in wanted | held if held.get(node, absent) != wanted.get(node, absent)]
    return f"It is out of date at {listed(wrong)}." if wrong else None
