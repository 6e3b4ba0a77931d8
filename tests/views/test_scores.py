"""The scores of probabilities that `eval` gives, against scikit-learn's."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_score, recall_score, roc_auc_score

# A shallow tree gives many ties, and boosting hardly any.
MODELS = {"tied": ["--max-depth", "3"], "distinct": ["--boost", "--prune", "none", "--trees", "20"]}


@pytest.fixture(params=MODELS)
def options(request):
    return MODELS[request.param]


def scored(folder, classes, options, *flags):
    random = np.random.default_rng(classes)
    table = pd.DataFrame(random.random((5000, 3)), columns=["a", "b", "c"])
    score = table["a"] + table["b"] * table["c"] + random.random(len(table))
    table["y"] = pd.qcut(score, classes, labels=[f"k{at}" for at in range(classes)])
    table["w"] = random.exponential(size=len(table)) * (random.random(len(table)) > 0.1)
    folder.train("scores", table, "y", "--ignore", "w", *options)
    printed = folder.run("predict", "scores.json", "scores.csv", "--proba")
    probabilities = pd.read_csv(io.StringIO(printed), dtype=object).iloc[:, 1:].map(float)
    report = json.loads(folder.run("eval", "scores.json", "scores.csv", "--json", *flags))
    return table, probabilities.to_numpy(), report


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_roc_auc(folder, options, classes, weighted):
    table, probabilities, report = scored(folder, classes, options, *["--weight", "w"] * weighted)
    weights = table["w"] if weighted else None
    scores = probabilities[:, 1] if classes == 2 else probabilities
    expected = roc_auc_score(table["y"], scores, sample_weight=weights, multi_class="ovr")
    assert report["roc_auc"] == pytest.approx(expected, abs=1e-12)
    for own, column in zip(report["classes"], probabilities.T, strict=True):
        expected = roc_auc_score(table["y"] == own["name"], column, sample_weight=weights)
        assert own["roc_auc"] == pytest.approx(expected, abs=1e-9)


def test_precision_and_recall_against_the_threshold(folder, options):
    table, probabilities, report = scored(
        folder, 2, [*options, "--threshold", "0.35"], "--weight", "w"
    )
    assert len(report["thresholds"]) == 10
    for rates in report["thresholds"]:
        pair = table["y"] == "k1", probabilities[:, 1] >= rates["threshold"]
        precision = precision_score(*pair, sample_weight=table["w"]) if pair[1].any() else None
        assert rates["precision"] == pytest.approx(precision)
        assert rates["recall"] == pytest.approx(recall_score(*pair, sample_weight=table["w"]))


@pytest.mark.parametrize("classes", [2, 4])
def test_calibration(folder, options, classes):
    table, probabilities, report = scored(folder, classes, options)
    judged = np.ones(len(table), int) if classes == 2 else probabilities.argmax(axis=1)
    given = probabilities[np.arange(len(table)), judged]
    actual, predicted = calibration_curve(table["y"].cat.codes == judged, given, n_bins=10)
    bins = pd.DataFrame(report["calibration"])
    np.testing.assert_allclose(bins[["actual", "predicted"]].T, [actual, predicted])
    assert bins["rows"].sum() == len(table)
