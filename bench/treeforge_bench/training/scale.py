"""The sections on how time and memory grow."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..common import print_table, verdict
from . import contenders as c
from . import inputs
from .report import Target, duration, times
from .speed import DEPTH, MILLION, TREES

MEMORY_LIMIT = 4
# Ten times the width, classes or levels may cost at most this many times what it should.
CLIFF = 3
# Ten times the rows may cost at most this many times what n log n says.
NEAR = 1.5


def size(_: Path) -> list[Target]:
    fits: dict[str, list[object]] = {
        f"Depth {DEPTH}": ["--max-depth", DEPTH, "--prune", "none"],
        "Default": [],
    }
    rows = []
    for name, options in fits.items():
        for count in (MILLION // 10, MILLION, 10 * MILLION):
            run = c.our_command(inputs.regression(count), *options)
            peak, unit = run.peak_bytes or 0, run.seconds / (count * math.log2(count))
            share = peak / (count * 16 * 4)
            judged = f", {verdict(share < MEMORY_LIMIT)}" if count == 10 * MILLION else ""
            memory = [f"{peak / 1e6:,.0f} MB", times(share) + judged]
            rows.append([name, f"{count:,}", duration(run.seconds), f"{unit * 1e9:.0f}", *memory])
    header = [
        "Tree",
        "Rows",
        "Time",
        "ns / (n log₂ n)",
        "Peak",
        f"Of f32 size (under {MEMORY_LIMIT}x)",
    ]
    print_table(header, rows, "The command on 16 columns, all threads")
    return []


def cliffs(_: Path) -> list[Target]:
    """Ten times the columns should cost ten times as much, and classes or levels no more."""
    shapes = {
        "500, 5,000 columns; 4,000 rows": (partial(inputs.classes, 4_000, 2), 500, 10),
        "100, 1,000 classes; 50,000 rows": (partial(inputs.classes, 50_000), 100, 1),
        "10,000, 100,000 levels; 300,000 rows": (partial(inputs.with_category, 300_000), 10_000, 1),
    }
    fits: dict[str, Callable[[inputs.Input], c.Run]] = {
        "Full tree": c.ours,
        "Default": partial(c.ours, prune="cv"),
        f"{TREES // 3} plain trees": partial(c.ours, trees=TREES // 3),
    }
    rows = []
    for shape, (table, usual, expected) in shapes.items():
        for name, fit in fits.items():
            small, large = (fit(table(count)).seconds for count in (usual, 10 * usual))
            judged = verdict(large / small <= CLIFF * expected)
            rows.append(
                [shape, name, duration(small), duration(large), times(large / small), judged]
            )
    print_table(["Shape", "Fit", "Smaller", "Larger", "Growth", "No cliff"], rows, "Extreme shapes")
    return []


def chains(_: Path) -> list[Target]:
    """Tables on which the best split peels off a few rows, so that plain CART is quadratic."""
    counts = 10_000, 40_000, 100_000
    shapes: dict[str, tuple[Callable[[int], inputs.Input], dict[str, str]]] = {
        "Labels that alternate in time": (partial(inputs.cycling, period=2), {}),
        "Labels that cycle weekly": (partial(inputs.cycling, period=7), {}),
        "`absolute_error` on ratings of 1 to 5": (inputs.ratings, {"criterion": "absolute_error"}),
    }
    rows = []
    for shape, (table, options) in shapes.items():
        seconds = [c.ours(table(count), prune="cv", **options).seconds for count in counts]
        units = [time / (n * math.log2(n)) for time, n in zip(seconds, counts, strict=True)]
        growth = units[-1] / units[0]
        rows.append([shape, *map(duration, seconds), times(growth), verdict(growth <= NEAR)])
    header = ["Shape", *(f"{count:,} rows" for count in counts), "Over n log n", "Near"]
    print_table(header, rows, "The default tree, where splits are lopsided")
    return []
