"""The models, which have CatBoost's defaults unless their options say otherwise."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from ..common import DATA_SETS, cache_dir, friedman

TRAINING_ROWS = 8_000
ROWS = 50_000


@dataclass(frozen=True)
class Case:
    name: str
    data: str
    options: dict[str, Any] = field(default_factory=dict)
    #: Kept out of all tuning.
    held_out: bool = False

    @property
    def folder(self) -> Path:
        return cache_dir("catboost", self.name)

    def table(self, assets: Path) -> tuple[pd.DataFrame, Any]:
        """The features, with categories as text, and the target."""
        if self.data == "friedman":
            x, y = friedman(ROWS)
            return pd.DataFrame(x).add_prefix("x"), y
        data = DATA_SETS[self.data]
        rows = data.read(assets).sample(frac=1, random_state=0)
        rows = rows.fillna(dict.fromkeys(rows.select_dtypes(exclude="number").columns, "?"))
        return rows.drop(columns=data.target), rows[data.target].to_numpy()

    def model(self, assets: Path) -> Path:
        path = self.folder / "model.cbm"
        if not path.exists():
            x, y = self.table(assets)
            has_classes = self.data in DATA_SETS and DATA_SETS[self.data].classification
            kind = catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor
            model = kind(**self.options, thread_count=1, verbose=0, allow_writing_files=False)
            texts = list(x.select_dtypes(exclude="number").columns)
            model.fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS], cat_features=texts).save_model(path)
        return path

    def rows(self, assets: Path) -> pd.DataFrame:
        """Rows of the table, with a fifth of their cells from other rows, so that all differ."""
        x, random = self.table(assets)[0], np.random.default_rng(0)
        own, other = random.integers(len(x), size=(2, len(x.columns), ROWS))
        picks = np.where(random.random(own.shape) < 0.2, other, own[0])
        columns = zip(x.columns, picks, strict=True)
        return pd.DataFrame({name: x[name].to_numpy()[pick] for name, pick in columns})


CASES = [
    Case("friedman-200", "friedman", {"iterations": 200}),
    Case("friedman", "friedman"),
    Case("housing", "housing"),
    Case("adult", "adult"),
    Case("letter-100", "letter", {"iterations": 100}),
    Case("depthwise-300", "friedman", {"iterations": 300, "grow_policy": "Depthwise"}),
    Case("diamonds", "diamonds", held_out=True),
    Case("wine-depth-9", "winequality-white", {"iterations": 300, "depth": 9}, held_out=True),
    Case("titanic", "titanic", held_out=True),
    Case("abalone-lossguide", "abalone", {"iterations": 300, "grow_policy": "Lossguide"}, True),
]
