"""Dates, thresholds, intervals and contributions give the command's answers by every route."""

import ctypes
import io
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import treeforge
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from treeforge import BoostedClassifier, BoostedRegressor
from xgboost import XGBClassifier

RANDOM = np.random.default_rng(0)
WHEN = pd.Series(pd.date_range("2021-03-01", periods=300, freq="5h"))
X = pd.DataFrame({"x": RANDOM.normal(size=300), "town": RANDOM.choice(["Bern", "Zug"], 300)})
Y = 3 * (WHEN.dt.day_of_week > 4) + 2 * (X["town"] == "Zug") + X["x"] + RANDOM.normal(size=300)
X["when"] = WHEN.mask(WHEN.index % 50 == 7)
LABELS = (Y > 2).astype(int)
SMALL = {"trees": 4, "max_depth": 3, "folds": 2}
FLAGS = ["--target=y", "--boost", "--trees=4", "--max-depth=3", "--folds=2"]
ROUTES = ["estimator", "train", "import"]


@pytest.fixture
def answers(command, tmp_path):
    """Saves a model, and gives what a command prints for it."""

    def run(model, *arguments):
        model.save(tmp_path / "model.json")
        X.to_csv(tmp_path / "rows.csv", index=False)
        return pl.read_csv(io.StringIO(command(*arguments, "model.json", "rows.csv")))

    return run


def generated(model, folder, calls, **options):
    """Compiles the model's C, and gives the numbers that `calls` write to `out` for each row."""
    driver = f"void run(const double *x, double *out) {{ {calls} }}"
    (folder / "model.c").write_text(model.source("c", **options) + driver)
    subprocess.run(["cc", "-shared", "-fPIC", "model.c", "-o", "model.so"], cwd=folder, check=True)
    run = ctypes.CDLL(str(folder / "model.so")).run
    seconds = (X["when"] - pd.Timestamp(0)).dt.total_seconds()
    rows, out = np.column_stack([X["x"], X["town"] == "Zug", seconds]), np.zeros((len(X), 5))
    for row, own in zip(rows, out, strict=True):
        run(row.ctypes, own.ctypes)
    return out


@pytest.mark.parametrize("route", ROUTES)
def test_intervals_and_contributions_with_a_date(route, command, answers, tmp_path):
    fitted = BoostedRegressor(**SMALL).fit(X, Y)
    X.assign(y=Y).to_csv(tmp_path / "labelled.csv", index=False)
    if route == "train":
        command("train", "labelled.csv", *FLAGS, "-o", "own.json")
    elif route == "import":
        treeforge.export(make_pipeline(fitted), tmp_path / "export.json", sample=X)
        command("import", "export.json", "-o", "plain.json")
        command("conformalize", "plain.json", "labelled.csv", "--target=y", "-o", "own.json")
    model = fitted.model_ if route == "estimator" else treeforge.load(tmp_path / "own.json")
    assert "weekday of when" in model.show()

    values, *ends = answers(model, "predict", "--interval=0.8").to_numpy().T
    shares = answers(model, "explain")[model.features].to_numpy()
    assert 0.75 < Y.between(*ends).mean() < 0.9
    assert_allclose(shares.sum(axis=1) + model.expected, values, atol=1e-5)
    for own in (model, model.compile(), *[fitted] * (route != "import")):
        assert_array_equal(own.predict(X), values)
        assert_array_equal(own.predict_interval(X, 0.8), ends)
    for own in (model, model.compile()):
        assert_array_equal(own.contributions(X), shares)

    options = {"interval": 0.8, "contributions": True}
    calls = "model_predict_interval(x, out); model_contributions(x, (void *)(out + 2));"
    out = generated(model, tmp_path, calls, **options)
    assert_array_equal(out, np.column_stack([*ends, shares]))
    flags = ["--lang=rust", "--interval=0.8", "--contributions", "-o-"]
    assert model.source("rust", **options) == command("compile", "model.json", *flags)


@pytest.mark.parametrize("route", [*ROUTES, "load"])
def test_a_threshold_with_a_date(route, command, answers, tmp_path):
    plain = BoostedClassifier(**SMALL).fit(X, LABELS)
    expected = plain.predict_proba(X)[:, 1] >= 0.3
    assert (expected != plain.predict(X)).any()
    if route == "estimator":
        fitted = BoostedClassifier(**SMALL, threshold=0.3).fit(X, LABELS)
        assert_array_equal(fitted.predict(X), expected)
        model = fitted.model_
    elif route == "load":
        model = treeforge.load(plain, threshold=0.3)
    else:
        X.assign(y=LABELS).to_csv(tmp_path / "labelled.csv", index=False)
        treeforge.export(make_pipeline(plain), tmp_path / "export.json")
        source = ["labelled.csv", *FLAGS] if route == "train" else ["export.json"]
        command(route, *source, "--threshold=0.3", "-o", "own.json")
        model = treeforge.load(tmp_path / "own.json")

    for own in (model, model.compile()):
        assert_array_equal(own.predict(X), expected)
    assert_array_equal(answers(model, "predict").to_series(), expected)
    assert_array_equal(generated(model, tmp_path, "*out = model_predict(x);")[:, 0], expected)
    assert model.source("rust") == command("compile", "model.json", "--lang=rust", "-o-")


def test_a_compiled_model_stays_so_when_it_gains_intervals():
    model = BoostedRegressor(trees=3, prune="none").fit(X, Y).model_
    plain, compiled = (own.conformalize(X, Y) for own in (model, model.compile()))
    assert (plain.is_compiled, compiled.is_compiled) == (False, True)
    assert_array_equal(compiled.predict_interval(X, 0.9), plain.predict_interval(X, 0.9))


@pytest.mark.parametrize(
    "wrapper",
    [
        FixedThresholdClassifier(BoostedClassifier(**SMALL), threshold=0.3),
        TunedThresholdClassifierCV(BoostedClassifier(**SMALL), cv=2),
        CalibratedClassifierCV(BoostedClassifier(**SMALL), cv=2),
        TransformedTargetRegressor(BoostedRegressor(**SMALL), func=np.log1p, inverse_func=np.expm1),
        make_pipeline(
            make_column_transformer(
                ("passthrough", ["when", "town"]), (SimpleImputer(), ["x"])
            ).set_output(transform="pandas"),
            BoostedClassifier(**SMALL),
        ),
    ],
    ids=lambda own: type(own).__name__,
)
def test_a_wrapper_hands_categories_and_dates_to_an_estimator(wrapper):
    rows = X.assign(when=X["when"].dt.tz_localize("Asia/Tokyo"))
    model = treeforge.load(wrapper.fit(rows, LABELS), sample=rows)
    later = rows.assign(when=rows["when"] + pd.Timedelta(days=403))
    for own in (rows, later):
        assert_allclose(model.predict(own), wrapper.predict(own), rtol=1e-6)
        if model.classes is not None:
            assert_allclose(model.predict_proba(own), wrapper.predict_proba(own), atol=1e-7)


@pytest.mark.parametrize("form", [pl.from_pandas, pa.table])
def test_a_sample_keeps_its_time_zone(form):
    rows = form(X.assign(when=X["when"].dt.tz_localize("Asia/Tokyo")))
    pipeline = make_pipeline(BoostedRegressor(**SMALL)).fit(rows, Y)
    assert_array_equal(treeforge.load(pipeline, sample=rows).predict(rows), pipeline.predict(rows))


def test_an_estimators_categories_cannot_pass_through_a_step():
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), BoostedRegressor(**SMALL))
    with pytest.raises(ValueError, match="cannot pass through a step"):
        treeforge.load(pipeline.fit(X[["town"]], Y))


@pytest.mark.parametrize(
    ("estimator", "kind", "is_rounded"),
    [
        (XGBClassifier(n_estimators=1, max_depth=1, n_jobs=1), float, True),
        (XGBClassifier(n_estimators=1, max_depth=1, n_jobs=1), np.float64, False),
        (make_pipeline(BoostedClassifier(**SMALL)), float, False),
    ],
)
def test_a_threshold_beside_a_float32_probability_is_numpys(estimator, kind, is_rounded):
    rows = X[["x"]]
    just_above = np.nextafter(float(estimator.fit(rows, LABELS).predict_proba(rows)[:, 1].max()), 1)
    wrapper = FixedThresholdClassifier(estimator, threshold=kind(just_above))
    assert wrapper.predict(rows).any() == is_rounded
    assert_array_equal(treeforge.load(wrapper).predict(rows), wrapper.predict(rows))
