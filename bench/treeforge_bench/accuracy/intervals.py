"""How many held-out rows of each regression table fall inside the 90% interval."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import panel
from ..common import print_table, treeforge, verdict
from .contenders import TREES

LEVEL = 0.9
# For each kind of model, of the mean over the tables.
TARGET = (0.87, 0.93)
MODELS: dict[str, Sequence[object]] = {
    "One tree": [],
    f"{TREES} trees": ["--trees", TREES],
    "Boosted": ["--boost"],
}


def measure(split: panel.Split, options: Sequence[object]) -> list[float]:
    """The share of rows inside: of all, and of the lowest and highest fifth of the predictions.

    Then the mean width, over that of the narrowest `prediction ± constant` that holds as many.
    """
    (train, test), model = split.write(), split.folder / "model.json"
    split.train_treeforge(train, model, *options)
    printed = pd.read_csv(io.StringIO(treeforge("predict", model, test, "--interval", LEVEL)))
    model.unlink()
    value, lower, upper = printed.to_numpy().T
    truth = split.test["y"].to_numpy()
    inside = (lower <= truth) & (truth <= upper)
    fifths = np.array_split(inside[np.argsort(value, kind="stable")], 5)
    constant = 2 * np.quantile(np.abs(truth - value), inside.mean())
    return [inside.mean(), fifths[0].mean(), fifths[-1].mean(), np.mean(upper - lower) / constant]


def report(tables: Sequence[panel.Table]) -> None:
    tables = [table for table in tables if not table.classification]
    # By table, kind of model and figure.
    figures = np.array(
        [
            [
                np.mean([measure(split, options) for split in table.splits()], axis=0)
                for options in MODELS.values()
            ]
            for table in tables
        ]
    )
    means = figures.mean(axis=0)

    def cell(own: np.ndarray) -> str:
        return f"{own[0]:.1%} ({own[1]:.0%}, {own[2]:.0%}), {own[3]:.2f}"

    names = [*(table.name for table in tables), "Mean"]
    rows = ([name, *map(cell, own)] for name, own in zip(names, [*figures, means], strict=True))
    title = f"Inside the {LEVEL:.0%} interval (in the lowest and highest fifth), and relative width"
    print_table(["Data", *MODELS], rows, title)
    is_met = all(TARGET[0] <= mean[0] <= TARGET[1] for mean in means)
    print(f"Each mean from {TARGET[0]:.0%} to {TARGET[1]:.0%}: {verdict(is_met)}")
