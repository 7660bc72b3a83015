"""How long the command takes to show its help, beside Python doing nothing."""

import subprocess
import sys
from statistics import median

from benchmarks.report import row, table, timed

if __name__ == "__main__":
    table("Median of 15 runs", "Command", "Seconds")
    for name, arguments in (("gdb-ext --help", ["-m", "gdb_ext", "--help"]), ("python -c pass", ["-c", "pass"])):
        runs = [timed(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True) for _ in range(15)]
        row(f"`{name}`", f"{median(seconds for seconds, _ in runs):.3f}")
