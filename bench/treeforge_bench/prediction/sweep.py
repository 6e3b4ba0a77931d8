"""The cost of a row at batch sizes from 1 to a million."""

import itertools

from ..common import print_table
from .contenders import Compiled
from .peers import Build
from .report import CPU_NAMES, LANGUAGES, nanoseconds
from .results import Results
from .timing import Stopwatch, race

SIZES = [1, 4, 16, 32, 64, 128, 256, 600, 10_000, 1_000_000]
MODELS = ["tree-housing", "forest-friedman", "xgb-adult", "lgbm-nyc-taxi"]
TURN_NS = 3_000_000


def measure(results: Results, builds: list[Build], cpus: list[str]) -> list[list[str]]:
    """Table rows for `auto` in each language: a loop over `predict`, then each size."""
    libraries = {build.entry: build.library for build in builds if build.library}
    rows = []
    for cpu, language in itertools.product(cpus, LANGUAGES):
        if best := results.ours("batch", cpu, language):
            code = Compiled(results.case, libraries[best.entry], max(SIZES))
            watches = {0: Stopwatch(code, "row", turn_ns=TURN_NS)}
            watches |= {size: Stopwatch(code, "batch", size, TURN_NS) for size in SIZES[:-1]}
            times = [*race(watches, rounds=3).values(), Stopwatch(code, "batch", SIZES[-1]).turn()]
            rows.append([results.case.name, CPU_NAMES[cpu], language, *map(nanoseconds, times)])
    return rows


def print_sweep(rows: list[list[str]]) -> None:
    header = ["Model", "Build", "Language", "Loop", *(f"{size:,}" for size in SIZES)]
    print_table(header, rows, "By the size of the batch (ns a row)")
