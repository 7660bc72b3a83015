import math
from itertools import product

import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from gdb_ext import x
from gdb_loaders.memory import Wanted, as_source
from gdb_procedures.binary.problems import stated_program
from gdb_procedures.options import ProgramOptions

STAR = nx.MultiGraph([(0, 1, {"km": 2}), (0, 2, {"km": 3}), (0, 2, {"km": 0.5}), (3, 3)])
STAR.add_nodes_from((n, {"size": n + 1, "odd name": 2, "label": "Hub" if n == 0 else "Leaf"}) for n in STAR)
STAR.nodes[1]["rent"] = 7
ROWS = {"pairs": [{"nodes": [0, 1], "coefficient": 2}, {"nodes": 2, "without": [3]}, [1, 2, 3]]}


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        ("sum(n.size * x[n] for n in nodes)", lambda a, b, c, d: a + 2 * b + 3 * c + 4 * d),
        (
            "sum(n['odd name'] * x[n] for n in nodes('Leaf') if n.size > 2 or n == 1)",
            lambda a, b, c, d: 2 * (b + c + d),
        ),
        ("sum(n.rent * x[n] for n in nodes if n.rent != None and n.rent > 1)", lambda a, b, c, d: 7 * b),
        ("sum(w * (x[a] - x[b]) ** 2 for a, b, w in edges)", lambda a, b, c, d: 2 * (a != b) + 3.5 * (a != c)),
        ("sum(any(x[m] for m in around(n)) for n in nodes)", lambda a, b, c, d: (a | b | c) + (a | b) + (a | c) + d),
        ("sum(all(~x[m] for m in neighbours(n)) for n in nodes)", lambda a, b, c, d: (not b | c) + 2 * (1 - a) + 1),
        ("sum(x[m] / degree(n) for n in nodes for m in neighbors(n))", lambda a, b, c, d: (b + c) / 2 + 2 * a),
        ("sum(sqrt(sum(x[m] for m in around(n))) for n in nodes('Hub'))", lambda a, b, c, d: (a + b + c) ** 0.5),
        ("min(x[0] + x[1] + x[2], 2) - max(x[0], 3 * x[3])", lambda a, b, c, d: min(a + b + c, 2) - max(a, 3 * d)),
        (
            "2 ** (x[0] + x[1]) / (1 + x[2]) + (x[0] - 2 * x[3]) ** 3",
            lambda a, b, c, d: 2 ** (a + b) / (1 + c) + (a - 2 * d) ** 3,
        ),
        ("(1 - x[0]) * x[0] + sum(1 for n in nodes('Leaf'))\n + cos(0)", lambda *_: 4),
        ("3 - pairs", lambda a, b, c, d: 3 - 2 * a * b - c * (1 - d) - b * c * d),
        (gx.apply(math.erf, x[0] - ~x[1]) + 1 / (2 + x[2]), lambda a, b, c, d: math.erf(a + b - 1) + 1 / (2 + c)),
        (np.float64(2) * (x[0] + x[1] - x[3]) ** 4 - 3 ** x[2], lambda a, b, c, d: 2 * (a + b - d) ** 4 - 3**c),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_what_a_formula_means(formula, meaning):
    options = ProgramOptions.check({"minimize": formula, "weight": "km", "terms": ROWS})
    program = stated_program(as_source(STAR).read(Wanted.by(options), print), options)
    for choice in product((0, 1), repeat=4):
        assert program.value(np.array(choice)) == pytest.approx(meaning(*choice))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimize": "__import__('os').getcwd()"}, "has no meaning here"),
        ({"minimize": "open('f', 'w')"}, "'open' is not known"),
        ({"minimize": "sun(x[n] for n in nodes)"}, "Did you mean 'sum'"),
        ({"minimize": "2 x[1]"}, "Write products with"),
        ({"minimize": "x[9]"}, "no node 9"),
        ({"minimize": "sum(n for n in nodes)"}, r"variable of a node n is x\[n\]"),
        ({"minimize": "sum(n.rent * x[n] for n in nodes)"}, "Node 0 has none, and 2 more"),
        ({"minimize": "sum(x[n] for n in nodes if x[n])"}, "depends on the choice"),
        ({"minimize": "sum(x[e] for e in edges)"}, "for a, b in edges"),
        ({"minimize": "log(x[1])"}, "no finite value at 0"),
        ({"minimize": "x[1] / 0"}, "comes to inf"),
        ({"minimize": "9 ** 9 ** 9 ** 9 * x[1]"}, "comes to inf"),
        ({"minimize": "x[1]" + " + x[1]" * 20_000}, "too long"),
        ({"minimize": "x[1]", "maximize": "x[1]"}, "not both"),
        ({"minimize": x[1] <= 1}, "numbers and variables"),
        ({"subject_to": "x[1] < 1"}, "<=, >= or =="),
        ({"subject_to": [3]}, "comparisons"),
        ({"minimize": "a", "terms": {"a": "MATCH (n) RETURN n AS nodes"}}, "need a Neo4j selection"),
        ({"minimize": "a", "terms": {"a": [{"nodes": [1], "coefficient": "2"}]}}, "Row 1 has '2'"),
        ({"minimize": "a", "terms": {"a": [{"nodes": [1], "weight": 2}]}}, "may have 'coefficient'"),
        ({"minimize": "sum(w for a, b, w in edges)", "weight": "miles"}, r"edge \(0, 1\) has none"),
        ({}, "Give minimize, maximize or subject_to"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(gx.GdbExtError, match=message):
        gx.optimize(STAR, **options)


@pytest.mark.parametrize(
    ("formula", "message"),
    [("sum(x[n] for n in nodes) ** 2", "the limit is"), ("sin(sum(x[n] for n in nodes))", "up to 12 variables")],
)
def test_a_program_that_would_explode_is_refused(formula, message):
    with pytest.raises(gx.LimitError, match=message):
        gx.optimize(nx.empty_graph(10_000), minimize=formula)


def test_a_chain_of_comparisons_holds_whole_or_is_refused():
    assert gx.optimize(STAR, minimize="sum(x[n] for n in nodes)", subject_to="1 <= x[1] + x[2] <= 1 + x[3]").size == 1
    with pytest.raises(gx.InputError, match="two constraints"):
        _ = 1 <= x[1] + x[2] <= 2


def test_terms_in_groups_give_a_constraint_for_each():
    load = [{"nodes": n, "group": "odd" if n % 2 else "even"} for n in range(8)]
    room = [{"nodes": [], "coefficient": size, "group": name} for name, size in (("odd", 1), ("even", 2))]
    goal = sum(n * x[n] for n in range(8))
    assert gx.optimize(maximize=goal, subject_to="load <= room", terms={"load": load, "room": room}).nodes == [4, 6, 7]
