"""Networks, their training and their weights. Nothing outside this package imports torch."""

import os

# Read when torch loads. Threads that spin for long make a small network fifty times slower on a busy machine, and
# threads that sleep at once make it three times slower on an idle one.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
