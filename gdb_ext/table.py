"""Each procedure, declared once. Every interface derives from this table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from gdb_procedures.errors import Interrupted
from gdb_procedures.options import (
    CoverageOptions,
    CutOptions,
    DensestOptions,
    DominationOptions,
    EmbedOptions,
    IndependentSetOptions,
    LocateOptions,
    MetricOptions,
    Options,
    ProgramOptions,
    SearchOptions,
)
from gdb_procedures.progress import Progress, silent
from gdb_procedures.results import (
    CoverageResult,
    CutResult,
    DensestResult,
    DominatingSetResult,
    EmbeddingResult,
    IndependentSetResult,
    LocateResult,
    MetricBasisResult,
    ProgramResult,
    Result,
)
lazy from gdb_ext.cluster import spread
lazy from gdb_ext.estimate import refuse_if_too_large
lazy from gdb_ext.report.page import fragment, page
lazy from gdb_loaders.memory import GraphSource, Wanted, as_source
lazy from gdb_procedures.binary.problems import implied_graph
lazy from gdb_procedures.graph import Graph


@dataclass(frozen=True)
class Procedure[R: Result]:
    result: type[R]
    options: type[Options]
    #: Named and not imported, so that listing the procedures loads no solver.
    function: str
    summary: str
    #: Whether it reads neighbours on demand, and not the whole graph.
    local: bool = False
    #: The option that Cypher takes as an argument of its own.
    positional: str | None = None

    @property
    def name(self) -> str:
        return self.result.procedure

    @cached_property
    def solve(self) -> Callable[[Any, Options, Progress], R]:
        return resolve_name(self.function)  # type: ignore[no-any-return]

    def check_writes(self, selection: Any, names: Iterable[str], options: Mapping[str, Any]) -> None:
        """Before solving, refuse properties that can never be written, and those that the run reads."""
        selection.check_properties(list(names), self.options.check(options).named("property"))

    def run(self, graph: Any, options: Mapping[str, Any], progress: Progress = silent) -> R:
        """Check the options before anything is read, then read what the procedure needs and solve."""
        checked = self.options.check(options)
        if graph is None and issubclass(self.result, ProgramResult):
            assert isinstance(checked, SearchOptions)
            graph = implied_graph(checked)
        source = as_source(graph)
        try:
            if self.local:
                result = self.solve(source.neighbour_source(progress=progress), checked, progress)
            else:
                graph = self._load(source, checked, progress)
                result = self._solve_whole(graph, checked, progress)
        except Interrupted as interruption:
            _draw_in(graph, interruption.result)
            raise
        _draw_in(graph, result)
        return result

    def _load(self, source: GraphSource, options: Options, progress: Progress) -> Graph:
        refuse_if_too_large(self, source, options)
        return source.read(Wanted.by(options), progress)

    def _solve_whole(self, graph: Graph, options: Options, progress: Progress) -> R:
        if getattr(options, "scheduler", None) is None:
            return self.solve(graph, options, progress)
        return spread(self, graph, options, progress)


def _draw_in(graph: Any, result: Result) -> None:
    def render(result: Result, whole_page: bool) -> str:
        return (page if whole_page else fragment)(result, graph)

    object.__setattr__(result, "render", render)


DENSEST = Procedure(
    DensestResult,
    DensestOptions,
    "gdb_procedures.densest.solver:anchored_densest_subgraph",
    "Find the densest subgraph around some reference nodes.",
    local=True,
    positional="reference",
)
DOMINATING_SET = Procedure(
    DominatingSetResult,
    DominationOptions,
    "gdb_procedures.domination.solver:dominating_set",
    "Find few nodes that are next to all the others.",
)
METRIC_BASIS = Procedure(
    MetricBasisResult,
    MetricOptions,
    "gdb_procedures.metric.solver:metric_basis",
    "Find few landmarks whose distances identify every node.",
)
LOCATE = Procedure(
    LocateResult,
    LocateOptions,
    "gdb_procedures.metric.locate:locate",
    "Find a source from what landmarks observed.",
)
EMBED = Procedure(
    EmbeddingResult,
    EmbedOptions,
    "gdb_procedures.metric.embed:embed",
    "Give each node a vector that reflects its position.",
)
OPTIMIZE = Procedure(
    ProgramResult,
    ProgramOptions,
    "gdb_procedures.binary.problems:optimize",
    "Choose the nodes that are best by your own formula.",
)
MAX_CUT = Procedure(
    CutResult,
    CutOptions,
    "gdb_procedures.binary.problems:max_cut",
    "Split the nodes in two, with the most edges across.",
)
INDEPENDENT_SET = Procedure(
    IndependentSetResult,
    IndependentSetOptions,
    "gdb_procedures.binary.problems:independent_set",
    "Find many nodes of which no two are adjacent.",
)
MAX_COVERAGE = Procedure(
    CoverageResult,
    CoverageOptions,
    "gdb_procedures.binary.problems:max_coverage",
    "Reach the most nodes within a budget.",
)
PROCEDURES: tuple[Procedure[Result], ...] = (
    *(DENSEST, DOMINATING_SET, METRIC_BASIS, LOCATE, EMBED),
    *(OPTIMIZE, MAX_CUT, INDEPENDENT_SET, MAX_COVERAGE),
)
