"""The exporter's own behaviour. The imports check compares its models' predictions."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import treeforge
from sklearn.ensemble import AdaBoostRegressor, HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

X = np.array([[1.0], [2.0], [np.nan], [np.nan]])
Y = [0, 0, 5, 5]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def exported(estimator, path, **names):
    treeforge.export(estimator, path, **names)
    return json.loads(path.read_text(), parse_constant=pytest.fail)


def test_an_infinite_threshold_is_strict_json(path):
    (tree,) = exported(DecisionTreeRegressor().fit(X, Y), path)["trees"]
    assert tree["threshold"][0] == "inf"
    assert tree["value"] == [2.5, 0, 5]


def test_names_come_from_the_frame_or_the_caller(path):
    fitted = DecisionTreeClassifier().fit(pd.DataFrame(X, columns=["größe"]), list("aabb"))
    document = exported(fitted, path)
    assert (document["feature_names"], document["classes"]) == (["größe"], [["a", "b"]])
    document = exported(fitted, path, feature_names=["size"], target_names="kind")
    assert (document["feature_names"], document["target_names"]) == (["size"], ["kind"])
    with pytest.raises(ValueError, match="feature_names needs 1 distinct names"):
        treeforge.export(fitted, path, feature_names=["a", "b"])


def test_categories_leave_out_nan_and_keep_integers_whole(path):
    fitted = HistGradientBoostingRegressor(categorical_features=[0], max_iter=1).fit(X, Y)
    assert exported(fitted, path)["categories"] == [["1", "2"]]


def test_numpy_parameters_are_plain_numbers(path):
    fitted = DecisionTreeRegressor(max_depth=np.int64(2), random_state=np.random.RandomState(0))
    parameters = exported(fitted.fit(X, Y), path)["parameters"]
    assert parameters["max_depth"] == 2
    assert "random_state" not in parameters


class Doubled(DecisionTreeRegressor):
    def predict(self, x):
        return 2 * super().predict(x)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (AdaBoostRegressor(n_estimators=1), "AdaBoostRegressor is not supported: export takes"),
        (make_pipeline(DecisionTreeRegressor()), "Pipeline is not supported: export its last"),
        (GridSearchCV(DecisionTreeRegressor(), {}, cv=2), "export its best_estimator_"),
        (Doubled(), "Doubled is not supported: it has its own predict"),
    ],
)
def test_other_estimators_are_refused_by_name(estimator, message, path):
    with pytest.raises(TypeError, match=message):
        treeforge.export(estimator.fit(np.nan_to_num(X), Y), path)
    assert not path.exists()


def test_an_unfitted_estimator_is_refused(path):
    with pytest.raises(NotFittedError):
        treeforge.export(DecisionTreeRegressor(), path)


def test_a_failed_write_leaves_the_old_file_and_no_draft(path, monkeypatch):
    def fill_the_disk(draft, text, encoding):
        draft.write_bytes(text[:10].encode(encoding))
        raise OSError("no space left")

    path.write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        treeforge.export(DecisionTreeRegressor().fit(X, Y), path)
    assert (path.read_text(), os.listdir(path.parent)) == ("old", [path.name])
