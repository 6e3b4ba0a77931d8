"""The tables that are trained on. Each is a CSV file under target/, whose target is `y`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..common import DataSet, cache_dir, friedman


@dataclass(frozen=True)
class Input:
    path: Path
    classification: bool

    def features(self) -> list[str]:
        return [name for name in pd.read_csv(self.path, nrows=0) if name != "y"]

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The features as f32 with text as codes, and the target: as scikit-learn is fastest."""
        table = pd.read_csv(self.path, engine="pyarrow")
        for name in table.select_dtypes(exclude="number"):
            table[name] = table[name].astype("category").cat.codes
        y = table.pop("y").to_numpy()
        return np.asfortranarray(table.to_numpy(np.float32)), y


def written(name: str, classification: bool, make: Callable[[], pd.DataFrame]) -> Input:
    path = cache_dir("training") / f"{name}.csv"
    if not path.exists():
        draft = path.with_suffix(".draft")
        pyarrow.csv.write_csv(pa.Table.from_pandas(make(), preserve_index=False), draft)
        draft.rename(path)
    return Input(path, classification)


def friedman_table(rows: int, features: int = 16) -> pd.DataFrame:
    """The columns are shuffled, so that searching them in order is no advantage."""
    x, y = friedman(rows, features)
    x = x[:, np.random.default_rng(1).permutation(features)]
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def regression(rows: int, features: int = 16) -> Input:
    return written(f"friedman-{rows}x{features}", False, lambda: friedman_table(rows, features))


def classes(rows: int, count: int, features: int = 16) -> Input:
    """Friedman's target, cut into classes of equal size."""

    def make() -> pd.DataFrame:
        table = friedman_table(rows, features)
        return table.assign(y=pd.qcut(table["y"], count, labels=False))

    return written(f"classes{count}-{rows}x{features}", True, make)


def with_category(rows: int, levels: int) -> Input:
    """Friedman's problem with a text column, each of whose levels shifts the target."""

    def make() -> pd.DataFrame:
        table, random = friedman_table(rows), np.random.default_rng(2)
        codes = random.permutation(rows) % levels
        shifted = table["y"] + random.standard_normal(levels)[codes]
        return table.assign(y=shifted, level=[f"c{code}" for code in codes])

    return written(f"levels{levels}-{rows}", False, make)


def cycling(rows: int, period: int) -> Input:
    """A time column, and labels that repeat with this period."""
    time = np.arange(rows)
    name = f"cycle{period}-{rows}"
    return written(name, True, lambda: pd.DataFrame({"time": time, "y": time % period}))


def ratings(rows: int) -> Input:
    """Whole numbers from 1 to 5 that depend only weakly on four columns."""

    def make() -> pd.DataFrame:
        random = np.random.default_rng(3)
        x = random.random((rows, 4))
        y = np.clip(np.round(3 + x[:, 0] + random.standard_normal(rows)), 1, 5)
        return pd.DataFrame(x).add_prefix("x").assign(y=y)

    return written(f"ratings-{rows}", False, make)


def public(data: DataSet, assets: Path) -> Input:
    def make() -> pd.DataFrame:
        return data.read(assets).rename(columns={"y": "y_"}).rename(columns={data.target: "y"})

    return written(data.name, data.classification, make)
