"""The estimators beside the Rust library, on the boosting benchmark's tables."""

import statistics
from pathlib import Path

import numpy as np
import treeforge

from ..boosting.contenders import LEAVES, RATE, SECONDS, in_rust
from ..boosting.tables import Table, makers
from ..common import geometric_mean, print_table, repeated, verdict

#: The most that Python may take, over Rust.
GOAL = 1.1


def in_python(table: Table) -> tuple[float, np.ndarray]:
    kind = treeforge.BoostedClassifier if table.classes else treeforge.BoostedRegressor
    estimator = kind(
        prune="none",
        trees=table.rounds,
        max_leaf_nodes=LEAVES,
        learning_rate=RATE,
        l2=1,
        categorical=table.categorical,
        threads=1,
    )
    x, y = table.train
    y = y if table.classes else y.astype(np.float32)
    seconds, _ = repeated(SECONDS, lambda: estimator.fit(x, y))
    predict = estimator.predict_proba if table.classes else estimator.predict  # type: ignore[union-attr]
    return seconds, predict(table.test).astype(np.float32).ravel()


def main(assets: Path, rounds: int = 3) -> None:
    rows, ratios = [], []
    for make in makers(assets).values():
        table = make()
        table.write()
        turns = [(in_rust("ours", table, RATE, 1), in_python(table)) for _ in range(rounds)]
        if not all(np.array_equal(rust[1], python[1]) for rust, python in turns):
            raise RuntimeError(f"{table.name}: Python's model is not Rust's")
        rust, python = (statistics.median(turn[at][0] for turn in turns) for at in range(2))
        ratios.append(python / rust)
        rows.append([table.describe(), f"{rust:.3f}", f"{python:.3f}", f"{ratios[-1]:.2f}"])
    mean = geometric_mean(ratios)
    rows.append(
        [f"Geometric mean (at most {GOAL}: {verdict(mean <= GOAL)})", "", "", f"{mean:.2f}"]
    )
    print_table(["Table", "Rust", "Python", "Python over Rust"], rows, "Seconds to fit")
