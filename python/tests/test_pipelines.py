"""What the exporter refuses of pipelines. `tests/imports/folding` checks what it takes."""

import json

import numpy as np
import pandas as pd
import pytest
import treeforge
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

X = pd.DataFrame({"a": np.arange(1.0, 21), "b": np.arange(20.0) % 3})
Y = np.arange(20) % 2


class Doubling(StandardScaler):
    def transform(self, x):
        return 2 * super().transform(x)


class Renamed(StandardScaler):
    pass


def before_a_tree(*steps):
    return make_pipeline(*steps, DecisionTreeRegressor())


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (before_a_tree(PCA()), "step 'pca': PCA is not supported"),
        (
            before_a_tree(make_column_transformer((make_pipeline(PCA()), ["a"]))),
            "step 'columntransformer': step 'pipeline': step 'pca'",
        ),
        (before_a_tree(FunctionTransformer(np.log1p)), "log1p cannot be folded"),
        (before_a_tree(Doubling()), "Doubling is not supported: it has its own transform"),
        (make_pipeline(StandardScaler(), Ridge()), "step 'ridge': Ridge is not supported"),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), "LogisticRegression is not supported"),
        (
            TransformedTargetRegressor(before_a_tree(), func=np.sqrt, inverse_func=np.square),
            "the inverse_func square",
        ),
        (GridSearchCV(DecisionTreeRegressor(), {}, cv=2, refit=False), "without refit"),
    ],
)
def test_what_cannot_be_folded_is_refused_by_name(estimator, message, tmp_path):
    with pytest.raises(TypeError, match=message):
        treeforge.export(estimator.fit(X, Y), tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_step_must_be_fitted_and_hold_nothing_unknown(tmp_path):
    pipeline = before_a_tree(Renamed())
    with pytest.raises(NotFittedError):
        treeforge.export(pipeline, tmp_path / "model.json")
    treeforge.export(pipeline.fit(X, Y), tmp_path / "model.json")
    pipeline[0].skew_ = 1.0
    with pytest.raises(TypeError, match="skew_"):
        treeforge.export(pipeline, tmp_path / "model.json")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.Series(["x", None, np.nan, "y"], dtype=object), "both None and NaN"),
        (pd.Series([2**53 + 1, 1, 2, 3]), "neither text nor a number"),
        (pd.to_datetime(pd.Series(["2020-01-01"] * 4)), "neither text nor a number"),
    ],
)
def test_categories_that_a_table_cannot_tell_apart_are_refused(values, message, tmp_path):
    pipeline = before_a_tree(OneHotEncoder()).fit(values.to_frame("a"), Y[:4])
    with pytest.raises(TypeError, match=message):
        treeforge.export(pipeline, tmp_path / "model.json")


def test_the_sample_tells_the_types_of_the_columns(tmp_path):
    x = X.astype({"a": "float32", "b": "int8"})
    treeforge.export(before_a_tree(StandardScaler()).fit(x, Y), tmp_path / "model.json", sample=x)
    assert json.loads((tmp_path / "model.json").read_text())["dtypes"] == ["float32", "int8"]


@pytest.mark.parametrize("kind", [float, np.float64])
def test_a_threshold_is_compared_as_this_numpy_compares_it(kind):
    """The float32 nearest to 0.3 is above it, unless NumPy first rounds the threshold too."""
    x = np.array([[0.2], [0.3], [0.4]], np.float32)
    pipeline = before_a_tree(Binarizer(threshold=kind(0.3))).fit(x[::2], [0, 1])
    is_rounded = kind is float or np.__version__.startswith("1.")
    expected = [0, 0 if is_rounded else 1, 1]
    assert pipeline.predict(x).tolist() == expected
    assert treeforge.load(pipeline, sample=x[::2]).predict(x).tolist() == expected


def test_a_forest_that_was_fitted_with_gaps_folds(penguins):
    """scikit-learn 1.4.0 gives some of these trees thresholds of NaN."""
    x = penguins.select_dtypes("number")
    forest = RandomForestClassifier(20, random_state=0).fit(x, penguins["species"])
    model = treeforge.load(make_pipeline(forest))
    for own in (model, model.compile()):
        assert own.predict_proba(x).tolist() == forest.predict_proba(x).tolist()
