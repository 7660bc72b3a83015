"""What a formula means on a graph. A loop is not run item by item: each name in it is bound to a whole array."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats, Longs, ranges
from gdb_procedures.binary.program import Constraints
from gdb_procedures.binary.rows import Table
from gdb_procedures.binary.syntax import parse
from gdb_procedures.binary.terms import Terms, applied, check_size, joined, power, times
from gdb_procedures.choices import not_loaded, subset
from gdb_procedures.errors import InputError, LimitError, suggestion
from gdb_procedures.graph import Graph
from gdb_procedures.values import as_numbers

_FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt", "abs")}
_SENSES: dict[type, str] = {ast.LtE: "<=", ast.GtE: ">=", ast.Eq: "=="}
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_KNOWN = (*_FUNCTIONS, "sum", "any", "all", "min", "max", "degree", "nodes", "edges", "neighbours", "around")


class _Nodes(NamedTuple):
    numbers: Longs


class _Property(NamedTuple):
    name: str
    numbers: Longs


#: One value for each pass of the loops around it.
_Value = Terms | _Nodes | _Property | Array


class _Passes(NamedTuple):
    size: int
    names: Mapping[str, _Value]

    def take(self, which: Longs) -> _Passes:
        def taken(value: _Value) -> _Value:
            if isinstance(value, Terms):
                raise InputError("Terms in groups cannot stand inside a loop.")
            return value[which] if isinstance(value, np.ndarray) else value._replace(numbers=value.numbers[which])

        return _Passes(len(which), {name: taken(value) for name, value in self.names.items()})


class Formulas:
    def __init__(self, graph: Graph, weight: str | None, tables: Mapping[str, Table]) -> None:
        self._graph, self._weight, self._tables = graph, weight, tables

    def objective(self, text: str) -> Terms:
        terms: Terms = self._explained(text, lambda tree: self._terms(tree, _Passes(1, {})))
        return terms

    def constraints(self, text: str, title: str) -> list[Constraints]:
        found: list[Constraints] = self._explained(text, lambda tree: self._constraints(tree, title))
        return found

    def _explained(self, text: str, read: Callable[[ast.expr], Any]) -> Any:
        tree = parse(text)
        try:
            with np.errstate(all="ignore"):  # The program's coefficients are checked at the end.
                return read(tree)
        except (InputError, LimitError) as error:
            raise (LimitError if isinstance(error, LimitError) else InputError)(f"In {text!r:.200}: {error}") from None
        except RecursionError, OverflowError:
            raise LimitError(f"In {text!r:.200}: it is nested too deeply, or a number is too large.") from None

    def _constraints(self, tree: ast.expr, title: str) -> list[Constraints]:
        match tree:
            case ast.GeneratorExp(body, loops) | ast.Call(ast.Name("all"), [ast.GeneratorExp(body, loops)]):
                passes, ids = self._looped(loops, _Passes(1, {}))[0], self._graph.ids
                shown = {name: ids[each.numbers] for name, each in passes.names.items() if isinstance(each, _Nodes)}
            case _:
                body, (passes, shown) = tree, self._grouped(tree)
        if not isinstance(body, ast.Compare) or not all(type(sign) in _SENSES for sign in body.ops):
            raise InputError("A constraint compares with <=, >= or ==.")

        def name(row: int) -> str:
            return title + "".join(f", at {key} = {values.item(row)!r:.80}" for key, values in shown.items())

        sides = [self._terms(side, passes) for side in (body.left, *body.comparators)]
        return [
            Constraints.of(joined([left, right.scaled(-1)]), np.full(passes.size, _SENSES[type(sign)]), name)
            for left, sign, right in zip(sides, body.ops, sides[1:], strict=False)
        ]

    def _grouped(self, tree: ast.expr) -> tuple[_Passes, dict[str, Array]]:
        """A pass for each group of the tables that a constraint names."""
        names = {part.id for part in ast.walk(tree) if isinstance(part, ast.Name)}
        tables = {name: table for name, table in self._tables.items() if name in names and table.groups is not None}
        if not tables:
            return _Passes(1, {}), {}
        groups = sorted({group for table in tables.values() for group in table.groups or ()}, key=repr)
        place = {group: i for i, group in enumerate(groups)}
        bound = {
            name: table.terms.into(np.array([place[group] for group in table.groups or ()], np.int64))
            for name, table in tables.items()
        }
        return _Passes(len(groups), bound), {"group": np.fromiter(groups, object)}

    def _looped(self, loops: list[ast.comprehension], passes: _Passes) -> tuple[_Passes, Longs]:
        """The passes of some loops, and for each the outer pass that it belongs to."""
        outer = np.arange(passes.size)
        for loop in loops:
            parent, values = self._items(loop.iter, passes)
            targets = loop.target.elts if isinstance(loop.target, ast.Tuple) else [loop.target]
            names = [target.id for target in targets if isinstance(target, ast.Name) and target.id != "x"]
            if len(names) != len(targets) or not min(len(values), 2) <= len(names) <= len(values):
                raise InputError("Loop as in 'for n in nodes', 'for a, b in edges' or 'for a, b, w in edges'.")
            passes, outer = passes.take(parent), outer[parent]
            passes = passes._replace(names={**passes.names, **dict(zip(names, values, strict=False))})
            for condition in loop.ifs:
                kept = np.flatnonzero(self._condition(condition, passes))
                passes, outer = passes.take(kept), outer[kept]
        return passes, outer

    def _items(self, source: ast.expr, passes: _Passes) -> tuple[Longs, list[_Value]]:
        graph, each = self._graph, np.arange(passes.size)
        match source:
            case ast.Call(ast.Name("neighbours" | "neighbors" | "around" as kind), [node], []):
                centres = self._nodes(node, passes)
                degree = graph.degrees()[centres]
                check_size(degree.sum())
                parent, found = each.repeat(degree), graph.indices[ranges(graph.indptr[centres], degree)]
                if kind == "around":
                    parent, found = np.append(each, parent), np.append(centres, found)
                return parent, [_Nodes(found.astype(np.int64))]
            case ast.Name("nodes"):
                columns: list[Array] = [np.arange(graph.node_count)]
            case ast.Call(ast.Name("nodes"), labels, []) if all(isinstance(each, ast.Constant) for each in labels):
                columns = [np.flatnonzero(subset(graph, None, [ast.literal_eval(label) for label in labels]))]
            case ast.Name("edges"):
                columns = [*graph.edge_indices().astype(np.int64), graph.weights(self._weight)]
            case _:
                raise InputError("Loop over nodes, nodes('Label'), edges, neighbours(n) or around(n).")
        check_size(passes.size * len(columns[0]))
        tiled = [np.tile(column, passes.size) for column in columns]
        return each.repeat(len(columns[0])), [*map(_Nodes, tiled[:2]), *tiled[2:]]

    def _condition(self, tree: ast.expr, passes: _Passes) -> Bools:
        match tree:
            case ast.BoolOp(word, parts):  # A later part is asked only where the earlier ones left it open.
                held = np.full(passes.size, undecided := isinstance(word, ast.And))
                for part in parts:
                    left = np.flatnonzero(held == undecided)
                    held[left] = self._condition(part, passes.take(left))
                return held
            case ast.UnaryOp(ast.Not(), part):
                return ~self._condition(part, passes)
            case ast.Compare(a, [ast.Eq() | ast.NotEq() as sign], [b]):
                return np.asarray((self._data(a, passes) == self._data(b, passes)) == isinstance(sign, ast.Eq))
            case ast.Compare(a, [sign], [b]) if type(sign) in _ORDERS:
                return np.asarray(_ORDERS[type(sign)](self._numbers(a, passes), self._numbers(b, passes)))
        return np.asarray(self._data(tree, passes), np.bool_)

    def _data(self, tree: ast.expr, passes: _Passes) -> Array:
        value = self._value(tree, passes)
        if isinstance(value, Terms):
            raise InputError(f"{ast.unparse(tree):.80} depends on the choice, so it cannot stand here.")
        if isinstance(value, np.ndarray):
            return value.astype(object)
        column = self._graph.ids if isinstance(value, _Nodes) else self._graph.properties[value.name]
        return column[value.numbers].astype(object)

    def _nodes(self, tree: ast.expr, passes: _Passes) -> Longs:
        value = self._value(tree, passes)
        if isinstance(value, _Nodes):
            return value.numbers
        literal = tree.operand if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.USub) else tree
        if not isinstance(literal, ast.Constant):
            raise InputError(f"{ast.unparse(tree):.80} is not a node.")
        return self._graph.locate([ast.literal_eval(tree)]).repeat(passes.size)

    def _numbers(self, tree: ast.expr, passes: _Passes) -> Floats:
        value = self._arithmetic(tree, passes)
        if isinstance(value, Terms):
            raise InputError(f"{ast.unparse(tree):.80} depends on the choice, so it cannot stand here.")
        return value

    def _terms(self, tree: ast.expr, passes: _Passes) -> Terms:
        return _as_terms(self._arithmetic(tree, passes))

    def _arithmetic(self, tree: ast.expr, passes: _Passes) -> Terms | Floats:
        value = self._value(tree, passes)
        if isinstance(value, _Property):
            values, ids = self._graph.properties[value.name][value.numbers], self._graph.ids[value.numbers]
            return as_numbers(values, f"{value.name!r} of each node", lambda i: f"Node {ids.item(i)!r}")
        if isinstance(value, _Nodes) or (isinstance(value, np.ndarray) and value.dtype == object):
            raise InputError(f"{ast.unparse(tree):.80} is not a number. The variable of a node n is x[n].")
        return value

    def _value(self, tree: ast.expr, passes: _Passes) -> _Value:
        count = passes.size
        match tree:
            case ast.Constant(constant):
                return np.full(count, constant, np.float64 if type(constant) in (int, float) else object)
            case ast.Name(name) if name in passes.names:
                return passes.names[name]
            case ast.Name(name) if name in self._tables:
                terms = self._tables[name].terms
                check_size(count * len(terms.row))
                repeated = terms.take(np.tile(np.arange(len(terms.row)), count))
                return repeated._replace(row=np.arange(count).repeat(len(terms.row)))
            case ast.Subscript(ast.Name("x"), node):
                return Terms.products(1.0, 2 * self._nodes(node, passes))
            case ast.Attribute(ast.Name() as node, name) | ast.Subscript(ast.Name() as node, ast.Constant(str(name))):
                if name not in self._graph.properties:
                    raise not_loaded("properties", name)
                return _Property(name, self._nodes(node, passes))
            case ast.BinOp(ast.Constant(1), ast.Sub(), part) | ast.UnaryOp(ast.Invert() | ast.Not(), part):
                return _complement(self._arithmetic(part, passes), count)
            case ast.UnaryOp(sign, part):
                return _product(self._arithmetic(part, passes), np.full(count, 1.0 - 2 * isinstance(sign, ast.USub)))
            case ast.BinOp(_, ast.Add() | ast.Sub(), _):
                return self._sum(tree, passes)
            case ast.BinOp(a, ast.Mult() | ast.Div() | ast.Pow() as sign, b):
                return _combined(self._arithmetic(a, passes), sign, self._arithmetic(b, passes), count)
            case ast.Call(ast.Name("sum" | "any" | "all" as kind), [ast.GeneratorExp(body, loops)], []):
                inner, outer = self._looped(loops, passes)
                return _gathered(kind, self._arithmetic(body, inner), outer, count)
            case ast.Call(ast.Name("degree"), [node], []):
                return self._graph.degrees()[self._nodes(node, passes)].astype(np.float64)
            case ast.Call(ast.Name("min" | "max" as kind), [a, b], []):  # b plus the part of a - b with that sign.
                excess, pick = self._sum(ast.BinOp(a, ast.Sub(), b), passes), getattr(np, f"{kind}imum")
                return _added([self._arithmetic(b, passes), _function(lambda each: pick(each, 0), excess, count)])
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _function(_FUNCTIONS[name], self._arithmetic(argument, passes), count)
            case ast.Name(name) | ast.Call(ast.Name(name)) if name not in _KNOWN:
                raise InputError(f"{name!r} is not known.{suggestion(name, [*_KNOWN, *self._tables, *passes.names])}")
        raise InputError(f"{ast.unparse(tree):.80} has no meaning here.")

    def _sum(self, tree: ast.expr, passes: _Passes) -> Terms | Floats:
        """Without recursion, as a long sum is a deep tree."""
        parts = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Add | ast.Sub):
            sign = np.full(passes.size, 1.0 - 2 * isinstance(tree.op, ast.Sub))
            parts.append(_product(self._arithmetic(tree.right, passes), sign))
            tree = tree.left
        return _added([self._arithmetic(tree, passes), *reversed(parts)])


def _as_terms(value: Terms | Floats) -> Terms:
    return value if isinstance(value, Terms) else Terms.products(value)


def _added(parts: list[Any]) -> Terms | Floats:
    if any(isinstance(part, Terms) for part in parts):
        return joined(list(map(_as_terms, parts)))
    return np.asarray(reduce(np.add, parts))


def _product(value: Terms | Floats, factor: Floats) -> Terms | Floats:
    return value.scaled(factor) if isinstance(value, Terms) else value * factor


def _function(function: Callable[[Array], Array], value: Terms | Floats, count: int) -> Terms | Floats:
    return applied(function, value, count) if isinstance(value, Terms) else function(value)


def _combined(a: Terms | Floats, sign: ast.operator, b: Terms | Floats, count: int) -> Terms | Floats:
    if isinstance(sign, ast.Pow):
        if not isinstance(a, Terms) and not isinstance(b, Terms):
            return np.asarray(a**b)
        fixed = a if isinstance(b, Terms) else b
        if isinstance(fixed, Terms) or (fixed != fixed[:1]).any():
            raise InputError("A power of variables needs a fixed number as its base or its exponent.")
        number = fixed[0] if count else 1.0
        return power(a, number, count) if isinstance(a, Terms) else _function(lambda each: number**each, b, count)
    if isinstance(sign, ast.Div):
        b = _function(np.reciprocal, b, count)
    if not isinstance(b, Terms):
        return _product(a, b)
    return times(a, b, count) if isinstance(a, Terms) else b.scaled(a)


def _is_literal(value: Terms | Floats, count: int) -> bool:
    one_each = isinstance(value, Terms) and np.array_equal(value.row, np.arange(count))
    return one_each and isinstance(value, Terms) and bool(((value.coefficient == 1) & (value.degree == 1)).all())


def _complement(value: Terms | Floats, count: int) -> Terms | Floats:
    """1 - x stays one factor, so that products of such factors stay short."""
    if isinstance(value, Terms) and _is_literal(value, count):
        return value._replace(literals=value.literals ^ 1)
    return _added([np.ones(count), _product(value, -np.ones(count))])


def _gathered(kind: str, value: Terms | Floats, outer: Longs, count: int) -> Terms | Floats:
    if kind == "sum":
        return value.into(outer) if isinstance(value, Terms) else np.bincount(outer, value, count).astype(np.float64)
    if not isinstance(value, Terms) or not _is_literal(value, len(outer)):
        raise InputError(f"{kind}(...) takes x[n] or 1 - x[n] for each item.")
    product = Terms.of(np.arange(count), np.ones(count), outer, value.literals ^ (kind == "any"))
    return product if kind == "all" else _complement(product, count)
