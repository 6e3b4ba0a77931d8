"""The tables on which every library does the same work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..common import DATA_SETS, cache_dir, friedman

TEST_ROWS = 5_000


@dataclass(frozen=True)
class Table:
    """`x` and `y` end with the test rows. Categories and classes are codes."""

    name: str
    x: np.ndarray
    y: np.ndarray
    rounds: int
    # 0 for regression.
    classes: int = 0
    # The numbers of categories of the last columns.
    levels: tuple[int, ...] = ()

    @property
    def train(self) -> tuple[np.ndarray, np.ndarray]:
        return self.x[:-TEST_ROWS], self.y[:-TEST_ROWS]

    @property
    def test(self) -> np.ndarray:
        return self.x[-TEST_ROWS:]

    @property
    def categorical(self) -> list[int]:
        return list(range(self.x.shape[1] - len(self.levels), self.x.shape[1]))

    @property
    def folder(self) -> Path:
        return cache_dir("boosting", self.name)

    def describe(self) -> str:
        rows, columns = self.train[0].shape
        return f"{self.name}: {rows:,} x {columns}, {self.rounds} rounds"

    def write(self) -> None:
        """The files that the Rust programs read."""
        for name, values in zip(("x", "y", "test"), (*self.train, self.test), strict=True):
            values.astype("<f4").tofile(self.folder / name)

    def error(self, predicted: np.ndarray) -> float:
        """RMSE or log loss on the test rows. Two classes may have one column."""
        truth, predicted = self.y[-TEST_ROWS:], predicted.reshape(TEST_ROWS, -1)
        if not self.classes:
            return float(np.sqrt(np.mean((predicted[:, 0] - truth) ** 2)))
        if predicted.shape[1] == 1:
            predicted = np.hstack([1 - predicted, predicted])
        return float(-np.mean(np.log(predicted[np.arange(TEST_ROWS), truth].clip(1e-15))))


def numbers(name: str, rows: int, features: int, rounds: int) -> Table:
    return Table(name, *friedman(rows + TEST_ROWS, features), rounds)


def categorical() -> Table:
    """Friedman's problem, with columns each of whose categories shifts the target."""
    levels, random = (5, 10, 30, 100, 1_000, 3_000), np.random.default_rng(2)
    x, y = friedman(200_000 + TEST_ROWS, 8)
    codes = [random.integers(count, size=len(y)) for count in levels]
    y += sum(random.standard_normal(n)[own] for n, own in zip(levels, codes, strict=True))
    return Table("categorical", np.column_stack([x, *codes]).astype(np.float32), y, 100, 0, levels)


def two_classes() -> Table:
    x, y = friedman(300_000 + TEST_ROWS)
    return Table("two-class", x, (y > np.median(y)).astype(int), 100, 2)


def letters(assets: Path) -> Table:
    rows = DATA_SETS["letter"].read(assets)
    y = rows.pop("letter").astype("category").cat.codes.to_numpy(int)
    return Table("26-class", np.ascontiguousarray(rows.to_numpy(np.float32)), y, 50, 26)


def makers(assets: Path) -> dict[str, Callable[[], Table]]:
    return {
        "tall": lambda: numbers("tall", 1_000_000, 16, 100),
        "wide": lambda: numbers("wide", 20_000, 500, 30),
        "small": lambda: numbers("small", 2_000, 16, 100),
        "categorical": categorical,
        "two-class": two_classes,
        "26-class": lambda: letters(assets),
    }
