"""How long the command takes to start, and to solve a small file."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.families import generated
from benchmarks.report import row, table
from benchmarks.shapes import command, flags, options_for
from gdb_ext.table import PROCEDURES

if __name__ == "__main__":
    table("Median seconds of seven runs, on a mesh of 30 nodes", "Command", "Warm")
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(file := Path(folder, "edges.txt"), generated("mesh", 30, 6).edge_indices().T, "%d")
        runs = [[each.name, "--file", file, *flags(options_for(each, None))] for each in PROCEDURES]
        for arguments in (["--help"], *runs):
            row(arguments[0], f"{median(command(*arguments) for _ in range(7)):.2f}")
