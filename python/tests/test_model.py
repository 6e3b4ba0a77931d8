"""Loading models, and predicting from arrays and frames. The oracles are the source library and the
command."""

import copy
import io
import pickle
import re
import subprocess
import sys
import threading
import tracemalloc
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import treeforge
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 100, (5000, 4)).astype(float)
Y = X[:, 0] - 2 * X[:, 1] + X[:, 2] * (X[:, 3] > 50)
FOREST = RandomForestRegressor(3, max_depth=6, random_state=0).fit(X, Y)


@pytest.fixture(scope="module", params=["evaluator", "compiled"])
def engine(request):
    return treeforge.Model.compile if request.param == "compiled" else lambda model: model


@pytest.fixture(scope="module")
def forest(engine):
    return engine(treeforge.load(FOREST))


@pytest.fixture(scope="module")
def mass(penguins):
    known = penguins.dropna(subset="body_mass_g")
    fitted = treeforge.TreeRegressor().fit(known.drop(columns="body_mass_g"), known["body_mass_g"])
    assert {"species", "sex"} <= set(fitted.model_.show().split())
    return fitted.model_


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


FORMS = {
    "columns": np.asfortranarray,
    "f32 columns": lambda x: np.asfortranarray(x, np.float32),
    "a slice": lambda x: np.hstack([x, x])[:, 4:],
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda x: x.astype(">f8"),
    "lists": np.ndarray.tolist,
    "text": lambda x: x.astype(str),
    "masked": np.ma.array,
    "pandas": pd.DataFrame,
    "mixed pandas": lambda x: pd.DataFrame(x).astype({0: "int8", 1: "Float32", 2: "Int64"}),
    "polars": pl.DataFrame,
    **{
        str(np.dtype(kind)): lambda x, kind=kind: x.astype(kind)
        for kind in [
            "f2",
            "f4",
            "f8",
            "g",
            "i1",
            "i2",
            "i4",
            "i8",
            "q",
            "u1",
            "u2",
            "u4",
            "u8",
            "O",
        ]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_order_and_type_gives_the_librarys_bits(forest, form):
    for rows in (X, X[:1], X[:5]):
        assert_array_equal(forest.predict(FORMS[form](rows)), FOREST.predict(rows), strict=True)


def test_no_rows_give_no_predictions(forest):
    for rows in (X[:0], pd.DataFrame(X[:0]), X[:0].astype(int)):
        assert forest.predict(rows).shape == (0,)


def test_a_masked_cell_is_missing(forest):
    masked = np.ma.masked_greater(X[:50], 70)
    assert_array_equal(forest.predict(masked), FOREST.predict(masked.filled(np.nan)))


@pytest.mark.parametrize("form", ["float32", "columns", "a slice", "uint8", "pandas"])
def test_numpy_copies_nothing(forest, form):
    rows = FORMS[form](X)
    forest.predict(rows)
    tracemalloc.start()
    forest.predict(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * Y.nbytes


def test_threads_change_nothing(forest):
    rows = np.tile(X, (40, 1))
    assert_array_equal(forest.predict(rows, threads=3), np.tile(FOREST.predict(X), 40))


def test_other_threads_run_meanwhile():
    model, has_run, seen = treeforge.load(FOREST), threading.Event(), []
    model.predict(X)

    def work():
        seen.append(any(len(model.predict(X)) and has_run.is_set() for _ in range(5000)))

    worker, before = threading.Thread(target=work), sys.getswitchinterval()
    # This thread then gets the GIL only when the other gives it up.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        has_run.set()
        worker.join()
    finally:
        sys.setswitchinterval(before)
    assert seen == [True]


@pytest.mark.parametrize(
    "labels",
    [
        np.digitize(Y, [-50, 0]) * 10,
        Y > 0,
        np.where(Y > 0, "10", "9"),
        np.column_stack([Y > 0, np.digitize(Y, [-50, 0])]),
    ],
)
def test_a_classifier_gives_the_estimators_own_labels(engine, labels):
    fitted = RandomForestClassifier(2, max_depth=3, random_state=0).fit(X, labels)
    model = pickle.loads(pickle.dumps(engine(treeforge.load(fitted))))
    assert_array_equal(model.predict(X), fitted.predict(X), strict=True)
    np.testing.assert_equal(model.classes, fitted.classes_)
    np.testing.assert_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_several_values_are_columns(engine):
    fitted = DecisionTreeRegressor(max_depth=3).fit(X, np.column_stack([Y, -Y]))
    assert_array_equal(engine(treeforge.load(fitted)).predict(X), fitted.predict(X), strict=True)


@pytest.mark.parametrize("labels", [[3, 7], [False, True], [0.0, 2.0], ["07", "7"], ["a", "b"]])
def test_a_files_classes_have_the_type_that_they_spell(labels, tmp_path):
    treeforge.export(DecisionTreeClassifier().fit([[0], [1]], labels), tmp_path / "model.json")
    found = treeforge.load(tmp_path / "model.json").predict([[0], [1]]).tolist()
    assert (found, type(found[0])) == (labels, type(labels[0]))


def test_raw_scores_and_contributions(engine):
    fitted = GradientBoostingClassifier(n_estimators=3).fit(X, np.digitize(Y, [-50, 0]))
    model, rows = engine(treeforge.load(fitted)), X[:200].astype(np.float32)
    assert_allclose(model.predict_raw(rows), fitted.decision_function(rows), rtol=1e-14)
    assert_allclose(model.predict_proba(rows), fitted.predict_proba(rows), rtol=1e-14)
    shares = model.contributions(rows)
    assert shares.shape == (200, 3, 4)
    assert_allclose(shares.sum(axis=2) + model.expected, model.predict_raw(rows), atol=1e-12)


FRAMES = {
    "pandas": lambda frame: frame,
    "reversed, with more": lambda frame: frame[frame.columns[::-1]].assign(more=[[]] * len(frame)),
    "other spelling": lambda frame: frame.rename(columns=str.upper),
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: frame.astype({"species": "category", "sex": "category"}),
    "nullable": pd.DataFrame.convert_dtypes,
    "dict": lambda frame: frame.to_dict("list"),
    "dicts": lambda frame: frame.to_dict("records"),
    "arrow types": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pyarrow": lambda frame: pa.concat_tables(map(pa.table, [frame[:4], frame[4:]])),
    "pyarrow categories": lambda frame: pa.table(FRAMES["categories"](frame)),
    "records": lambda frame: frame.to_records(index=False),
    "array": lambda frame: frame.drop(columns="body_mass_g").to_numpy(),
    "polars": lambda frame: pl.read_csv(frame.to_csv(index=False).encode()),
    "polars categories": lambda frame: FRAMES["polars"](frame).cast({"sex": pl.Categorical}),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_frame_gives_what_its_file_does(mass, engine, penguins, form, command, tmp_path):
    rows = penguins.copy()
    rows.loc[:2, "species"] = [" Gentoo", "GENTOO", "Emperor"]
    mass.save(tmp_path / "model.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    expected = np.loadtxt(io.StringIO(command("predict", "model.json", "rows.csv")), skiprows=1)
    with pytest.warns(UserWarning) as caught:
        assert_array_equal(engine(mass).predict(FRAMES[form](rows)), expected)
    unseen, respelled = caught
    assert 'an unseen category, such as "Emperor" on row 3' in str(unseen.message)
    assert "another spelling" in str(respelled.message)
    assert unseen.filename == __file__


def test_contributions_and_intervals_are_the_commands(mass, penguins, command, tmp_path):
    mass.save(tmp_path / "model.json")
    penguins.to_csv(tmp_path / "rows.csv", index=False)

    def table(*arguments):
        text = command(*arguments, "model.json", "rows.csv")
        return pd.read_csv(io.StringIO(text))

    assert_array_equal(mass.contributions(penguins), table("explain")[mass.features])
    ends = table("predict", "--interval=0.8")[["lower", "upper"]].T
    assert_array_equal(mass.predict_interval(penguins, 0.8), ends)


def test_conformalize_is_the_commands(command, tmp_path):
    model = treeforge.load(FOREST)
    with pytest.raises(ValueError, match=r"model.conformalize\(X, y\)"):
        model.predict_interval(X, 0.9)
    weights, groups = RANDOM.integers(1, 4, 500), np.arange(500) // 2
    calibrated = model.conformalize(X[:500], Y[:500], weights, groups=groups)

    model.save(tmp_path / "model.json")
    rows = pd.DataFrame(X[:500], columns=model.features).assign(y=Y[:500], w=weights, g=groups)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    roles = ["--target=y", "--weight=w", "--group=g"]
    calibrated.save(tmp_path / "calibrated.json")
    expected = command("conformalize", "model.json", "rows.csv", *roles, "-o-")
    assert (tmp_path / "calibrated.json").read_text() == expected


@pytest.mark.parametrize("form", [form for form in FRAMES if form != "dict"])
def test_a_few_rows_give_what_they_do_among_many(mass, penguins, form):
    assert_array_equal(mass.predict(FRAMES[form](penguins)[:9]), mass.predict(penguins)[:9])


def test_a_dict_of_cells_is_one_row(mass, penguins):
    assert mass.predict(penguins.iloc[5].to_dict()) == mass.predict(penguins)[5]


def test_an_array_holds_the_codes_of_named_categories(mass, penguins):
    codes = penguins[mass.features].copy()
    for name, categories in mass.categories.items():
        codes[name] = codes[name].map({text: code for code, text in enumerate(categories)})
    assert_array_equal(mass.predict(codes.to_numpy(float)), mass.predict(penguins))

    truth = mass.predict(penguins) + np.arange(len(penguins))
    models = [mass.conformalize(rows, truth) for rows in (codes.to_numpy(float), penguins)]
    assert_array_equal(*(model.predict_interval(penguins, 0.9) for model in models))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_an_array_holds_categories_that_are_numbers_as_themselves(engine, kind):
    rows = X.astype(kind)
    rows[:, 3] = rows[:, 3] % 7 * kind(1.1)
    fitted = HistGradientBoostingRegressor(max_iter=3, categorical_features=[3])
    fitted.fit(rows.astype(str).astype(float), Y + 90 * (X[:, 3] % 7 == 2))
    expected = fitted.predict(rows.astype(str).astype(float))
    assert_array_equal(engine(treeforge.load(fitted)).predict(rows), expected)


def test_long_ids_stay_apart():
    ids = [2**60 + 1, 2**60 + 2, None] * 4
    frames = [
        pd.DataFrame({"id": pd.array(ids, "Int64")}),
        pl.DataFrame({"id": ids}),
        pa.table({"id": ids}),
    ]
    tree = treeforge.TreeRegressor(categorical="id", prune="none").fit(frames[0], [1, 2, 3] * 4)
    for frame in frames:
        assert tree.predict(frame[:3]).tolist() == [1, 2, 3]


def test_a_pipeline_takes_its_raw_columns(engine, penguins):
    rows = penguins.dropna()
    steps = make_column_transformer(
        (OneHotEncoder(), ["island", "sex"]), (StandardScaler(), ["bill_length_mm"])
    )
    pipeline = make_pipeline(steps, RandomForestClassifier(3, random_state=0))
    model = engine(treeforge.load(pipeline.fit(rows, rows["species"]), sample=rows))
    assert_array_equal(model.predict_proba(rows), pipeline.predict_proba(rows))


@pytest.mark.parametrize(
    ("fitted", "within"),
    [
        (XGBRegressor(n_estimators=3, n_jobs=1), XGBRegressor.get_booster),
        (LGBMRegressor(n_estimators=3, n_jobs=1, verbosity=-1), lambda own: own.booster_),
        (CatBoostRegressor(3, thread_count=1, verbose=0, allow_writing_files=False), copy.copy),
    ],
)
def test_a_boosters_objects_load(engine, fitted, within):
    for source in (fitted.fit(X, Y), within(fitted)):
        assert_array_equal(engine(treeforge.load(source)).predict(X), fitted.predict(X))


def test_an_onnx_object_loads():
    model = treeforge.load(to_onnx(FOREST, X[:1].astype(np.float32)))
    assert_allclose(model.predict(X), FOREST.predict(X), atol=1e-4)


def test_rows_are_counted_on_through_a_long_column_of_text(mass, penguins):
    rows = pd.concat([penguins] * 30, ignore_index=True).astype({"species": "category"})
    expected = np.tile(mass.predict(penguins), 30)
    rows["species"] = rows["species"].cat.add_categories([f"other {at}" for at in range(300)])
    assert_array_equal(mass.predict(rows[:5]), expected[:5])
    rows.loc[10_000, "species"] = "other 7"
    with pytest.warns(UserWarning, match='"other 7" on row 10001'):
        assert_array_equal(np.delete(mass.predict(rows), 10_000), np.delete(expected, 10_000))


def test_loads_options_are_those_of_import(command, tmp_path):
    treeforge.export(DecisionTreeClassifier(max_depth=4).fit(X % 3, Y > 0), tmp_path / "a.json")
    options = {"classes": ["No", "Yes"], "missing_value": -9, "threshold": 0.3}
    model = treeforge.load(tmp_path / "a.json", categories={"f0": ["é", "b,c", 7.0]}, **options)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()][1:]
    flags += ["--classes=No,Yes", '--categories=f0=["é","b,c","7"]']
    model.save(tmp_path / "b.json")
    assert (tmp_path / "b.json").read_text() == command("import", "a.json", *flags, "-o-")
    assert treeforge.load((tmp_path / "b.json").read_bytes()).classes.tolist() == ["No", "Yes"]


def test_source_and_pictures_are_the_commands(mass, command, tmp_path):
    mass.save(tmp_path / "model.json")
    assert mass.source("rust") == command("compile", "model.json", "--lang=rust", "-o-")
    flags = ["--lang=c", "--name=mass", "--layout=compact", "--self-test", "-o-"]
    source = mass.source("c", name="mass", layout="compact", self_test=True)
    assert source == command("compile", "model.json", *flags)
    assert mass.inspect() == command("inspect", "model.json")
    assert mass.show(max_depth=1) == command("show", "model.json", "--max-depth=1")
    assert ElementTree.fromstring(mass._repr_svg_()).tag.endswith("svg")
    assert repr(mass).startswith("<treeforge.Model of body_mass_g: ")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m, f: m.predict(f.drop(columns="sex")), ValueError, 'there is no column "sex"'),
        (lambda m, f: m.predict(X), ValueError, "X has 4 columns, but the model takes 7 features"),
        (lambda m, f: m.predict(X[0]), ValueError, r"its shape is \(4,\)"),
        (lambda m, f: m.predict(f.iloc[0]), ValueError, r"X.to_dict\(\) is one row"),
        (lambda m, f: m.predict([dict(f.iloc[0]), {}]), ValueError, "row 2 has no 'species'"),
        (lambda m, f: m.predict(f.assign(year="old")), ValueError, "pass `None` if it marks"),
        (lambda m, f: treeforge.export(m, "model.json"), TypeError, "needs no export"),
        (lambda m, f: m.predict(None), ValueError, r"its shape is \(\)"),
        (lambda m, f: m.predict(np.zeros((2, 0))), ValueError, "X has 0 columns"),
        (lambda m, f: m.predict({"sex": ["a"], "x": []}), ValueError, "differ in length"),
        (lambda m, f: m.predict(f.assign(year="old")), ValueError, r'row 1, column 8 \("year"\)'),
        (lambda m, f: m.predict(f.assign(year=pd.Timedelta(1))), TypeError, "'year'.*timedelta"),
        (lambda m, f: m.predict(pl.LazyFrame({"a": [1]})), TypeError, "cannot read a LazyFrame"),
        (lambda m, f: m.predict(OneHotEncoder().fit_transform(X)), TypeError, "sparse"),
        (lambda m, f: m.predict(f, threads=-1), ValueError, "`threads` must be at least 1"),
        (lambda m, f: m.predict_proba(f), AttributeError, "no probabilities"),
        (lambda m, f: m.predict_interval(f, 90), ValueError, "between 0 and 1"),
        (lambda m, f: m.source("go"), ValueError, "unknown language `go`"),
        (lambda m, f: m.source("c", colour=1), ValueError, "unknown option `colour`"),
        (lambda m, f: m.show(tree=1), ValueError, "tree 1"),
        (lambda m, f: m.save("no/such/model.json"), FileNotFoundError, "no/such/model.json"),
        (lambda m, f: treeforge.load("no-such.json"), FileNotFoundError, "no-such.json"),
        (lambda m, f: treeforge.load(b'{"format"'), ValueError, "line 1"),
        (lambda m, f: treeforge.load(7), TypeError, "not int"),
        (lambda m, f: treeforge.load(m, threshold=0.5), ValueError, "`threshold` needs classes"),
        (lambda m, f: treeforge.merge([]), ValueError, "no parts"),
        (lambda m, f: treeforge.Model("model.json"), TypeError, "treeforge.load"),
    ],
)
def test_a_mistake_raises_the_usual_error(mass, penguins, call, error, message):
    with pytest.raises(error, match=message):
        call(mass, penguins)


def test_advice_can_be_followed_as_it_is_written():
    towns = pd.DataFrame({"town": pd.Categorical(["Genève", "Zug"] * 20)})
    fitted = XGBRegressor(n_estimators=1, enable_categorical=True, n_jobs=1).fit(towns, [0, 1] * 20)
    with pytest.warns(UserWarning, match=re.escape('`categories={"town": ["a", "b", "c"]}`')):
        treeforge.load(fitted)
    model = treeforge.load(fitted, categories={"town": ["Genève", "Zug"]})
    assert_array_equal(model.predict(towns), fitted.predict(towns))

    sizes = pd.DataFrame({"a": X[:100, 0], "size": [*map(str, X[:99, 1] + 0.5), "large"]})
    with pytest.raises(ValueError, match=r"`categorical=\[1\]`"):
        treeforge.TreeRegressor().fit(sizes, Y[:100])
    assert (
        "large"
        in treeforge.TreeRegressor(categorical=[1]).fit(sizes, Y[:100]).model_.categories["size"]
    )


def test_predicting_needs_only_numpy(mass, tmp_path):
    mass.save(tmp_path / "model.json")
    script = """
import pydoc, sys
sys.modules.update(dict.fromkeys(["sklearn", "scipy", "joblib", "pandas", "polars"]))
import treeforge
print(treeforge.load("model.json").predict([[0] * 7])[0])
pydoc.render_doc(treeforge)
treeforge.TreeRegressor
"""
    line = [sys.executable, "-c", script]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert float(done.stdout) == mass.predict([[0] * 7])[0]
    assert "treeforge.TreeRegressor needs scikit-learn" in done.stderr


def test_plain_use_gives_no_warning(mass, penguins):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(mass.predict(penguins)) == len(penguins)
