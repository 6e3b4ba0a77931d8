"""Synthetic training data with gaps, zeros and categories."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Array = np.ndarray[Any, Any]
Names = dict[int, list[Any]]


class Size(NamedTuple):
    rows: int
    rounds: int
    depth: int
    thresholds: int
    plain_rows: int
    explained_rows: int


SMALL = Size(rows=400, rounds=2, depth=3, thresholds=12, plain_rows=6, explained_rows=2)
LARGE = Size(rows=2000, rounds=12, depth=6, thresholds=150, plain_rows=100, explained_rows=20)

COLUMNS = ["wide", "gaps", "zeros", "few", "many"]
CATEGORICAL = [3, 4]
NAMES: Names = {3: ["north", "east", "south", "west"], 4: [1000 - 7 * k for k in range(70)]}


class Samples:
    """One table of inputs, and a target of each kind."""

    def __init__(self, size: Size, seed: int):
        self.size, self.seed = size, seed
        self.rng = rng = np.random.default_rng(seed)
        n = size.rows
        wide, gaps = rng.normal(size=(2, n)).round(2)
        zeros = (rng.normal(size=n).round(1) + 0.0) * (rng.random(n) < 0.6)
        few = rng.integers(4, size=n)
        many = rng.choice([1, 2, 5, 31, 32, 33, 63, 64, 69], size=n)
        self.complete = np.column_stack([wide, gaps, zeros, few, many])
        self.x = self.complete.copy()
        self.x[:, 1:][rng.random((n, 4)) < [0.2, 0.05, 0.05, 0.05]] = np.nan

        signal = wide + np.where(np.isnan(self.x[:, 1]), 2, gaps) + 2 * (zeros == 0) + zeros
        self.value = signal + 2 * (few % 2) - 2 * (many % 3 == 0) + rng.normal(size=n) / 4
        rank = self.value.argsort().argsort() / n
        self.positive = np.exp(self.value / 3)
        self.fraction = rank
        self.binary = (rank > 0.6).astype(int)
        self.three = (3 * rank**1.5).astype(int)
        self.six = (6 * rank).astype(int)
        self.two_values = np.column_stack([self.value, wide * few])
        self.two_labels = np.column_stack([self.binary, wide > 0]).astype(int)
        self.groups = [20] * (n // 20)


def frame(x: Array, names: Names, *, reverse: bool = False, ordered: int = -1) -> pd.DataFrame:
    """The rows, with names for codes. `reverse` gives the same names other codes."""
    table = pd.DataFrame(x, columns=COLUMNS)
    for column, labels in names.items():
        codes = np.nan_to_num(x[:, column], nan=-1).astype(int)
        values = pd.Categorical.from_codes(codes, labels, ordered=column == ordered)
        table[COLUMNS[column]] = values.reorder_categories(labels[::-1]) if reverse else values
    return table
