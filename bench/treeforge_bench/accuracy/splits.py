"""Repeated held-out splits of the public data sets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..common import DataSet, cache_dir

# Ids and free text, which a careful user would keep from the peers. Treeforge is given them.
IDENTIFIERS = ["PassengerId", "Name", "Ticket", "Cabin", "name"]


@dataclass(frozen=True)
class Split:
    """Training and test rows. The target is the column `y`."""

    name: str
    classification: bool
    train: pd.DataFrame
    test: pd.DataFrame

    @property
    def folder(self) -> Path:
        return cache_dir("accuracy", self.name)

    def write(self, prefix: str, without: list[str]) -> tuple[Path, Path]:
        """The training and test rows as CSV files."""
        paths = self.folder / f"{prefix}train.csv", self.folder / f"{prefix}test.csv"
        for path, rows in zip(paths, (self.train, self.test), strict=True):
            rows.drop(columns=without, errors="ignore").to_csv(path, index=False)
        return paths

    def score(self, predicted: np.ndarray) -> float:
        """Accuracy or R² on the test rows."""
        truth = self.test["y"].to_numpy()
        if self.classification:
            return float(np.mean(predicted.astype(str) == truth.astype(str)))
        return float(1 - np.mean((predicted.astype(float) - truth) ** 2) / np.var(truth))


def split(data: DataSet, table: pd.DataFrame, label: str, held_out: np.ndarray) -> Split:
    table = table.rename(columns={"y": "y_"}).rename(columns={data.target: "y"})
    return Split(f"{data.name}-{label}", data.classification, table[~held_out], table[held_out])


def random_splits(data: DataSet, assets: Path) -> list[Split]:
    """A random quarter is held out: 3 times from a large set, and 12 times from a small one."""
    table = data.read(assets)
    repeats = 3 if len(table) >= 10_000 else 12
    orders = (np.random.default_rng(seed).permutation(len(table)) for seed in range(repeats))
    return [split(data, table, str(seed), order % 4 == 0) for seed, order in enumerate(orders)]


def every_fourth_row(data: DataSet, assets: Path) -> Split:
    table = data.read(assets)
    return split(data, table, "fourth", np.arange(len(table)) % 4 == 0)
