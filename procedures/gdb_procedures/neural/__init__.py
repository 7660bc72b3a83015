"""Networks, their training and their weights. Nothing outside this package imports torch."""

import os

# Read when torch loads. Threads that spin while they wait make a small network fifty times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
