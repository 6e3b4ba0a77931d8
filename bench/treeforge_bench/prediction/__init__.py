"""Times Treeforge's generated code beside its peers, on one thread."""

import os

# The libraries read this once, when they are first imported.
os.environ["OMP_NUM_THREADS"] = "1"
