"""The procedures as Python functions."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from gdb_ext.table import (
    DENSEST,
    DOMINATING_SET,
    EMBED,
    INDEPENDENT_SET,
    LOCATE,
    MAX_COVERAGE,
    MAX_CUT,
    METRIC_BASIS,
    OPTIMIZE,
    Procedure,
)
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import (
    DensestResult,
    DominatingSetResult,
    EmbeddingResult,
    LocateResult,
    MetricBasisResult,
    ProgramResult,
    Result,
)
lazy from gdb_ext.batch import answer_all


def _with_options_of[F: Callable[..., Any]](procedure: Procedure[Result]) -> Callable[[F], F]:
    """Show the table's options in the function's signature and help."""

    def describe(function: F) -> F:
        signature, fields = inspect.signature(function), procedure.options.model_fields
        own = [parameter for parameter in signature.parameters.values() if parameter.name != "options"]
        own += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.annotation)
            for name, field in fields.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
        listing = "".join(f"\n    {name}: {field.description}" for name, field in fields.items())
        function.__doc__ = (
            f"{inspect.getdoc(function)}\n\n`graph` is a Neo4j selection, a `Graph` or a NetworkX graph. "
            f"Parallel edges and self-loops are ignored, and so is direction unless an option says otherwise."
            f"\n\nOptions:{listing}"
        )
        return function

    return describe


@_with_options_of(DENSEST)
def anchored_densest_subgraph(
    graph: Any,
    reference: Iterable[Hashable] | None = None,
    anchors: Iterable[Hashable] | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> DensestResult:
    """The exact densest subgraph that holds the anchors, where nodes outside `reference` pay their degree.

    Only the neighbourhood of the reference nodes is read. Among ties the largest set is returned.
    """
    return DENSEST.run(graph, {"reference": reference, "anchors": anchors, **options}, progress)


def anchored_densest_subgraphs(
    graph: Any,
    queries: Iterable[Iterable[Hashable] | Mapping[str, Any]],
    *,
    scheduler: str | None = None,
    keep_errors: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> list[Any]:
    """The answer of `anchored_densest_subgraph` to each query: reference nodes, or a mapping of its options.

    The queries share their fetches and use all cores, or the workers of the Dask cluster at `scheduler`.
    With `keep_errors`, a query that fails has its error in the place of a result, and the others go on.
    """
    return answer_all(graph, queries, options, scheduler, keep_errors, progress)


@_with_options_of(DOMINATING_SET)
def dominating_set(graph: Any, *, progress: Progress = silent, **options: Any) -> DominatingSetResult:
    """A small set of nodes such that every other node has a neighbour in it, with a lower bound.

    Options set costs, a radius, a direction, and which nodes may, must or must not be chosen or reached.
    """
    return DOMINATING_SET.run(graph, options, progress)


@_with_options_of(METRIC_BASIS)
def metric_basis(graph: Any, *, progress: Progress = silent, **options: Any) -> MetricBasisResult:
    """A small set of landmarks whose hop distances tell all nodes apart, with a lower bound."""
    return METRIC_BASIS.run(graph, options, progress)


@_with_options_of(LOCATE)
def locate(graph: Any, *, progress: Progress = silent, **options: Any) -> LocateResult:
    """The likely sources of something, best first, from `distances` or arrival `times` by landmark."""
    return LOCATE.run(graph, options, progress)


@_with_options_of(EMBED)
def embed(graph: Any, *, progress: Progress = silent, **options: Any) -> EmbeddingResult:
    """A position-aware vector for each node, anchored on a metric basis."""
    return EMBED.run(graph, options, progress)


@_with_options_of(OPTIMIZE)
def optimize(graph: Any = None, *, progress: Progress = silent, **options: Any) -> ProgramResult:
    """The best choice of nodes by your own objective and constraints, each a formula or an expression in `gx.x`.

    Without a graph, the nodes are those that the program names. If no choice is found that meets the constraints,
    it raises `InfeasibleError`.
    """
    return OPTIMIZE.run(graph, options, progress)


@_with_options_of(MAX_CUT)
def max_cut(graph: Any = None, *, progress: Progress = silent, **options: Any) -> ProgramResult:
    """One side of a split that cuts the most edges, weight or `hyperedges`, which can be lists of nodes."""
    return MAX_CUT.run(graph, options, progress)


@_with_options_of(INDEPENDENT_SET)
def independent_set(graph: Any, *, progress: Progress = silent, **options: Any) -> ProgramResult:
    """The most nodes, or the most `value`, with no two adjacent."""
    return INDEPENDENT_SET.run(graph, options, progress)


@_with_options_of(MAX_COVERAGE)
def max_coverage(graph: Any, budget: float, *, progress: Progress = silent, **options: Any) -> ProgramResult:
    """The nodes within a budget that have the most nodes, or the most `demand`, within their radius."""
    return MAX_COVERAGE.run(graph, {"budget": budget, **options}, progress)
