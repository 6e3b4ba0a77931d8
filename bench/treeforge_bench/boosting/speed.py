"""The same rounds and leaves in every library, on one thread; and Treeforge on two."""

import statistics
from pathlib import Path

from ..common import geometric_mean, print_table
from .contenders import CONTENDERS, program, treeforge
from .tables import Table, makers

RATIOS = ["Over the faster of LightGBM and XGBoost", "Over hessboost", "Two threads over one"]
# The machine's speed drifts, so one thread and two take turns, and the median ratio counts.
TURNS = 3


def gain_from_two_threads(table: Table) -> float:
    ratios = (treeforge(table)[0] / treeforge(table, threads=2)[0] for _ in range(TURNS))
    return statistics.median(ratios)


def run(assets: Path, names: list[str] | None, only_prepare: bool) -> None:
    for name in ("ours", "hessboost"):
        program(name)
    if only_prepare:
        return
    times, errors, ratios = [], [], {}
    for name, make in makers(assets).items():
        if names and name not in names:
            continue
        table = make()
        table.write()
        gain = gain_from_two_threads(table)
        results = {contender: fit(table) for contender, fit in CONTENDERS.items()}
        seconds = {contender: result[0] for contender, result in results.items() if result}
        ours, usual = seconds["Treeforge"], min(seconds["LightGBM"], seconds["XGBoost"])
        ratios[name] = [usual / ours, seconds["hessboost"] / ours, gain]
        times.append([table.describe(), *(f"{r[0]:.3g}" if r else "-" for r in results.values())])
        errors.append([name, *(f"{table.error(r[1]):.4g}" if r else "-" for r in results.values())])
    if not ratios:
        return
    ratios["Geometric mean"] = [geometric_mean(each) for each in zip(*ratios.values(), strict=True)]
    speedups = [[name, *(f"{ratio:.2f}x" for ratio in own)] for name, own in ratios.items()]
    print_table(["Table", *RATIOS], speedups, "Treeforge's speed")
    print_table(["Table", *CONTENDERS], times, "Seconds on one thread")
    print_table(["Table", *CONTENDERS], errors, "Held-out RMSE or log loss")
