"""The pipeline for binary programs: penalise, reduce, propose, refine, prove, check."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gdb_procedures import pipeline
from gdb_procedures.arrays import Bools, Bytes
from gdb_procedures.binary.penalties import folded, violation_subsets
from gdb_procedures.binary.program import Program
from gdb_procedures.binary.reduce import reduced
from gdb_procedures.binary.search import Search
from gdb_procedures.budget import Budget
from gdb_procedures.errors import InfeasibleError
from gdb_procedures.graph import Graph
from gdb_procedures.options import SearchOptions
from gdb_procedures.progress import Progress, Step
from gdb_procedures.results import ProgramResult
lazy from gdb_procedures.binary.exact import branch_and_bound

#: Up to so many factors SCIP gets a quick try at a proof; and up to so many, at feasibility when the search failed.
_SMALL, _SMALL_IF_INFEASIBLE, _NODE_LIMIT = 500, 5000, 200
#: The search before a proof, in its unit of work.
_BRIEF = 2e8


def solve[R: ProgramResult](
    state: Callable[[], Program], sign: int, kind: type[R], graph: Graph, options: SearchOptions, progress: Progress
) -> R:
    """`state` gives a program to minimise, whose values are `sign` times the user's."""
    budget = Budget(options.time_limit, options.max_iterations, progress)
    pipeline.check_needs(options)

    def work() -> R:
        with budget.stage("reduce", lambda: 0):
            run = _Run(state(), sign, options, budget)
        chosen = run.complete()
        value, whole = run.program.value(chosen), not (run.program.objective.coefficient % 1).any()
        bound = (
            value if run.proven else min(math.ceil(run.bound - 1e-9 * abs(run.bound)) if whole else run.bound, value)
        )
        objective, other = (int(sign * each) if whole else sign * each + 0.0 for each in (value, bound))
        nodes, origin = graph.identify(np.flatnonzero(chosen))
        return kind(
            nodes=nodes,
            origin=origin,
            objective=objective,
            lower_bound=min(objective, other),
            upper_bound=max(objective, other),
            optimal=bound == value,
            **pipeline.run_fields(graph, bound == value, options, budget),
        )

    return budget.supervise(work)


class _Run:
    def __init__(self, program: Program, sign: int, options: SearchOptions, budget: Budget) -> None:
        self.program, self._sign, self._options, self._budget = program, sign, options, budget
        self._penalised = folded(program)
        self._refuse_the_impossible()
        self._reduced = reduced(self._penalised, budget)
        self._search = Search(self._reduced.program, budget, options.random_seed, options.concurrency)
        self.bound, self.proven = max(program.plain_bound(), self._reduced.program.plain_bound()), False

    def complete(self) -> Bytes:
        """The answer, checked against the constraints as the user gave them."""
        search, options, budget = self._search, self._options, self._budget
        with budget.stage("greedy", self._size):
            search.offer(search.settled(search.best))
        self._report()
        if not len(search.best) or (options.method != "gnn" and options.refine == "search"):
            self._enumerate()
        asked = options.method == "gnn" or options.device == "cuda"  # Annealing for as long does better.
        if self._open() and asked and pipeline.network_is_wanted(options, len(search.best)):
            self._propose()
        if self._open() and options.refine == "search":
            self._enumerate()
        until_stall = options.time_limit is None or options.method == "exact"

        def worth_a_try() -> bool:
            most = _SMALL_IF_INFEASIBLE if search.violated else _SMALL
            return options.refine == "search" and self.program.entries() <= most

        if until_stall or worth_a_try():
            self._refine(True, brief=options.method == "exact" or not until_stall)
        if self._open() and options.method == "exact":
            self._prove(None)
        elif self._open() and worth_a_try() and not budget.spent:
            self._prove(_NODE_LIMIT)
        if not until_stall:
            self._refine(False)
        chosen = self._chosen()
        if (failing := self.program.constraints.failing(chosen)).any():
            raise self._infeasible(failing, self.proven)
        return chosen

    def _open(self) -> bool:
        closed = not self._search.violated and self._search.value <= self.bound
        return not (self.proven or closed or self._budget.halted)

    def _size(self) -> int:
        return int(self._reduced.expand(self._search.best).sum())

    def _report(self) -> None:
        if not self._search.violated:
            self._budget.report(self._sign * self._search.value)

    def _enumerate(self) -> None:
        if self._search.is_tiny():
            with self._budget.stage("enumerate", self._size):
                self._search.enumerate_all()
            self.proven = True

    def _propose(self) -> None:
        search, options, budget = self._search, self._options, self._budget
        if (module := pipeline.load_network("hypergraph", budget)) is None:
            return
        device = module.choose_device(options.device)
        with budget.stage("network", self._size, device.type):
            choices = module.propose(search.program, device, options, budget)
            for i, chosen in enumerate(choices[: 1 if options.refine == "none" else 8]):
                # Asked for by name, the network's own answer stands, even where greedy's was better.
                as_it_is = options.refine == "none" and not search.program.constraints.failing(chosen).any()
                search.offer(chosen if as_it_is else search.settled(chosen), replace=options.method == "gnn" and i == 0)
        self._report()

    def _refine(self, until_stall: bool, *, brief: bool = False) -> None:
        if self._options.refine == "none" or not self._open():
            return
        with self._budget.stage(self._options.refine, self._size):
            if self._options.refine == "search":
                self._search.run(until_stall, self.bound, self._report, _BRIEF if brief else None)
            else:
                self._search.iterated_greedy(until_stall, self._report)

    def _prove(self, node_limit: int | None) -> None:
        with self._budget.stage("exact", self._size):
            self._budget.progress(Step("Proving"))
            start = None if self._search.violated else self._chosen()
            found, bound = branch_and_bound(self.program, start, self._budget, node_limit)
            if found is not None:
                self._search.offer(found[self._reduced.kept])
            self.proven = bound == np.inf or (found is not None and self.program.value(found) <= bound)
            self.bound = max(self.bound, bound)
        self._report()

    def _chosen(self) -> Bytes:
        chosen = self._search.best
        chosen = self._reduced.expand(chosen if self._options.refine == "none" else self._search.trimmed(chosen))
        if not self._search.violated and self.program.constraints.failing(chosen).any():  # A penalty is still paid.
            chosen = self._unreduced.settled(chosen)
        return chosen

    @cached_property
    def _unreduced(self) -> Search:
        return Search(self._penalised, self._budget, 0, 1)

    def _refuse_the_impossible(self) -> None:
        """Constraints that no choice meets, even on their own."""
        constraints = self._penalised.constraints
        (least, most), subsets = constraints.reach(), violation_subsets(constraints)[0]
        impossible = (most < constraints.low) | (least > constraints.high)
        impossible[subsets.row[subsets.degree == 0]] = True
        if impossible.any():
            raise InfeasibleError(list(map(constraints.name, np.flatnonzero(impossible)[:1000].tolist())), True)

    def _infeasible(self, failing: Bools, proven: bool) -> InfeasibleError:
        return InfeasibleError(
            list(map(self.program.constraints.name, np.flatnonzero(failing)[:1000].tolist())), proven
        )
