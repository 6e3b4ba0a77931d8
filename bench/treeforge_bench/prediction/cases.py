"""The models that are timed, and where their files are kept."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..common import CACHE

N_ROWS = 65_536
KINDS = ["tree", "ensemble", "large"]
CACHE_VARIABLE = "TREEFORGE_PREDICTION_CACHE"
MODEL_FILES = {"scikit-learn": "model.pickle", "XGBoost": "model.json", "LightGBM": "model.txt"}


def shared_folder(name: str) -> Path:
    """A folder for what does not depend on this checkout: models, rows and others' builds."""
    folder = Path(os.environ.get(CACHE_VARIABLE, CACHE / "prediction")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass(frozen=True)
class Case:
    """A model, and the output that every contender has to compute."""

    name: str
    library: Literal["scikit-learn", "XGBoost", "LightGBM"]
    data: str
    """A data set, `friedman`, `wide`, `identifiers`, or the file of a published model."""
    output: Literal["value", "class", "probabilities"]
    about: str
    options: dict[str, Any] = field(default_factory=dict)
    held_out: bool = False
    training_rows: int = 100_000
    """How many rows of synthetic data it is fitted on."""

    @property
    def kind(self) -> str:
        prefix = self.name.partition("-")[0]
        return prefix if prefix in KINDS else "ensemble"

    @property
    def is_tree(self) -> bool:
        return self.kind == "tree"

    @property
    def is_large(self) -> bool:
        return self.kind == "large"

    @property
    def folder(self) -> Path:
        return shared_folder(self.name)

    @property
    def model_file(self) -> Path:
        """The model as its own library saves it."""
        return self.folder / MODEL_FILES[self.library]

    def shape(self) -> dict[str, int]:
        """The numbers of `trees`, `nodes` and `categorical` splits."""
        return json.loads((self.folder / "shape.json").read_text())

    def rows(self) -> np.ndarray:
        return np.load(self.folder / "rows.npy", mmap_mode="r")

    def expected(self) -> np.ndarray:
        """The source library's outputs, for all the rows or, if it is slow, the first ones."""
        return np.load(self.folder / "expected.npy", mmap_mode="r")


# fmt: off
CASES = [
    Case("tree-friedman-8", "scikit-learn", "friedman", "value", "balanced, depth 8",
         {"max_depth": 8}),
    Case("tree-friedman-12", "scikit-learn", "friedman", "value", "balanced, depth 12",
         {"max_depth": 12}),
    Case("tree-housing", "scikit-learn", "housing", "value", "lopsided, gaps",
         {"max_leaf_nodes": 700}),
    Case("tree-letter", "scikit-learn", "letter", "class", "lopsided, 26 classes",
         {"max_leaf_nodes": 500}),
    Case("tree-diamonds", "LightGBM", "diamonds", "value", "categories, f64",
         {"n_estimators": 1, "num_leaves": 1000, "learning_rate": 1}),
    Case("forest-friedman", "scikit-learn", "friedman", "value", "balanced, depth 8",
         {"n_estimators": 24, "max_depth": 8, "max_samples": 20_000, "max_features": 0.5}),
    Case("forest-letter", "scikit-learn", "letter", "probabilities", "lopsided, 26 classes",
         {"n_estimators": 10, "max_leaf_nodes": 80}),
    Case("xgb-friedman", "XGBoost", "friedman", "value", "balanced, depth 6",
         {"n_estimators": 100, "max_depth": 6}),
    Case("xgb-adult", "XGBoost", "adult", "probabilities", "categories, gaps",
         {"n_estimators": 60, "max_depth": 6}),
    Case("lgbm-wide", "LightGBM", "wide", "value", "300 features, gaps, f64",
         {"n_estimators": 100}),
    Case("lgbm-letter", "LightGBM", "letter", "probabilities", "26 classes, f64",
         {"n_estimators": 8, "num_leaves": 15}),
    Case("lgbm-airline", "LightGBM", "lgbm_airline.txt", "probabilities",
         "published; large category sets"),
    Case("lgbm-nyc-taxi", "LightGBM", "lgbm_nyc_taxi.txt", "value", "published; lopsided, f64"),
    Case("xgb-year-msd", "XGBoost", "xgb_year_msd.json", "value", "published; 90 features"),

    Case("large-forest", "scikit-learn", "friedman", "value", "default depth",
         {"n_estimators": 100, "max_features": 0.5}, training_rows=10_000),
    Case("large-xgb", "XGBoost", "friedman", "value", "depth 10",
         {"n_estimators": 2000, "max_depth": 10, "learning_rate": 0.005, "subsample": 0.5,
          "colsample_bytree": 0.5}, training_rows=20_000),
    Case("large-lgbm-1023", "LightGBM", "friedman", "value", "1,023 leaves, f64",
         {"n_estimators": 1000, "num_leaves": 1023, "learning_rate": 0.01, "min_child_samples": 5,
          "colsample_bytree": 0.5}, training_rows=20_000),
    Case("large-lgbm-255", "LightGBM", "friedman", "value", "255 leaves, f64",
         {"n_estimators": 3000, "num_leaves": 255, "learning_rate": 0.01,
          "colsample_bytree": 0.5}, training_rows=20_000),
    Case("large-categories", "LightGBM", "identifiers", "value", "5,000 categories, f64",
         {"n_estimators": 500, "num_leaves": 127, "learning_rate": 0.05}),

    Case("tree-adult", "scikit-learn", "adult", "class", "lopsided, gaps",
         {"max_leaf_nodes": 300}, held_out=True),
    Case("forest-housing", "scikit-learn", "housing", "value", "lopsided, gaps",
         {"n_estimators": 12, "max_leaf_nodes": 300}, held_out=True),
    Case("xgb-wine", "XGBoost", "winequality-white", "probabilities", "7 classes, depth 4",
         {"n_estimators": 15, "max_depth": 4}, held_out=True),
    Case("lgbm-diamonds", "LightGBM", "diamonds", "value", "categories, f64",
         {"n_estimators": 50, "num_leaves": 63}, held_out=True),
]

BUILD_FOREST = Case("forest-build", "scikit-learn", "friedman", "value", "50 trees of depth 10",
                    {"n_estimators": 50, "max_depth": 10, "max_features": 0.5})
# fmt: on
