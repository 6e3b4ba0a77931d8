"""The cost of a row at batch sizes from 1 to a million."""

from ..common import print_table
from .contenders import Compiled, Entry
from .peers import Build
from .report import LANGUAGES, nanoseconds
from .results import Results
from .timing import Stopwatch, race

SIZES = [1, 4, 16, 64, 256, 1_000, 10_000, 1_000_000]
MODELS = ["tree-housing", "forest-friedman", "xgb-adult", "lgbm-nyc-taxi"]


def measure(results: Results, builds: list[Build]) -> list[list[str]]:
    """Table rows for `auto` in each language, and for the peers' fastest generated code."""
    libraries = {build.entry: build.library for build in builds if build.library}
    ours = [results.ours("batch", "native", language, "auto") for language in LANGUAGES]
    peer = results.best("batch", "native", lambda e: e in libraries and not e.is_ours)
    entries: list[Entry] = [best.entry for best in [*ours, peer] if best]
    contenders = {e: Compiled(results.case, libraries[e], max(SIZES)) for e in entries}
    times = {}
    for size in SIZES:
        stopwatches = {e: Stopwatch(contenders[e], "batch", size) for e in entries}
        times[size] = race(stopwatches, rounds=1 if size == max(SIZES) else 3)
    return [
        [results.case.name, str(entry), *(nanoseconds(times[size][entry]) for size in SIZES)]
        for entry in entries
    ]


def print_sweep(rows: list[list[str]]) -> None:
    header = ["Model", "Code", *(f"{size:,}" for size in SIZES)]
    print_table(header, rows, "Batch sizes, native CPU flags (ns a row)")
