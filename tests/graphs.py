"""Small seeded graphs of many shapes, and brute force over them."""

import random
from fractions import Fraction
from itertools import combinations

import networkx as nx


def small_graph(seed, most=10):
    """Sparse or dense, with trees, twins, bipartite pieces and isolated nodes, and ids with gaps."""
    rng = random.Random(seed)
    n = rng.randint(1, most)
    kind = rng.randrange(4)
    if kind == 0:
        graph = nx.random_labeled_tree(n, seed=seed)
        graph.add_edges_from((rng.randrange(n), rng.randrange(n)) for _ in range(rng.randrange(3)))
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    elif kind == 1:
        graph = nx.bipartite.random_graph(n // 2, n - n // 2, rng.random(), seed=seed)
    else:
        graph = nx.gnp_random_graph(n, rng.uniform(0.1, 0.8), seed=seed)
    return nx.relabel_nodes(graph, dict(zip(graph, rng.sample(range(-50, 1000), n), strict=True)))


def subsets(items):
    return (subset for size in range(len(items) + 1) for subset in combinations(items, size))


def domination_number(graph):
    return next(len(nodes) for nodes in subsets(graph) if nx.is_dominating_set(graph, nodes))


def is_resolving(graph, landmarks):
    rows = [nx.shortest_path_length(graph, landmark) for landmark in landmarks]
    return len({tuple(row.get(node) for row in rows) for node in graph}) == len(graph)


def metric_dimension(graph):
    return next(len(nodes) for nodes in subsets(graph) if is_resolving(graph, nodes))


def densest(graph, reference, anchors):
    reference = {*reference, *anchors}
    if not any(graph[node] for node in reference):
        return sorted(reference), 0

    def density(nodes):
        inner = sum(other in nodes for node in nodes for other in graph[node])
        return Fraction(inner - sum(graph.degree(node) for node in nodes - reference), len(nodes))

    sets = ({*anchors, *rest} for rest in subsets(sorted(set(graph) - set(anchors))))
    best = max(filter(None, sets), key=lambda nodes: (density(nodes), len(nodes)))
    return sorted(best), density(best)


def is_doubly_resolving(graph, landmarks):
    """No two nodes give the same arrival times, whatever the start. A landmark out of reach sees nothing."""
    rows = [nx.shortest_path_length(graph, landmark) for landmark in landmarks]

    def pattern(node):
        first = min((row[node] for row in rows if node in row), default=0)
        return tuple(row[node] - first if node in row else None for row in rows)

    return len(set(map(pattern, graph))) == len(graph)


def random_choices(graph, rng):
    """Options for costs (free, whole or fractional), and for candidate, required and forbidden nodes."""
    options = {}
    if rng.random() < 0.6:
        costs = rng.choice([[0, 1, 2, 3], [1, 2, 5], [0.25, 0.7, 1.3]])
        options["cost"] = {node: rng.choice(costs) for node in graph}
    if rng.random() < 0.4:
        options["candidates"] = [node for node in graph if rng.random() < 0.8]
    if rng.random() < 0.5:
        picked = rng.sample(list(graph), min(len(graph), 2))
        options |= {"required": picked[:1], "forbidden": picked[1:]}
    return options


def permitted(graph, options, nodes):
    required = set(options.get("required", ()))
    return (
        required <= set(nodes) <= set(options.get("candidates", graph)) - set(options.get("forbidden", ())) | required
    )


def cheapest(graph, options, valid):
    """The least cost of a permitted, valid set, or None."""
    cost = options.get("cost", dict.fromkeys(graph, 1))
    sets = sorted((sum(map(cost.get, nodes)), nodes) for nodes in subsets(graph) if permitted(graph, options, nodes))
    return next((total for total, nodes in sets if valid(nodes)), None)
