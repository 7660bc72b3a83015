"""Each network on the CPU and on CUDA, with no search after it."""

import click
import torch

import gdb_ext as gx
from benchmarks.families import generated
from benchmarks.report import row, table

_ALONE = {"method": "gnn", "refine": "none"}
_TASKS = (
    (gx.dominating_set, "random", 500_000, 10, _ALONE),
    (gx.metric_basis, "mesh", 10_000, 6, _ALONE),
    (gx.embed, "mesh", 10_000, 6, {}),
    (gx.max_cut, "random", 100_000, 20, _ALONE),
)


@click.command()
def main():
    title = f"Seconds in the network's stage (the answer), on 8 threads and on {torch.cuda.get_device_name()}"
    table(title, "Task", "CPU", "CUDA", "Search for as long as CUDA's run")
    for solve, family, nodes, degree, options in _TASKS:
        graph, cells = generated(family, nodes, degree), []
        for device in ("cpu", "cuda"):
            solve(generated(family, 300, degree), device=device, time_limit=10, **options)
            result = solve(graph, device=device, concurrency=8, **options)
            seconds = sum(stage.seconds for stage in result.stages if stage.name == "network")
            cells.append(f"{seconds:.1f} ({getattr(result, 'objective', result.size):,})")
        if options:
            solve(generated(family, 300, degree), method="search", max_iterations=10**5)
            result = solve(graph, method="search", time_limit=result.seconds, concurrency=8)
        row(
            f"{solve.__name__}, {family} {nodes:,}",
            *cells,
            getattr(result, "objective", result.size) if options else "",
        )


if __name__ == "__main__":
    main()
