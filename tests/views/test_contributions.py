"""`explain` gives the contributions that the source library gives."""

import io

import lightgbm
import numpy as np
import pandas as pd
import xgboost


def explained(folder, name):
    """The inputs, and for each row and score the contributions followed by the expected value."""
    rows = pd.read_csv(folder.path / f"{name}.csv").drop(columns="target")
    table = pd.read_csv(io.StringIO(folder.run("explain", f"{name}.json", f"{name}.csv")))
    parts = table[[*rows.columns, "expected"]]
    np.testing.assert_allclose(parts.sum(axis=1), table["raw"], atol=1e-5)
    return rows, parts.to_numpy()


def test_xgboost(folder):
    rows, ours = explained(folder, "xgboost")
    booster = xgboost.Booster(model_file=folder.path / "xgboost.json")
    theirs = booster.predict(xgboost.DMatrix(rows), pred_contribs=True)
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), atol=1e-5)


def test_lightgbm(folder):
    rows, ours = explained(folder, "lightgbm")
    booster = lightgbm.Booster(model_file=folder.path / "lightgbm.json")
    np.testing.assert_allclose(ours, booster.predict(rows, pred_contrib=True), atol=1e-11)
