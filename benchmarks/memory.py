"""Peak memory of whole runs, beside the range that `--estimate` gives."""

import click

from benchmarks.families import generated
from benchmarks.report import alone, row, table
from gdb_ext.estimate import estimate
from gdb_ext.table import DOMINATING_SET, EMBED, LOCATE, METRIC_BASIS, PROCEDURES

_CASES = (
    (DOMINATING_SET, "mesh", 500_000, 3, {"method": "search", "time_limit": 5}),
    (DOMINATING_SET, "geometric", 100_000, 40, {"method": "search", "time_limit": 5}),
    (DOMINATING_SET, "random", 200_000, 10, {"method": "gnn", "refine": "none"}),
    (METRIC_BASIS, "mesh", 100_000, 3, {"method": "search", "time_limit": 15}),
    (LOCATE, "random", 500_000, 10, {"distances": {0: 3}}),
    (EMBED, "mesh", 20_000, 6, {"steps": 5}),
)


def _run(name, graph, options):
    next(procedure for procedure in PROCEDURES if procedure.name == name).run(graph, options)


@click.command()
def main():
    table("MB", "Run", "Estimate", "Peak")
    for procedure, family, nodes, degree, options in _CASES:
        graph = generated(family, nodes, degree)
        peak = alone(_run, procedure.name, graph, options)[1]
        row(f"{procedure.name}, {family}, {graph!r}", estimate(procedure, graph, options).describe(), peak // 10**6)


if __name__ == "__main__":
    main()
