"""The held-out error that each tool reaches within a number of bytes of linked flash."""

import io
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treeforge_bench.common import TREEFORGE, geometric_mean, print_table, treeforge, verdict
from treeforge_bench.firmware import entrants
from treeforge_bench.firmware.devices import AVR
from treeforge_bench.firmware.entrants import BUDGETS, Entrant, Entrants, searched
from treeforge_bench.firmware.tables import Table, load

PEERS: dict[str, Callable[[Table], Entrants]] = {
    "LightGBM": entrants.swept_lightgbm,
    "hessboost": entrants.hessboost,
    "emlearn": entrants.emlearn,
}
TIMED_ROWS = 10
#: To keep ratios finite, a regression counts as at least this share worse than the unlimited model,
#: and a classifier as having at least one wrong row.
LEAST_EXCESS = 0.01
#: A peer's lead is noise up to this many standard errors of the rows' differences.
NOISE = 2.0


def kept(table: Table, name: str, work: Callable[[Table], Any]) -> Any:
    """The result of some work, which is kept for the next run."""
    file = table.folder / f"{name}.pickle"
    if not file.exists():
        file.write_bytes(pickle.dumps(work(table)))
    return pickle.loads(file.read_bytes())


def unlimited(table: Table) -> float:
    """The error of `train --boost`."""
    model, rows = table.folder / "unlimited.json", table.folder / "test.csv"
    pd.DataFrame(table.rows).add_prefix("x").to_csv(rows, index=False)
    treeforge("train", table.csv(), "--target", "y", "--boost", "-o", model)
    predicted = pd.read_csv(io.StringIO(treeforge("predict", model, rows))).iloc[:, 0]
    return table.error((predicted.str[1:].astype(int) if table.classes else predicted).to_numpy())


def lead(table: Table, ours: Entrant, peer: Entrant) -> float:
    """By how many standard errors a peer is better."""
    differences = table.losses(ours.predicted) - table.losses(peer.predicted)
    return float(differences.mean() * len(differences) ** 0.5 / max(differences.std(), 1e-12))


def cycles(table: Table, ours: Entrant) -> float:
    """The mean for a row on the AVR, whose answers have to be the host's."""
    assert ours.form
    rows = table.rows[:TIMED_ROWS]
    answers, cycles = AVR.predict(ours.form.build(AVR), rows, ours.form.answer)
    np.testing.assert_array_equal(answers, ours.form.on_host(rows))
    return float(cycles.mean())


def shown(table: Table, error: float) -> str:
    return f"{error:.2%}" if table.classes else f"{error:,.{2 * (error < 100)}f}"


def report(assets: Path, names: list[str], baseline: Path | None) -> None:
    lines, leads = [], []
    ratios: dict[str, list[float]] = {"classes": [], "regression": []}
    for table in (load(name, assets) for name in names):
        floor, ours = kept(table, "unlimited", unlimited), searched(TREEFORGE, table, "i32", 290)
        peers = [kept(table, name, sweep) for name, sweep in PEERS.items()]
        before = {}
        if baseline:
            # Its leaves are as wide as its answers, so narrow ones suit it best.
            before = kept(table, "baseline", lambda table: searched(baseline, table, "i16", 210))
        for budget in BUDGETS:
            mine, ratio = ours[budget], ""
            leads += [lead(table, mine, peer[budget]) for peer in peers if budget in peer]
            if budget in before:
                errors = np.array([table.error(e.predicted) for e in [mine, before[budget]]])
                if table.classes:
                    errors = np.maximum(errors, 1 / len(table.rows))
                else:
                    errors = np.maximum(errors - floor, LEAST_EXCESS * floor)
                ratios["classes" if table.classes else "regression"].append(errors[0] / errors[1])
                ratio = f"{errors[0] / errors[1]:.2f}"
            cells = [
                shown(table, table.error(own[budget].predicted)) if budget in own else "none"
                for own in [ours, before, *peers]
            ]
            facts = [table.name, shown(table, floor), f"{budget:,}", mine.description]
            lines.append([*facts, f"{mine.flash:,}", f"{cycles(table, mine):,.0f}", *cells, ratio])
    header = ["Table", "Unlimited", "Budget", "Model", "Flash", "AVR cycles", "Treeforge"]
    header += ["Baseline", *PEERS, "÷ baseline"]
    print_table(header, lines, "Held-out error: wrong rows, or RMSE")
    if baseline:
        parts = ", ".join(f"{geometric_mean(own):.2f} for {k}" for k, own in ratios.items() if own)
        mean = geometric_mean(ratio for own in ratios.values() for ratio in own)
        print(f"Over the baseline: {mean:.2f} ({parts}); at most 0.7 is {verdict(mean <= 0.7)}.")
    print(
        f"A peer leads in {sum(own > 0 for own in leads)} of {len(leads)} pairs, by at most "
        f"{max(leads):.1f} standard errors; at most {NOISE} is {verdict(max(leads) <= NOISE)}.\n"
    )
