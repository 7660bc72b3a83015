"""The text of a formula. Python's parser gives its tree, which is only ever read and never run."""

import ast
import warnings
from collections.abc import Iterable

from gdb_procedures.errors import InputError, LimitError

MAX_CHARACTERS = 100_000


def parse(text: str) -> ast.expr:
    too_long = LimitError("The formula is too long. Give its terms as rows, under the option terms.")
    if len(text) > MAX_CHARACTERS:
        raise too_long
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(f"({text}\n)", mode="eval").body
    except RecursionError, MemoryError:
        raise too_long from None
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"Cannot read the formula {text!r:.200}: {error.args[0]}. Write products with * and equality with ==."
        ) from None


def mentioned(formulas: Iterable[str]) -> dict[str, list[object]]:
    """The properties, labels, nodes and plain names that some formulas name."""
    found: dict[str, list[object]] = {"property": [], "labels": [], "nodes": [], "names": []}
    for part in (part for text in formulas for part in ast.walk(parse(text))):
        match part:
            case ast.Subscript(ast.Name("x"), ast.Constant(node)):
                found["nodes"].append(node)
            case ast.Attribute(ast.Name(), name) | ast.Subscript(ast.Name(), ast.Constant(str(name))):
                found["property"].append(name)
            case ast.Name(name):
                found["names"].append(name)
            case ast.Call(ast.Name("nodes"), labels):
                found["labels"] += [label.value for label in labels if isinstance(label, ast.Constant)]
    return {kind: list(dict.fromkeys(names)) for kind, names in found.items()}
