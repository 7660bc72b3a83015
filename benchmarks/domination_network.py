"""What the dominating-set network adds, on generated graphs that it has not seen."""

from statistics import mean

import click

import gdb_ext as gx
from benchmarks.families import generated, warm_up
from benchmarks.report import row, table

_FAMILIES = {"geometric": 12, "mesh": 6, "regular": 8, "small-world": 6, "random": 10}


def _after(result, name):
    return next(stage.size for stage in result.stages if stage.name == name)


@click.command()
@click.option("--nodes", default=100_000)
@click.option("--seconds", default=10.0)
@click.option("--seeds", default=3)
def main(nodes, seconds, seeds):
    warm_up("gnn")
    timed = (f"search, {seconds:g} s", f"gnn, {seconds:g} s", f"gnn, {seconds / 2:g} s")
    table(f"{nodes:,} nodes, torch loaded, mean of {seeds} seeds", "Family", "Greedy", "Rounding", "Network", *timed)
    for family, degree in _FAMILIES.items():
        graph, sizes = generated(family, nodes, degree, seed=9), []
        for seed in range(seeds):
            search, whole, half = (
                gx.dominating_set(graph, method=method, time_limit=limit, random_seed=seed)
                for method, limit in (("search", seconds), ("gnn", seconds), ("gnn", seconds / 2))
            )
            starts = _after(search, "greedy"), _after(search, "rounding"), _after(whole, "network")
            sizes.append((*starts, search.size, whole.size, half.size))
        row(family, *(round(mean(column)) for column in zip(*sizes, strict=True)))


if __name__ == "__main__":
    main()
