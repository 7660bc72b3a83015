"""Every procedure on awkward shapes, each in a process of its own, and through each interface."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

import gdb_ext as gx
from benchmarks.families import generated
from benchmarks.report import alone, row, table, timed
from gdb_ext.plugin.signatures import Signature
from gdb_ext.table import PROCEDURES

_OPTIONS = {
    "densest": {"anchors": [1]},
    "locate": {"distances": {"1": 1, "2": 1}},
    "embed": {"steps": 20},
    "max-coverage": {"budget": 20},
    "optimize": {
        "maximize": "sum((x[a] - x[b]) ** 2 for a, b in edges)",
        "subject_to": "sum(x[n] for n in nodes) <= 20",
    },
}


def _edges(shape, size):
    """About `size` edges."""
    each, side = np.arange(size), int(size**0.5)
    if shape in ("dense", "bipartite"):
        pairs = np.argwhere(np.random.default_rng(0).random((2 * side, 2 * side if shape == "dense" else side)) < 0.5)
        return pairs[pairs[:, 0] < pairs[:, 1]] if shape == "dense" else pairs + np.array([0, 2 * side])
    if shape == "components":  # Ten random edges among seven nodes.
        pairs = np.random.default_rng(0).integers(7, size=(size, 2)) + 7 * (each // 10)[:, None]
        return np.vstack([pairs, [[0, 1], [0, 2]]])  # So that `locate` has an answer.
    return np.stack([each * (shape == "path"), each + 1], 1)


def options_for(procedure, limit):
    options = dict(_OPTIONS.get(procedure.name, {}))
    if "distances" in options:
        options["distances"] = {1: 1, 2: 1}
    return options | ({"time_limit": limit} if limit and "refine" in procedure.options.model_fields else {})


def _solved(index, shape, size, limit):
    procedure = PROCEDURES[index]
    procedure.run(generated("random", 60, 6), options_for(procedure, 0.7))
    graph = gx.Graph.from_edges(_edges(shape, size), range(3))
    try:
        seconds, result = timed(procedure.run, graph, options_for(procedure, limit))
    except gx.GdbExtError as error:
        return str(error)[:40]
    return f"{seconds:.2f} s{'*' * result.optimal}"


@click.group()
def main():
    pass


@main.command()
@click.option("--edges", default=1_000_000)
@click.option("--limit", default=5.0)
@click.option("--only", default="")
def memory(edges, limit, only):
    """From Python. A star marks a proof."""
    shapes = ("star", "path", "dense", "bipartite", "components")
    table(f"{edges:,} edges, with a limit of {limit:g} s: time, and the process's peak", "Procedure", *shapes)
    for index, procedure in enumerate(PROCEDURES):
        if only in procedure.name:
            runs = (alone(_solved, index, shape, edges, limit) for shape in shapes)
            row(procedure.name, *(f"{text}, {peak // 10**6:,} MB" for _, peak, text in runs))


def command(*arguments, **environment):
    run = [sys.executable, "-m", "gdb_ext", *map(str, arguments)]
    return timed(subprocess.run, run, env=os.environ | environment, check=True, capture_output=True)[0]


def flags(options):
    return [
        part
        for name, value in options.items()
        for part in (f"--{name.replace('_', '-')}", {"anchors": "1", "distances": "1=1,2=1"}.get(name, value))
    ]


@main.command()
@click.option("--nodes", default=30)
@click.option("--limit", default=None, type=float)
@click.option("--first", is_flag=True, help="Also time a first run, with nothing compiled.")
def interfaces(nodes, limit, first):
    """On a mesh. All but the file's column read from Neo4j and write back."""
    graph, tries = generated("mesh", nodes, 6), 5 if limit is None else 1
    columns = ("Python", "Cypher", "Command", "Job", "Command on a file", *["The same, first run"] * first)
    with (
        tempfile.TemporaryDirectory() as name,
        gx.local_server(plugin=True) as server,
        gx.connect(server.uri, server.auth) as db,
    ):
        folder, login = Path(name), {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.password}
        np.savetxt(folder / "edges.txt", graph.edge_indices().T, "%d")
        db.import_graph(graph, label="N", relationship_type="R")
        selection = db.graph("N", key="id")
        table(f"Seconds on {nodes:,} nodes", "Procedure", *columns)
        for procedure in PROCEDURES:
            options = options_for(procedure, limit)
            signature, typed, own = Signature(procedure, "write"), flags(options), procedure.name
            given = {
                key: (options | _OPTIONS.get(own, {}))[name]
                for key, name in signature.options.items()
                if name in options
            }
            call = f"CALL {signature.name}({'[], ' * bool(procedure.positional)}$c)"
            given |= {"nodeLabels": "N", "key": "id", "writeProperty": own}
            lines = [
                f"{key} = {'[[1, 1], [2, 1]]' if key == 'distances' else repr(value)}" for key, value in options.items()
            ]
            job = f"[[job]]\nname = 'j'\nprocedure = '{own}'\nwrite = '{own}'\nwarm_start = false\n"
            (folder / "jobs.toml").write_text(
                job + "graph = {node_labels = 'N', key = 'id'}\n[job.options]\n" + "\n".join(lines)
            )
            try:
                selection.write(procedure.run(selection, options), own)
            except gx.LimitError:
                row(own, *["no answer in time"] * len(columns))
                continue
            times = [
                min(
                    timed(lambda p=procedure, o=options: selection.write(p.run(selection, o), p.name))[0]
                    for _ in range(tries)
                ),
                min(timed(db.driver.execute_query, call, c=given)[0] for _ in range(tries)),
                command(own, "--label", "N", "--key", "id", "--write", own, *typed, **login),
                command("jobs", "once", folder / "jobs.toml", "j", **login),
                command(own, "--file", folder / "edges.txt", *typed),
            ]
            if first:
                times.append(command(own, "--file", folder / "edges.txt", *typed, NUMBA_CACHE_DIR=str(folder / own)))
            row(own, *(f"{seconds:.2f}" for seconds in times))


if __name__ == "__main__":
    main()
