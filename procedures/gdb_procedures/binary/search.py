"""When and how hot the compiled search runs, and what is kept of it."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import cycle

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gdb_procedures.arrays import Array, Bytes, Floats, offsets
from gdb_procedures.binary import moves
from gdb_procedures.binary.landscape import Walk, laid_out
from gdb_procedures.binary.penalties import stakes
from gdb_procedures.binary.program import Program
from gdb_procedures.budget import Budget, run_all

#: Work is counted in visits of a variable or of a term, about a nanosecond each.
_ENUMERATION_WORK, _LEAST_WORK, _MOST_WORK = 100e6, 30e6, 5e9
_FIRST_SWEEPS, _TEMPERATURES = 24, 48
#: A run with no time limit ends after so many rounds, each twice as long as the last, that gain under this share.
_PATIENCE, _SMALL_GAIN = 3, 1e-4
#: The first temperature, in mean costs of a flip at a local optimum, and the last of the even descent from it.
_HOT, _WARM, _EVEN_SHARE = 0.27, 0.05, 0.9
#: Walkers take turns at these multiples of the first temperature, as some programs set much hotter than others.
_HOTTER = (1.0, 1.4, 1.0, 3.0)
_NEVER = np.zeros(1, np.uint8)


def opening_prices(program: Program) -> Floats:
    """For each constraint, what the objective has at stake in its variables for each unit of the row."""
    terms, rows = program.constraints.terms, len(program.constraints.low)
    owner, stake = terms.owner, stakes(program).reshape(-1, 2).max(1)
    at_stake = np.bincount(terms.row[owner], stake[terms.literals >> 1], rows)
    return np.asarray(
        (at_stake + 1e-300) / (np.bincount(terms.row[owner], abs(terms.coefficient)[owner], rows) + 1e-300)
    )


class Walker:
    """One thread's place in the landscape."""

    def __init__(self, search: Search, random: np.random.Generator) -> None:
        self.land, self._origin, self.random = search.land, search.origin, random
        n, prices = search.program.variables, search.prices
        self.state = deepcopy(search.origin)
        trail, seed = np.zeros(n // 8 + 3, np.uint32), random.integers(2**63, size=1).astype(np.uint64)
        self.walk = Walk(np.stack([prices, prices], 1), prices, np.zeros(n, np.uint8), np.ones(1), trail, seed)
        self._noise = random.standard_exponential(n + 8192, np.float32)

    @property
    def chosen(self) -> Bytes:
        return np.asarray(self.state.step < 0, np.uint8)

    def answer(self) -> Bytes:
        """The best feasible choice since the start, or else the present one."""
        return self.walk.best.copy() if np.isfinite(self.walk.record[0]) else self.chosen

    def start(self, chosen: Bytes) -> None:
        self.walk.record[0] = np.inf
        self.resume(chosen)

    def resume(self, chosen: Bytes) -> None:
        """Build the state afresh, without the rounding errors that it has gathered."""
        for own, origin in zip(self.state, self._origin, strict=True):
            np.copyto(own, origin)  # type: ignore[arg-type]
        moves.go_to(self.land, self.state, self.walk, chosen)

    def sweep(self, count: int, heat: float, halt: Bytes, rise: float = 1.0, fall: float = 1.0) -> int:
        return moves.anneal(self.land, self.state, self.walk, self._noise, count, heat, rise, fall, halt)

    def descend(self, halt: Bytes = _NEVER) -> None:
        """To a local optimum, raising prices until it is feasible. The prices are then put back."""
        prices = self.walk.price.copy()
        for _ in range(100):
            if not self.sweep(1, 0.0, halt, rise=1.3) and not self.state.totals[1]:
                break
        self.walk.price[:] = prices

    def try_groups(self, members: Array, group: Array, least_gain: float) -> None:
        start, order = offsets(np.bincount(group)).astype(np.uint32), np.argsort(group, kind="stable")
        moves.try_groups(self.land, self.state, start, members[order].astype(np.uint32), least_gain)


class Search:
    """The best choice known for a program: a feasible one if there is any, and else the least violating."""

    def __init__(self, program: Program, budget: Budget, seed: int, threads: int) -> None:
        self.program, self._budget = program, budget
        (self.land, self.origin), self.prices = laid_out(program), opening_prices(program)
        self._seeds, self._threads = np.random.default_rng(seed), threads
        self._walkers = [Walker(self, self._seeds.spawn(1)[0])]
        self._offset, n = program.value(np.zeros(program.variables, np.uint8)), max(program.variables, 1)
        self._flip_work = (
            3 + (len(self.land.pair_other) + 3 * len(self.land.use_term) + 3 * len(self.land.slot_row)) / n
        )
        self._sweep_work = n * (1 + self._flip_work / 10) + 3 * len(self.land.slot_row)
        self.best, self.violated, self.value = np.zeros(program.variables, np.uint8), math.inf, math.inf
        self.offer(self.best)

    def offer(self, chosen: Bytes, *, replace: bool = False) -> None:
        """Keep the better of this choice and the best, and from the other each connected difference that helps."""
        walker = self._walkers[0]
        walker.start(chosen)
        if not replace and np.isfinite(self.value):
            if tuple(walker.state.totals[::-1]) > (self.violated, self.value - self._offset):
                chosen, other = self.best, chosen
                walker.start(chosen)
            else:
                other = self.best
            differing = np.flatnonzero(chosen != other)
            walker.try_groups(differing, self._components(differing), 1e-300)
        chosen = walker.chosen
        judged = int(self.program.constraints.failing(chosen).sum()), self._offset + walker.state.totals[0]
        if replace or judged <= (self.violated, self.value):
            self.best, (self.violated, self.value) = chosen, judged

    def _components(self, variables: Array) -> Array:
        """Variables are joined by the objective's pairs and by longer terms."""
        land, n, terms = self.land, self.program.variables, len(self.land.coefficient)
        pairs = csr_array((land.pair_weight, land.pair_other, land.pair_start), (n, n))[variables][:, variables]
        uses = csr_array((np.ones(len(land.use_term)), land.use_term, land.use_start), (n, terms))[variables].tocoo()
        sharer = np.zeros(terms, np.int64)
        sharer[uses.col] = uses.row
        links = abs(pairs) + csr_array((uses.data, (uses.row, sharer[uses.col])), pairs.shape)
        return np.asarray(connected_components(links, directed=False)[1])

    def settled(self, chosen: Bytes) -> Bytes:
        """A feasible local optimum near a choice, if one is found."""
        walker = self._walkers[0]
        walker.start(chosen)
        walker.descend()
        return walker.answer()

    def trimmed(self, chosen: Bytes) -> Bytes:
        """Without the members that add nothing."""
        walker, members = self._walkers[0], np.flatnonzero(chosen)
        walker.start(chosen)
        walker.try_groups(members[::-1], np.arange(len(members)), 0.0)
        return walker.chosen

    def is_tiny(self) -> bool:
        return self.program.variables <= math.log2(_ENUMERATION_WORK / self._flip_work)

    def enumerate_all(self) -> None:
        walker = self._walkers[0]
        walker.start(self.best)
        moves.enumerate_all(self.land, walker.state, walker.walk)
        if np.isfinite(walker.walk.record[0]):
            self.offer(walker.answer())

    def iterated_greedy(self, until_stall: bool, report: Callable[[], None]) -> None:
        """Drop a fifth of the members and descend again, until 200 rounds have gained nothing."""
        walker, idle = self._walkers[0], 0
        while not self._budget.spent and (idle < 200 or not until_stall):
            before = self.violated, self.value
            self.offer(self.settled(self.best & (walker.random.random(len(self.best)) > 0.2)))
            idle = 0 if (self.violated, self.value) < before else idle + 1
            self._budget.iterations_left -= len(self.best)
            report()

    def run(self, until_stall: bool, goal: float, report: Callable[[], None], most_work: float | None) -> None:
        """Rounds of annealing, each longer than the last. Under a time limit, the last one ends with it."""
        budget, n, sweeps, idle, work = self._budget, self.program.variables, _FIRST_SWEEPS, 0, 0.0
        self._walkers += [Walker(self, each) for each in self._seeds.spawn(self._threads - len(self._walkers))]
        heats, scale = self._temperatures()
        pace, hotter = 0.0, cycle(_HOTTER)
        while not budget.spent and (self.violated or self.value > goal):
            before, started, deadline = (self.violated, self.value), budget.elapsed(), math.inf
            if budget.time_limit is not None:
                left = 0.98 * (budget.time_limit - started)
                if not until_stall and 0 < left < 5 * pace * sweeps:
                    sweeps, hotter = max(int(1.3 * left / pace), _FIRST_SWEEPS), cycle(_HOTTER)
                deadline = started + left
            sweeps = max(min(sweeps, budget.iterations_left // n), 1)
            schedules = (heats * np.linspace(next(hotter), 1, len(heats)) for _ in self._walkers)
            tasks = [
                partial(self._round, *each, sweeps, deadline) for each in zip(self._walkers, schedules, strict=True)
            ]
            answers = run_all(tasks, self._threads if sweeps * self._sweep_work > 1e6 else 1)
            pace = (budget.elapsed() - started) / sweeps
            for chosen in answers:
                self.offer(chosen)
            report()
            budget.iterations_left -= sweeps * n
            work += sweeps * self._sweep_work
            gained = self.violated < before[0] or before[1] - self.value > _SMALL_GAIN * scale
            idle = 0 if gained else idle + 1
            if until_stall and ((idle >= _PATIENCE and work > _LEAST_WORK) or work > (most_work or _MOST_WORK)):
                return
            sweeps *= 2 if until_stall else 4

    def _temperatures(self) -> tuple[Floats, float]:
        """Even steps down from where the choice starts to set, then a quick fall past the smallest costs. Also
        gives a measure of the objective's range."""
        walker, costs = self._walkers[0], np.zeros(self.program.variables)
        walker.start(self.best)
        if len(self.prices):  # Lets the prices find their level.
            walker.sweep(30, 0.0, self._budget.halt, 1.2, 0.8)
        moves.changes(self.land, walker.state, walker.walk, costs)
        costs = np.sort(abs(costs[abs(costs) > 1e-12 * abs(costs).max()])) if costs.any() else np.ones(1)
        mean, even = costs.mean(), int(_EVEN_SHARE * _TEMPERATURES)
        cold = min(0.1 * costs[len(costs) // 20], _WARM * mean / 2)
        heats = np.linspace(_HOT * mean, _WARM * mean, even), np.geomspace(_WARM * mean, cold, _TEMPERATURES - even + 1)
        return np.append(heats[0], heats[1][1:]), mean * min(len(costs), max(int(self.best.sum()), 1)) / 2

    def _round(self, walker: Walker, heats: Floats, sweeps: int, deadline: float) -> Bytes:
        """Each temperature has its share of the sweeps, and of the time that is left."""
        budget, n, rows = self._budget, self.program.variables, len(self.prices)
        dense = not rows and n <= 2 * self._flip_work  # A flip costs more than looking at every variable.
        start, shares = budget.elapsed(), len(heats) * (4 if dense else 1)
        rate = float(np.clip(2 / sweeps**0.5, 0.02, 0.4))
        walker.start(self.best)
        walker.walk.record[0], walker.walk.trail[0] = np.inf, len(walker.walk.trail) - 1
        for i, heat in enumerate(heats.tolist()):
            count, until = (
                (i + 1) * sweeps // shares - i * sweeps // shares,
                start + (deadline - start) * (i + 1) / shares,
            )
            # Prices settle where each bound is violated for this share of the time, which falls until none is.
            share = 0.4 * max(rows, 1) ** -((i + 1) / len(heats))
            if rows and count > 100:
                walker.resume(walker.chosen)
            while count > 0 and not budget.halted and budget.elapsed() < until:
                batch = min(count, int(1e6 / self._sweep_work) + 1)
                walker.sweep(batch, heat, budget.halt, 1 + rate, (1 + rate) ** (-share / (1 - share)))
                count -= batch
        walker.descend(budget.halt)
        count = int(sweeps * self._sweep_work / (n + self._flip_work)) if dense else 0
        while count > 0 and not budget.halted and budget.elapsed() < deadline:
            moves.tabu(self.land, walker.state, walker.walk, np.zeros(n, np.int64), min(count, 100 * n), budget.halt)
            count -= 100 * n
        return walker.answer()
