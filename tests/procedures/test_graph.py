import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gdb_ext as gx
from gdb_loaders.memory import edge_list


def test_matches_networkx_on_multigraphs_with_gaps_in_their_ids():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        ids = rng.choice([30, 10**15][seed % 2], 12, replace=False) - 7
        edges = rng.choice(ids[:10], (rng.integers(30), 2))
        multi = nx.MultiGraph(edges.tolist())
        multi.add_nodes_from(ids.tolist())
        graph = gx.Graph.from_edges(edges, ids)
        lists = np.split(graph.ids[graph.indices], graph.indptr[1:-1])
        assert graph.ids.tolist() == sorted(multi)
        assert [row.tolist() for row in lists] == [sorted(set(multi[node]) - {node}) for node in sorted(multi)]
        assert graph.self_loops == nx.number_of_selfloops(multi)
        assert graph.parallel_edges == len(edges) - graph.self_loops - graph.edge_count
        assert graph == edge_list(multi).to_graph()


@pytest.mark.parametrize("edges", [[(1, 2), (2, 3)], [("a", "b"), ("b", "c")], [(2**63, 2**63 + 1), (2**63 + 1, 5)]])
def test_lists_arrays_and_tables_agree(edges):
    expected = gx.Graph.from_edges(edges)
    assert expected.ids.tolist() == sorted({node for edge in edges for node in edge})
    array = np.array(edges, str if edges[0][0] == "a" else np.uint64)
    assert gx.Graph.from_edges(array) == gx.Graph.from_edges(pd.DataFrame(array)) == expected


@pytest.mark.parametrize(
    "edges", [np.zeros((2, 5)), [(1, 2, 3)], [1, 2], [(1, None)], np.array([[1, np.nan]]), [([], 1)]]
)
def test_malformed_edges_are_refused(edges):
    with pytest.raises(gx.InputError):
        gx.Graph.from_edges(edges)
