"""The compiled search. Every kernel moves by `_flip`, which keeps each field of the state true."""

import numpy as np

from gdb_procedures.arrays import Array, Bytes, Floats, Indices
from gdb_procedures.binary.landscape import Landscape, State, Walk
from gdb_procedures.compiled import below, halted, in_place, inner, signed, unsigned


@inner
def _flip(land: Landscape, state: State, v: int) -> None:
    step, slope = state.step[v], state.slope
    state.step[v] = -step
    state.totals[0] += step * slope[v]
    for k in range(np.uint64(land.pair_start[v]), np.uint64(land.pair_start[v + 1])):
        slope[land.pair_other[k]] += step * land.pair_weight[k]
    if len(land.low) or len(land.coefficient):
        _flip_in_rows_and_terms(land, state, v, step)


@in_place
def _flip_in_rows_and_terms(land: Landscape, state: State, v: int, step: float) -> None:
    slope = state.slope
    for i in range(land.slot_start[v], land.slot_start[v + 1]):
        row = land.slot_row[i]
        before = state.activity[row]
        state.activity[row] = after = before + step * slope[len(state.step) + i]
        low, high = land.low[row], land.high[row]
        state.totals[1] += np.float64((after < low) | (after > high)) - np.float64((before < low) | (before > high))
    for k in range(np.uint64(land.use_start[v]), np.uint64(land.use_start[v + 1])):
        term, code = land.use_term[k], land.use_code[k]
        now_true = (step > 0) != (code & 1 == 1)
        others = state.false_count[term] - now_true  # The other literals that are false.
        state.false_count[term] = others + (not now_true)
        state.false_codes[term] ^= code
        if others > 1:
            continue
        pull = land.coefficient[term] if now_true else -land.coefficient[term]
        if others == 1:
            sole = state.false_codes[term] ^ (0 if now_true else code)
            slope[unsigned(sole >> 1)] += -pull if sole & 1 else pull
            continue
        for j in range(np.uint64(land.term_start[term]), np.uint64(land.term_start[term + 1])):
            other = land.term_codes[j]
            slope[unsigned(other >> 1)] += (-pull if other & 1 else pull) * (other != code)


@inner
def _penalty_change(land: Landscape, state: State, price: Floats, v: int) -> float:
    change = 0.0
    for i in range(np.uint64(land.slot_start[v]), np.uint64(land.slot_start[v + 1])):
        row = land.slot_row[i]
        before = state.activity[row]
        after, low, high = (
            before + state.step[v] * state.slope[np.uint64(len(state.step)) + i],
            land.low[row],
            land.high[row],
        )
        change += price[row, 0] * (max(low - after, 0.0) - max(low - before, 0.0))
        change += price[row, 1] * (max(after - high, 0.0) - max(before - high, 0.0))
    return change


@inner
def _move(land: Landscape, state: State, walk: Walk, v: int) -> None:
    _flip(land, state, v)
    count = min(walk.trail[0] + 1, len(walk.trail) - 1)
    walk.trail[0], walk.trail[count] = count, v
    if state.totals[0] < walk.record[0] and state.totals[1] == 0:
        _save(state, walk)


@in_place
def _save(state: State, walk: Walk) -> None:
    """Through the trail, so that saving costs no more than the flips since the last time."""
    if walk.trail[0] < len(walk.trail) - 1:
        for i in range(1, walk.trail[0] + 1):
            walk.best[walk.trail[i]] ^= 1
    else:
        for v in range(len(walk.best)):
            walk.best[v] = state.step[v] < 0
    walk.trail[0], walk.record[0] = 0, state.totals[0]


@in_place
def go_to(land: Landscape, state: State, walk: Walk, chosen: Bytes) -> None:
    for v in range(len(chosen)):
        if (state.step[v] < 0) != chosen[v]:
            _flip(land, state, v)
    walk.trail[0] = len(walk.trail) - 1
    if state.totals[0] < walk.record[0] and state.totals[1] == 0:
        _save(state, walk)


@in_place
def changes(land: Landscape, state: State, walk: Walk, out: Floats) -> None:
    for v in range(len(out)):
        out[v] = state.step[v] * state.slope[v] + _penalty_change(land, state, walk.price, v)


@in_place
def _complete_a_term(land: Landscape, state: State, walk: Walk, row: int, side: int) -> None:
    """No price draws single flips towards a product that lacks several literals, so make a helpful one true."""
    first, count = land.row_start[row], land.row_start[row + 1] - land.row_start[row]
    if count == 0:
        return
    term = land.row_terms[first + below(walk.random, count)]
    if state.false_count[term] > 1 and (land.coefficient[term] < 0) == side:
        for j in range(land.term_start[term], land.term_start[term + 1]):
            v = signed(land.slot_variable[land.term_codes[j] >> 1])
            if (state.step[v] < 0) == land.term_codes[j] & 1:
                _move(land, state, walk, v)


@in_place
def anneal(
    land: Landscape,
    state: State,
    walk: Walk,
    noise: Array,
    sweeps: int,
    heat: float,
    rise: float,
    fall: float,
    halt: Bytes,
) -> int:
    """Metropolis sweeps at one temperature, with thresholds from a table of exponential `noise`. Returns the flips.

    After each sweep the price of a violated bound is multiplied by `rise`, and that of any other by `fall`.
    """
    step, slope, flips = state.step, state.slope, 0
    constrained = len(land.low) > 0
    for _ in range(sweeps):
        if halted(halt):
            break
        shift = np.uint64(below(walk.random, len(noise) - len(step)))
        for v in range(np.uint64(len(step))):
            change = step[v] * slope[v]
            if constrained:
                change += _penalty_change(land, state, walk.price, v)
            if change < heat * noise[shift + v]:
                _move(land, state, walk, signed(v))
                flips += 1
        for row, activity in enumerate(state.activity):
            for side, broken in enumerate((activity < land.low[row], activity > land.high[row])):
                price = walk.price[row, side] * (rise if broken else fall)
                walk.price[row, side] = min(max(price, 1e-3 * walk.opening[row]), 1e30 * walk.opening[row])
                if broken and price > 4 * walk.opening[row] and below(walk.random, 4) == 0:
                    _complete_a_term(land, state, walk, row, side)
    return flips


@in_place
def tabu(land: Landscape, state: State, walk: Walk, free_at: Array, moves: int, halt: Bytes) -> None:
    """For a program without constraints: take the best flip that was not made lately, or that sets a record."""
    n = len(state.step)
    for move in range(moves):
        if halted(halt):
            break
        best, least, record = below(walk.random, n), np.inf, walk.record[0] - state.totals[0]
        for v in range(n):
            change = state.step[v] * state.slope[v]
            if change < least and (free_at[v] <= move or change < record):
                best, least = v, change
        _move(land, state, walk, best)
        free_at[best] = move + 2 + below(walk.random, 3 + n // 6)


@in_place
def enumerate_all(land: Landscape, state: State, walk: Walk) -> None:
    """Visit every choice, by a Gray code."""
    for count in range(1, 1 << len(state.step)):
        v = 0
        while not count >> v & 1:
            v += 1
        _move(land, state, walk, v)


@in_place
def try_groups(land: Landscape, state: State, start: Indices, members: Indices, least_gain: float) -> None:
    """Flip each group of variables together, and back again unless that gains enough and violates no more."""
    for group in range(len(start) - 1):
        value, violated = state.totals[0], state.totals[1]
        for _ in range(2):
            for i in range(start[group], start[group + 1]):
                _flip(land, state, signed(members[i]))
            if state.totals[0] <= value - least_gain and state.totals[1] <= violated:
                break
