"""Fits a pipeline on raw columns, and exports it with some rows and its answers for them."""

from pathlib import Path

import pandas as pd
import treeforge
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

HERE = Path(__file__).parent
CATEGORIES = ["species", "sex"]
NUMBERS = ["bill_length_mm", "flipper_length_mm"]

penguins = pd.read_csv(HERE / "../../data/penguins.csv")
weighed = penguins.dropna(subset="body_mass_g")
pipeline = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
    ),
    RandomForestRegressor(n_estimators=5, max_depth=4, random_state=0),
).fit(weighed[CATEGORIES + NUMBERS], weighed["body_mass_g"])

# These rows have gaps, and the last is of a species that training never saw.
sample = penguins[CATEGORIES + NUMBERS].iloc[3::12].reset_index(drop=True)
sample.loc[len(sample)] = ["Emperor", "male", 80.0, 350.0]
treeforge.export(pipeline, HERE / "models/mass.json", target_names=["grams"], sample=sample)
