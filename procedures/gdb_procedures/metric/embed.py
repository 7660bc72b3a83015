"""A vector for each node that reflects where it lies, from its distances to the landmarks of a basis."""

from typing import Any

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Array, Longs, distinct
from gdb_procedures.budget import Budget
from gdb_procedures.choices import read_choices
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import Graph
from gdb_procedures.metric.basis import PRUNINGS, Basis
from gdb_procedures.metric.coordinates import Coordinates
from gdb_procedures.metric.informative import distance_rows
from gdb_procedures.metric.proposals import ROUNDS, learn
from gdb_procedures.options import EmbedOptions, MetricOptions
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import EmbeddingResult
lazy from gdb_procedures.neural.position_gnn import PositionGNN, embeddings

_ANCHORS, _MAX_ANCHORS = 64, 512
#: Each step of pretraining visits the whole graph, so a large one gets fewer rounds, and one of 400,000 nodes none.
_PRETRAINING_WORK = 6_000_000


def embed(graph: Graph, options: EmbedOptions, progress: Progress = silent) -> EmbeddingResult:
    """Vectors of length 1 whose cosine similarity is high for nodes that lie close together."""
    budget = Budget(options.time_limit, progress=progress)
    if options.anchors is not None and not 0 < len(options.anchors) <= _MAX_ANCHORS:
        raise InputError(f"Give from 1 to {_MAX_ANCHORS} anchors.")
    given = None if options.anchors is None else distinct(graph.locate(options.anchors))

    def solve() -> EmbeddingResult:
        anchors, vectors = (
            _vectors(graph, given, options, budget)
            if graph.node_count
            else (np.arange(0), np.empty((0, options.dimensions), np.float32))
        )
        if not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3):
            raise AssertionError("The network produced a vector that is zero or not finite.")
        nodes, origin = graph.identify(np.arange(graph.node_count))
        fields = pipeline.run_fields(graph, False, options, budget)
        return EmbeddingResult(
            nodes=nodes, origin=origin, anchors=graph.ids[anchors].tolist(), vectors=vectors, optimal=False, **fields
        )

    return budget.supervise(solve)


def pretrained(graph: Graph, options: EmbedOptions, budget: Budget) -> tuple[Longs, Any]:
    """The most informative landmarks of the basis that the network finds, and its state for each node."""
    module = pipeline.load_network("basis_gnn", budget)
    basis = Basis(graph, read_choices(graph, MetricOptions.check({})), False, budget, options.random_seed)
    basis.offer(np.zeros_like(basis.forced), prunings=PRUNINGS)
    if module is None or not basis.verified:
        raise LimitError("The time limit passed before the anchors were found. Allow more time.")
    learner = module.Learner(graph, options.device, options.concurrency, basis.seed())
    with budget.stage("basis", basis.size, str(learner.device)):
        rounds = min(ROUNDS, _PRETRAINING_WORK // (15 * graph.node_count + 2 * graph.edge_count))
        basis.best = min([*learn(basis, learner, options.concurrency, rounds), basis.best], key=basis.cost_of)
    landmarks = np.flatnonzero(basis.best) if basis.size() else np.arange(1)
    return Coordinates(graph, landmarks, _ANCHORS).ranked[0][:_ANCHORS], learner.states()


def _vectors(graph: Graph, given: Longs | None, options: EmbedOptions, budget: Budget) -> tuple[Longs, Array]:
    anchors, features = pretrained(graph, options, budget)
    anchors = anchors if given is None else given
    with budget.stage("network", lambda: graph.node_count, features.device.type):
        distances = distance_rows(graph, anchors)
        vectors = embeddings(
            lambda: PositionGNN(features, anchors, distances, options.dimensions),
            graph,
            features.device,
            options,
            budget,
        )
    return anchors, vectors
