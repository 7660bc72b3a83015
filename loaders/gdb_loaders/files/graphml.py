"""GraphML, through NetworkX. Its attributes become properties, labels and edge weights."""

import re
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
import pyarrow as pa

from gdb_loaders.files.columns import plain_integers
from gdb_loaders.memory import edge_list
from gdb_procedures.arrays import Array
from gdb_procedures.errors import InputError
from gdb_procedures.graph import EdgeList


def graphml_edges(text: str) -> EdgeList:
    try:
        graph = nx.parse_graphml(text.lstrip(), force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read this as GraphML: {error}.") from None
    written = len(re.findall(r"<edge\s", re.sub(r"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>", "", text)))
    if written > graph.number_of_edges():
        raise InputError(
            f"it has {written:,} edges, but NetworkX reads {graph.number_of_edges():,}. "
            "Save one graph in a file, without nested ones, and give each edge its own id."
        )
    edges = edge_list(graph)
    numbers, nodes = (
        plain_integers(pa.array(edges.ids.tolist(), pa.string())),
        [graph.nodes[n] for n in edges.ids.tolist()],
    )
    labels = [set(str(node.get("labels", "")).split(":")) - {""} for node in nodes]  # As Neo4j exports them.
    return edges._replace(
        ids=edges.ids if numbers is None else numbers,
        columns=_attributes([values for *_, values in graph.edges(data=True)], graph.graph["edge_default"]),
        properties=_attributes(nodes, graph.graph["node_default"]),
        labels={name: np.array([name in own for own in labels]) for name in set().union(*labels)},
    )


def _attributes(items: list[dict[str, Any]], defaults: dict[str, Any]) -> dict[str, Array]:
    names = set(defaults).union(*items)
    return {name: np.fromiter((item.get(name, defaults.get(name)) for item in items), object) for name in sorted(names)}
