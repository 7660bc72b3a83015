import networkx as nx
import numpy as np
import pytest

import gdb_ext as gx
from tests import graphs


def test_every_source_is_located_from_a_basis():
    for seed in range(60):
        graph = graphs.small_graph(seed, 14)
        landmarks, sensors = (gx.metric_basis(graph, doubly=doubly).nodes for doubly in (False, True))
        for source in graph if len(graph) > 1 else ():
            hops = nx.shortest_path_length(graph, source)
            times = {node: 1.8e9 + 2.5 * hops[node] if node in hops else None for node in sensors}
            by_time = gx.locate(graph, times=times, hop_time=2.5)
            for found in (by_time, gx.locate(graph, distances={node: hops.get(node) for node in landmarks})):
                assert (found.nodes[0], found.errors[0], found.ambiguous) == (source, 0, False), seed
                assert found.errors == sorted(found.errors)
            assert by_time.start_time == (1.8e9 if hops.keys() & sensors else None)


def test_sources_that_cannot_be_told_apart_are_all_listed():
    path = nx.path_graph(30)
    assert gx.locate(path, distances={0: 4}).nodes[:3] == [4, 3, 5]
    found = gx.locate(path, times={0: 4})
    assert (found.ambiguous, found.tied, found.size) == (True, 30, 30)
    assert gx.locate(path, distances={0: 4}, tolerance=1).tied == 3


def test_noise_leaves_the_source_first():
    grid = nx.grid_2d_graph(15, 15)
    corners = {(0, 0): 0.3, (0, 14): -0.2, (14, 0): 0.1, (14, 14): -0.3}
    times = {corner: 50 + nx.shortest_path_length(grid, corner, (4, 9)) + noise for corner, noise in corners.items()}
    assert gx.locate(grid, times=times).nodes[0] == (4, 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either distances or times"),
        ({"times": {0: 1}, "distances": {0: 1}}, "either distances or times"),
        ({"times": {9: 1}}, "no node 9"),
        ({"times": {0: "noon"}}, "valid number"),
        ({"distances": {0: 1, 1: None}}, "No node has a path"),
    ],
)
def test_wrong_observations_are_named(options, message):
    with pytest.raises(gx.InputError, match=message):
        gx.locate(nx.path_graph(3), **options)


def test_embeddings_tell_apart_communities_that_look_alike():
    graph = nx.connected_caveman_graph(8, 6)
    result = gx.embed(graph, dimensions=8, steps=100, device="cpu")
    assert result.vectors.shape == (48, 8) and graphs.is_resolving(graph, result.anchors)
    similarity = result.vectors @ result.vectors.T
    assert np.allclose(similarity.diagonal(), 1, atol=1e-5)
    nearest = (similarity - 2 * np.eye(48)).argmax(1)
    assert (nearest // 6 == np.arange(48) // 6).mean() > 0.9
    assert np.array_equal(gx.embed(graph, dimensions=8, steps=100, device="cpu").vectors, result.vectors)


@pytest.mark.parametrize("graph", [nx.empty_graph(0), nx.empty_graph(1), nx.empty_graph(4), nx.path_graph(2)])
def test_the_smallest_graphs_embed(graph):
    assert gx.embed(graph, steps=2).vectors.shape == (len(graph), 32)
