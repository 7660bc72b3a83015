"""Answer one Cypher call: check its configuration, run the procedure, and shape the rows."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from pydantic.alias_generators import to_camel

from gdb_ext.estimate import estimate
from gdb_ext.plugin.access import CallerAccess
from gdb_ext.plugin.frames import Channel, Node
from gdb_ext.plugin.signatures import SIGNATURES, Signature
from gdb_loaders.neo4j.options import SelectionOptions
from gdb_loaders.neo4j.selection import Selection
from gdb_procedures.errors import InputError, suggestion
from gdb_procedures.options import holds_nodes, holds_observations
from gdb_procedures.results import LocateResult, Origin, Result

#: How many rows, and the rows.
Rows = tuple[int, Iterable[Sequence[Any]]]
_camel = lru_cache(maxsize=1024)(to_camel)
_SELECTING = {_camel(name): name for name in SelectionOptions.model_fields}
_PYTHON_NAMES = {
    name: key for each in SIGNATURES.values() for key, name in (each.options | _SELECTING).items() if name != key
}


def in_cypher_terms(message: str) -> str:
    """Options by their Cypher names. What stands in quotes is the user's, and is left alone."""
    return re.sub(r"'[^']*'|\w+", lambda word: _PYTHON_NAMES.get(word[0], word[0]), message)


def answer(channel: Channel, name: str, nodes: list[Any] | None, given: dict[str, Any] | None) -> Rows:
    if name == "gdbext.list":
        return len(SIGNATURES), ((s.name, s.description, s.keys, list(s.columns)) for s in SIGNATURES.values())
    signature, started = SIGNATURES[name], time.monotonic()
    given = {key: value for key, value in (given or {}).items() if value is not None}
    _check(signature, given)
    if nodes and given.setdefault(signature.procedure.positional or "", nodes) is not nodes:
        raise InputError(f"Give {signature.procedure.positional} once.")
    scope = SelectionOptions.check({name: given[key] for key, name in _SELECTING.items() if key in given}).scope()
    access = CallerAccess(channel)
    selection = Selection(access, scope)
    options = {name: given[key] for key, name in signature.options.items() if key in given}
    fields = signature.procedure.options.model_fields
    for option, value in options.items():
        field = fields[option]
        if holds_observations(field):
            options[option] = _observations(access, selection, option, value)
        elif "rows" in field.metadata:
            options[option] = _with_names(access, selection, value)
        elif holds_nodes(field) or ("start" in field.metadata and isinstance(value, list)):
            options[option] = _names(access, selection, value if isinstance(value, list) else [value])
    if signature.mode == "estimate":
        needed = estimate(signature.procedure, selection, options)
        return 1, [(*needed, needed.describe())]
    writes = {values: given[key] for key, values in signature.written.items() if key in given}
    if writes:
        signature.procedure.check_writes(selection, writes.values(), options)
    result = signature.procedure.run(selection, options)
    if signature.mode == "stream":
        return _streamed(signature, result, given.get("values"))
    solved, overwrite = time.monotonic(), given.get("overwrite", False)
    written = [selection.write(result, name, values=values, overwrite=overwrite) for values, name in writes.items()]
    row = _camel_keys(result.summary()) | {
        "configuration": {**_camel_keys(result.options), **{k: given[k] for k in given.keys() - signature.options}},
        "preProcessingMillis": int(1000 * (solved - started - result.seconds)),
        "computeMillis": int(1000 * result.seconds),
        "writeMillis": int(1000 * (time.monotonic() - solved)),
        "nodePropertiesWritten": sum(summary.members for summary in written),
        "nodePropertiesRemoved": sum(summary.cleared for summary in written),
        "nodesSkipped": sum(summary.skipped for summary in written),
    }
    return 1, [[row[column] for column in signature.columns]]


def _check(signature: Signature, given: dict[str, Any]) -> None:
    for key in given:
        if key not in signature.keys:
            raise InputError(f"{signature.name} has no configuration key {key!r}.{suggestion(key, signature.keys)}")
    if signature.written and not given.keys() & signature.written:
        raise InputError("Name the property to write, as writeProperty.")
    if not isinstance(given.get("overwrite", False), bool):
        raise InputError("overwrite must be true or false.")
    if given.get("values") not in (None, *signature.procedure.result.COLUMNS):
        raise InputError(f"values must be {' or '.join(map(repr, signature.procedure.result.COLUMNS))}.")


def _camel_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {_camel(name): value for name, value in values.items()}


def _names(access: CallerAccess, selection: Selection, nodes: list[Any]) -> list[Any]:
    """A query may give nodes themselves, or their ids."""
    handles = [node.handle for node in nodes if isinstance(node, Node)]
    names = access.names_of(selection.scope, handles) if handles else {}
    return [names[node.handle] if isinstance(node, Node) else node for node in nodes]


def _with_names(access: CallerAccess, selection: Selection, given: Any) -> Any:
    """Lists and maps, with each node in them replaced by its id."""

    def mapped(value: Any, change: Callable[[Node], Any]) -> Any:
        if isinstance(value, dict):
            return {key: mapped(each, change) for key, each in value.items()}
        if isinstance(value, list):
            return [mapped(each, change) for each in value]
        return change(value) if isinstance(value, Node) else value

    nodes: list[Node] = []
    mapped(given, nodes.append)
    names = iter(_names(access, selection, nodes))
    return mapped(given, lambda _: next(names))


def _observations(access: CallerAccess, selection: Selection, option: str, given: Any) -> Any:
    if isinstance(given, dict):
        return dict(zip(selection.parse_ids(list(given)), given.values(), strict=True))
    if not isinstance(given, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        raise InputError(f"{option} must be a list of [node, number].")
    names = _names(access, selection, [node for node, _ in given])
    return [(name, value) for name, (_, value) in zip(names, given, strict=True)]


def _nodes(origin: Origin | None) -> list[Node]:
    assert origin is not None
    return list(map(Node, origin.handles.tolist()))


def _streamed(signature: Signature, result: Result, asked: str | None) -> Rows:
    _, origin, values, _ = result.column(asked)
    if asked is not None and signature.columns[asked] == "Node":
        members = dict(zip(result.nodes, _nodes(result.origin), strict=True))
        values = [members[name] for name in values or ()]
    nodes = _nodes(origin)
    columns = {"node": nodes, asked or "embedding": values}
    if isinstance(result, LocateResult):
        columns["error"] = result.errors
    return len(nodes), zip(*(columns.get(name) or repeat(None, len(nodes)) for name in signature.columns), strict=True)
