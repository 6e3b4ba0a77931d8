"""The estimators keep scikit-learn's contract, and give the command's models."""

import multiprocessing
import pickle
import signal
import time
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import treeforge
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from treeforge import (
    BoostedClassifier,
    BoostedRegressor,
    ForestClassifier,
    ForestRegressor,
    TreeClassifier,
    TreeRegressor,
)

pytestmark = pytest.mark.filterwarnings("ignore:left out")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
Y = X[:, 0] + RANDOM.normal(size=120) / 4


def exceptions(estimator):
    cause = "rows are drawn, dealt into folds and counted one by one, whatever their weights"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": cause for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        TreeRegressor(),
        TreeClassifier(),
        ForestRegressor(trees=5),
        ForestClassifier(trees=5),
        BoostedRegressor(trees=10, learning_rate=0.5, folds=2),
        BoostedClassifier(trees=10, learning_rate=0.5, folds=2),
    ],
    expected_failed_checks=exceptions,
)
def test_scikit_learns_checks(estimator, check):
    if check.func.__name__ == "check_classifiers_multilabel_output_format_decision_function":
        # It would skip itself: as with scikit-learn's own forests, there is no such method.
        assert not hasattr(estimator, "decision_function")
    else:
        check(estimator)


@pytest.fixture
def same_model(command, tmp_path):
    """Checks that a model has the bytes that `train` gives for a frame's file."""

    def check(model, frame, flags, header=True):
        frame.to_csv(tmp_path / "rows.csv", index=False, header=header)
        model.save(tmp_path / "model.json")
        expected = command("train", "rows.csv", *flags.split(), "-o-")
        assert (tmp_path / "model.json").read_text() == expected

    return check


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (TreeRegressor(), ""),
        (TreeClassifier(), ""),
        (ForestRegressor(trees=4, seed=3), "--trees 4 --seed 3"),
        (ForestClassifier(trees=4, extra_trees=True), "--trees 4 --extra-trees"),
        (BoostedRegressor(trees=5, quantiles=[0.1, 0.9]), "--boost --trees 5 --quantiles 0.1,0.9"),
        (
            BoostedClassifier(trees=5, l2=2, subsample=0.5),
            "--boost --trees 5 --l2 2 --subsample .5",
        ),
        (BoostedClassifier(max_bytes=150, folds=2), "--boost --max-bytes 150 --folds 2"),
        (
            ForestRegressor(trees=3, max_bytes=200, input="i16", scale="auto", output_type="f32"),
            "--trees 3 --max-bytes 200 --input i16 --scale auto --output-type f32",
        ),
        (TreeRegressor(ccp_alpha=900.0, prune="none"), "--ccp-alpha 900"),
        (
            TreeRegressor(min_samples_leaf=0.1, max_features=2),
            "--min-samples-leaf .1 --max-features 2",
        ),
        (TreeRegressor(monotonic={"bill_depth_mm": -1}), "--monotonic bill_depth_mm=decreasing"),
        (TreeRegressor(ignore=[0], categorical="year"), "--ignore species --categorical year"),
        (TreeRegressor(features=["sex", "island"]), "--features sex,island"),
        (TreeClassifier(positive="female", threshold=0.3), "--positive female --threshold 0.3"),
        (TreeClassifier(class_weight={"male": 3}), "--class-weight male=3"),
        (TreeClassifier(threshold=0.3, time_ordered=True), "--threshold 0.3 --time-ordered"),
    ],
)
def test_a_frame_gives_the_commands_model(estimator, flags, penguins, same_model):
    target = "sex" if hasattr(estimator, "predict_proba") else "body_mass_g"
    frame = penguins.dropna(subset=target).assign(big=lambda f: f["bill_length_mm"] > 44)
    for own in (frame, pl.read_csv(frame.to_csv(index=False).encode())):
        model = estimator.fit(own[[name for name in own.columns if name != target]], own[target])
        same_model(model.model_, frame, f"--target {target} {flags}")


def test_every_option_of_the_command_is_a_parameter(command):
    words = command("train", "--help").split()
    flags = {
        word.strip(",").removeprefix("--").replace("-", "_") for word in words if word[:2] == "--"
    }
    kinds = (ForestClassifier, BoostedRegressor, TreeRegressor)
    parameters = {name for kind in kinds for name in kind().get_params()}
    of_fit = "target task weight group validation boost output help"
    of_files = "na no_header header delimiter quote decimal encoding sheet"
    assert {flag.strip(".;:)]") for flag in flags} - parameters == set(
        f"{of_fit} {of_files}".split()
    )


def test_an_array_gives_the_model_of_a_file_without_a_header(same_model):
    rows = np.column_stack([X, np.full(len(X), np.nan)])
    with pytest.warns(UserWarning, match=r'left out "column_4" \(no values\)'):
        tree = TreeRegressor().fit(rows, Y)
    same_model(tree.model_, pd.DataFrame(rows).assign(y=Y), "--no-header --target 5", header=False)
    assert_array_equal(tree.model_.predict(rows), tree.model_.predict(X))
    assert tree.feature_importances_.argmax() == tree.feature_importances_[3] == 0


@pytest.mark.parametrize("has_names", [True, False])
def test_weights_groups_and_validation_are_the_commands(has_names, same_model, tmp_path):
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=Y, w=RANDOM.integers(0, 4, 120))
    frame["g"] = np.arange(120) // 6
    x = frame[list("abc")] if has_names else X
    roles = "--target 4 --weight 5 --group 6" + " --no-header" * (not has_names)
    tree = TreeRegressor().fit(x, frame["y"], frame["w"], groups=frame["g"])
    same_model(tree.model_, frame, roles, has_names)

    frame[80:].to_csv(tmp_path / "later.csv", index=False, header=has_names)
    _, y, w, g = first = [own[:80] for own in (x, frame["y"], frame["w"], frame["g"])]
    later = tuple(own[80:] for own in (x, frame["y"], frame["w"]))
    boosted = BoostedRegressor(trees=9).fit(first[0], y, w, groups=g, validation=later)
    flags = f"{roles} --boost --trees 9 --validation later.csv"
    same_model(boosted.model_, frame[:80], flags, has_names)


ZONES = [None, "UTC", "Europe/Berlin", "dateutil/Asia/Tokyo", timezone(timedelta(hours=-6), "CST")]


@pytest.mark.parametrize("zone", ZONES)
def test_dates_are_features(zone, same_model):
    when = pd.date_range("2021-03-20", periods=400, freq="h", tz=zone).to_series(name="when")
    frame = pd.DataFrame({"when": when.mask(when.dt.day == 22), "y": when.dt.hour // 6 * 2})
    frames = [frame[["when"]]]
    if zone in ZONES[:3]:
        table = pa.table({"when": frame["when"]})
        frames += [table, pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype)]
    trees = [TreeRegressor().fit(own, frame["y"]) for own in frames]
    assert len({pickle.dumps(tree.model_) for tree in trees}) == 1
    same_model(trees[0].model_, frame, "--target y")
    for model in (trees[0].model_, trees[0].model_.compile()):
        for rows in (*frames, frame.astype({"when": str})):
            assert_array_equal(model.predict(rows)[100:].round(), frame["y"][100:])


def test_a_model_of_fewer_inputs_still_takes_the_whole_array(same_model):
    rows = X[:, 1::-1]
    tree = TreeRegressor(max_inputs=1).fit(rows, Y)
    flags = "--no-header --target 3 --max-inputs 1"
    same_model(tree.model_, pd.DataFrame(rows).assign(y=Y), flags, header=False)
    assert tree.feature_importances_.tolist() == [0, 1]
    assert tree.score(rows, Y) > 0.8
    assert_array_equal(tree.model_.predict(rows), tree.model_.predict(X[:, :1]))


def test_a_budgeted_models_source_is_as_it_was_trained(command, tmp_path):
    fitted = ForestRegressor(trees=3, max_bytes=100, output_type="f32").fit(X, Y)
    assert fitted.notes_[-1].endswith("of the 100 bytes")
    model = fitted.model_
    model.save(tmp_path / "model.json")
    assert model.source("c") == command("compile", "model.json", "--lang=c", "-o-")
    assert model.source("c") != model.source("c", output="f64")
    assert_array_equal(model.compile().predict(X), model.predict(X))


def test_a_category_column_of_numbers_holds_categories(same_model):
    frame = pd.DataFrame({"code": np.arange(120) % 5 * 10, "y": np.arange(120) % 5 % 2 * 3})
    tree = TreeRegressor().fit(frame[["code"]].astype("category"), frame["y"])
    same_model(tree.model_, frame, "--target y --categorical code")
    assert_array_equal(tree.predict(frame[["code"]].to_numpy()).round(), frame["y"])


def test_classes_are_in_scikit_learns_order_though_the_models_are_not():
    labels = np.where(Y > 0, "10", "9")
    tree = TreeClassifier(prune="none").fit(X, labels)
    assert (tree.classes_.tolist(), tree.model_.classes.tolist()) == (["10", "9"], ["9", "10"])
    assert_array_equal(tree.predict(X), labels)
    assert_array_equal(treeforge.load(tree.model_, threshold=0.5).predict(X), labels)
    assert_array_equal(tree.classes_[tree.predict_proba(X).argmax(axis=1)], labels)


@pytest.mark.parametrize(
    ("labels", "positive", "at"),
    [(["9", "10"], None, 1), (["a", "b"], "a", 0), ([False, True], False, 0), ([0.0, 1.0], 0, 0)],
)
def test_a_threshold_is_for_the_positive_class_or_else_the_second(labels, positive, at):
    y = np.where(Y > 0, *labels)
    plain = TreeClassifier(max_depth=2, prune="none")
    tree = clone(plain).set_params(threshold=0.01, positive=positive).fit(X, y)
    chances = plain.fit(X, y).predict_proba(X)
    assert_array_equal(tree.predict_proba(X), chances)
    assert_array_equal(tree.predict(X) == tree.classes_[at], chances[:, at] >= 0.01)
    assert (tree.predict(X) != plain.predict(X)).any()


def test_labels_that_are_objects_are_in_numpys_order():
    labels = np.array(["b", "a", "B"], object)[np.digitize(Y, [-0.5, 0.5])]
    tree = TreeClassifier(prune="none").fit(X, labels)
    assert_array_equal(tree.classes_, np.unique(labels), strict=True)
    assert_array_equal(tree.predict(X), labels, strict=True)


def test_a_search_over_a_pipeline_pickles_and_becomes_one_model(penguins):
    rows = penguins.dropna().assign(nothing=np.nan)
    steps = make_column_transformer(
        ("passthrough", ["nothing"]),
        (OneHotEncoder(), ["island", "sex"]),
        (StandardScaler(), ["bill_length_mm"]),
    )
    pipeline = make_pipeline(steps, BoostedClassifier(trees=5, prune="none"))
    search = GridSearchCV(pipeline, {"boostedclassifier__max_depth": [1, 3]}, cv=2, n_jobs=2)
    search = pickle.loads(pickle.dumps(clone(search).fit(rows, rows["species"])))
    assert search.score(rows, rows["species"]) > 0.9
    model = treeforge.load(search, sample=rows)
    assert_array_equal(model.predict_proba(rows), search.predict_proba(rows))


def test_parts_merge_into_the_whole_forest():
    parts = [ForestRegressor(trees=5, tree_range=own) for own in (range(2), (2, 5))]
    merged = treeforge.merge(part.fit(X, Y).model_ for part in parts)
    assert pickle.dumps(merged) == pickle.dumps(treeforge.load(ForestRegressor(trees=5).fit(X, Y)))


def first_prediction():
    return ForestRegressor(trees=3).fit(X, Y).predict(X)[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_fit_too():
    expected = first_prediction()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(first_prediction).get(timeout=60) == expected


@pytest.mark.parametrize(
    "work",
    [
        lambda: ForestRegressor(trees=1_000_000, prune="none").fit(X, Y),
        lambda: BoostedRegressor(trees=1_000_000, prune="none").fit(X, Y),
        lambda: TreeRegressor(max_bytes=10**5).fit(*np.hsplit(RANDOM.random((50_000, 21)), [20])),
        lambda: TreeRegressor().fit(X, Y).model_.contributions(np.broadcast_to(X[0], (10**8, 3))),
    ],
)
def test_ctrl_c_stops_long_work(work):
    """Each would take minutes. Processor time is what counts, as the machine may be busy."""
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    ("estimator", "y", "error", "message"),
    [
        (TreeRegressor(max_depth=0), Y, ValueError, "`max_depth` must be at least 1, not 0"),
        (TreeRegressor(max_depth=2.5), Y, ValueError, "`max_depth`: cannot be 2.5"),
        (TreeRegressor(max_depth=-1), Y, ValueError, "cannot be -1: expected None, or a whole"),
        (TreeRegressor(max_depth=[2]), Y, ValueError, "`max_depth`: cannot be a list"),
        (TreeRegressor(criterion="best"), Y, ValueError, "`criterion`: expected squared_error"),
        (TreeRegressor(ccp_alpha=1, prune="cv"), Y, ValueError, 'cannot be used with `prune="cv"`'),
        (TreeRegressor(input="i16"), Y, ValueError, "`input` needs `max_bytes`"),
        (TreeRegressor(categorical=2), Y, TypeError, r"their column 2 is \[1\]"),
        (TreeRegressor(ignore=[3]), Y, ValueError, "no index 3 among 3 columns"),
        (TreeRegressor(ignore="size"), Y, ValueError, 'no column "size"'),
        (TreeRegressor(), Y[1:], ValueError, "y has 119 rows, but X has 120"),
        (TreeClassifier(), ["a", "a "] * 60, ValueError, "differ only in how they are written"),
        (TreeRegressor(), ["a", "b"] * 60, ValueError, "y must hold numbers"),
        (TreeClassifier(positive="c"), ["a", "b"] * 60, ValueError, 'but no "c"'),
        (TreeClassifier(), ["a", None] * 60, ValueError, "y contains NaN"),
    ],
)
def test_a_mistake_raises_the_usual_error(estimator, y, error, message):
    with pytest.raises(error, match=message):
        estimator.fit(X, y)


@pytest.mark.parametrize("validation", [X, [(X, Y)]])
def test_validation_is_one_tuple(validation):
    with pytest.raises(TypeError, match=r"must be \(X, y\)"):
        TreeRegressor().fit(X, Y, validation=validation)
