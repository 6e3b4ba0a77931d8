"""The exporter's own behaviour. The imports check compares its models' predictions."""

import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import treeforge
from sklearn.datasets import load_iris, load_wine
from sklearn.ensemble import (
    AdaBoostRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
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


@pytest.mark.parametrize(
    "kind",
    [
        DecisionTreeRegressor,
        RandomForestRegressor,
        GradientBoostingRegressor,
        HistGradientBoostingRegressor,
    ],
)
def test_unknown_state_is_refused(kind, path):
    fitted = kind().fit(np.nan_to_num(X), Y)
    fitted.comment = "the user's own"
    treeforge.export(fitted, path)
    fitted.leaf_models_ = []
    with pytest.raises(TypeError, match="it has leaf_models_, which this treeforge does not know"):
        treeforge.export(fitted, path)


def test_unknown_state_in_a_member_is_refused(path):
    forest = RandomForestRegressor(2).fit(X, Y)
    forest.estimators_[1]._rotation = None
    with pytest.raises(TypeError, match="it has _rotation"):
        treeforge.export(forest, path)

    boosted = HistGradientBoostingRegressor(max_iter=1).fit(X, Y)
    predictor = boosted._predictors[0][0]
    predictor.nodes = np.zeros(1, [*predictor.nodes.dtype.descr, ("slope", "f8")])
    with pytest.raises(TypeError, match="it has slope"):
        treeforge.export(boosted, path)


def test_an_unknown_field_of_the_nodes_is_refused(path):
    class Oblique:
        def __getstate__(self):
            return {"nodes": np.zeros(1, [("threshold", "f8"), ("direction", "f8")])}

    fitted = DecisionTreeRegressor().fit(X, Y)
    fitted.tree_ = Oblique()
    with pytest.raises(TypeError, match="it has direction"):
        treeforge.export(fitted, path)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.Series(["a", "b", None, np.nan], dtype=object), "both None and NaN"),
        (pd.to_datetime(["2020-01-01"] * 4), "are times"),
    ],
)
def test_categories_that_a_table_cannot_name_are_refused(values, message, path):
    estimator = HistGradientBoostingRegressor(categorical_features=[0], max_iter=1)
    with pytest.raises(ValueError, match=message):
        treeforge.export(estimator.fit(pd.DataFrame({"c": values}), Y), path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["a", "b", "c"]}, "a name for each of its classes_"),
        ({"classes": "ab"}, "a list of distinct names"),
        ({"categories": {"size": ["a", "b"]}}, "there is no feature 'size'"),
        ({"categories": {"f0": ["a", "b"]}, "sample": X}, "a code that categories does not name"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message, path):
    with pytest.raises(ValueError, match=message):
        treeforge.export(DecisionTreeClassifier().fit(X, Y), path, **options)
    assert os.listdir(path.parent) == []


def test_a_forest_of_many_classes_takes_far_less_than_its_own_memory(path):
    rng = np.random.default_rng(0)
    forest = RandomForestClassifier(10, random_state=0)
    forest.fit(rng.random((1000, 4)), rng.integers(100, size=1000))
    own = sum(member.tree_.value.nbytes for member in forest.estimators_)
    tracemalloc.start()
    treeforge.export(forest, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < own / 4
    assert path.stat().st_size < own / 2


def test_a_sample_is_written_with_its_predictions(path):
    fitted = DecisionTreeClassifier().fit(X, Y)
    names = {"categories": {"f0": ["none", "S", "M, L"]}, "classes": ["no", "yes"]}
    table = treeforge.export(fitted, path, sample=X[1:3], **names)
    assert table == path.with_name("model.sample.csv")
    assert table.read_text().splitlines() == [
        '"f0","expected","expected_p_no","expected_p_yes"',
        '"M, L","no",1.0,0.0',
        'nan,"yes",0.0,1.0',
    ]


def test_a_sample_replaces_only_the_last_exports_table(path):
    fitted = DecisionTreeRegressor().fit(X, Y)
    treeforge.export(fitted, path, sample=X)
    treeforge.export(fitted, path)
    table = treeforge.export(fitted, path, sample=X[:1])
    assert len(table.read_text().splitlines()) == 2

    edited, model = table.read_text() + "7,0\n", path.read_bytes()
    table.write_text(edited)
    with pytest.raises(FileExistsError, match="did not write this"):
        treeforge.export(fitted, path, sample=X)
    assert (table.read_text(), path.read_bytes()) == (edited, model)


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
@pytest.mark.parametrize(
    "kind", [DecisionTreeClassifier, RandomForestClassifier, HistGradientBoostingClassifier]
)
def test_raw_rows_for_the_last_step_of_a_pipeline_are_caught(load, scaler, kind, path):
    x, y = load(return_X_y=True)
    pipeline = make_pipeline(scaler(), kind(random_state=0)).fit(x, y)
    with pytest.raises(ValueError, match="not on the scale of the estimator's training rows"):
        treeforge.export(pipeline[-1], path, sample=x)
    assert not path.exists()
    for rows in (slice(None), slice(5), slice(-5, None)):
        assert treeforge.export(pipeline[-1], path, sample=pipeline[0].transform(x[rows])).exists()
        assert treeforge.export(kind(random_state=0).fit(x, y), path, sample=x[rows]).exists()


@pytest.mark.parametrize("sample", [None, X])
def test_a_failed_write_leaves_the_old_file_and_no_draft(sample, path, monkeypatch):
    def fail_halfway(document):
        yield b"{"
        raise OSError("no space left")

    path.write_text("old")
    monkeypatch.setattr("treeforge._json.encode", fail_halfway)
    with pytest.raises(OSError, match="no space"):
        treeforge.export(DecisionTreeRegressor().fit(X, Y), path, sample=sample)
    assert (path.read_text(), os.listdir(path.parent)) == ("old", [path.name])


def test_a_read_only_file_is_refused(path):
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        treeforge.export(DecisionTreeRegressor().fit(X, Y), path)
    assert path.read_text() == "old"


def test_a_log_behind_stdout_is_added_to(path):
    script = (
        "import treeforge, sklearn.tree as t\n"
        "treeforge.export(t.DecisionTreeRegressor().fit([[0]], [0]), '/dev/stdout')"
    )
    path.write_text("old\n")
    with path.open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert path.read_text().startswith('old\n{"format"')


def test_a_model_that_differs_from_its_estimator_is_not_written(path):
    rows = np.array([[1.0], [2.0], [3.0], [np.nan]])
    fitted = DecisionTreeRegressor().fit(rows, [0, 1, 2, 3])
    path.write_text("old")
    with pytest.raises(ValueError, match="differs from the estimator in 1 of the sample's 4 rows"):
        treeforge.export(fitted, path, missing_value=2, sample=rows)
    assert (path.read_text(), os.listdir(path.parent)) == ("old", [path.name])
