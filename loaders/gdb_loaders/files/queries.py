"""Files that list nodes: densest queries, and a saved result."""

import csv
import json
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

from gdb_loaders.files.text import read_text
from gdb_procedures.errors import InputError

_MAX_BYTES = 200_000_000


def read_queries(path: Path, parse_ids: Callable[[Sequence[str]], list[Hashable]]) -> list[dict[str, Any]]:
    """A line has reference nodes between commas. In a .jsonl file, it is a list of them or an object with
    `reference` and `anchors`. Blank lines are skipped, and ids take the type of the graph's."""
    queries: list[dict[str, list[str]]] = []
    for number, line in enumerate(read_text(path, limit=_MAX_BYTES).split("\n"), 1):
        try:
            if line.strip(", \t"):
                queries.append(_from_json(line) if ".jsonl" in path.name.lower() else _from_csv(line))
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
    texts = list({text for query in queries for ids in query.values() for text in ids})
    id_of = dict(zip(texts, parse_ids(texts), strict=True))
    return [{name: [id_of[text] for text in ids] for name, ids in query.items()} for query in queries]


def _from_csv(line: str) -> dict[str, list[str]]:
    [cells] = csv.reader([line], skipinitialspace=True, strict=True)
    return {"reference": [cell.strip() for cell in cells if cell.strip()]}


def _from_json(line: str) -> dict[str, list[str]]:
    given = json.loads(line)
    named = given if isinstance(given, dict) else {"reference": given}
    query = {name: named[name] for name in ("reference", "anchors") if named.get(name) is not None}
    if not query or not all(isinstance(ids, list) for ids in query.values()):
        raise ValueError('expected a list of ids, or {"reference": [...], "anchors": [...]}')
    return {name: list(map(str, ids)) for name, ids in query.items()}


def read_members(path: Path) -> list[str]:
    """The nodes of a result that was saved as JSON."""
    try:
        return list(map(str, json.loads(read_text(path, limit=_MAX_BYTES))["nodes"]))
    except json.JSONDecodeError, KeyError, TypeError:
        raise InputError(f"{path} is not a result. Save one with --output NAME.json.") from None
