"""ONNX models from each converter, and made by hand, with onnxruntime's answers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import customers
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
from customers import NUMBERS
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument
from pipeline_cases import LABELS, Maker, columns
from record import Case
from skl2onnx import to_onnx
from sklearn import preprocessing as pre
from sklearn.impute import SimpleImputer
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline

onnxruntime.set_default_logger_severity(4)
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]


def _session(model: onnx.ModelProto) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _without_links(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with the sums of its tree operators for outputs."""
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    del bare.graph.output[:]
    for node in bare.graph.node:
        if node.op_type.startswith("TreeEnsemble"):
            own = {attribute.name: attribute for attribute in node.attribute}
            is_mean = "aggregate_function" in own and own["aggregate_function"].s == b"AVERAGE"
            for name in own.keys() & {"post_transform", "base_values" if is_mean else ""}:
                node.attribute.remove(own[name])
            bare.graph.output.append(helper.make_empty_tensor_value_info(node.output[-1]))
    return bare


def saved(path: Path, model: onnx.ModelProto, x: pd.DataFrame, *, is_signed: bool = False) -> Case:
    """`is_signed` is for a binary classifier that gives out its score and the opposite."""
    path.write_bytes(model.SerializeToString())
    whole, bare = _session(model), _session(_without_links(model))
    inputs = [given.name for given in whole.get_inputs()]
    weighted = [a.ints for n in model.graph.node for a in n.attribute if a.name == "class_ids"]
    shares_score = bool(weighted) and max(weighted[0]) == 0 and not is_signed

    def answers(rows: pd.DataFrame) -> list[Any]:
        if len(inputs) == 1:
            feed = {inputs[0]: rows.to_numpy()}
        else:
            gaps = {name: "" for name in rows if rows[name].dtype == object}
            feed = {name: rows.fillna(gaps)[[name]].to_numpy() for name in inputs}
        *labels, linked = whole.run(None, feed)
        if isinstance(linked, list):
            linked = np.array([[own[name] for name in _labels(model)] for own in linked], "f4")
        own = slice(int(shares_score), None)
        # A sum here starts from +0, and so is never -0.
        return [np.hstack(bare.run(None, feed))[:, own] + 0, linked[:, own] + 0, *labels]

    return Case(path, x, answers, takes_floats=False, refusals=(Fail, InvalidArgument))


def _labels(model: onnx.ModelProto) -> list[Any]:
    found = next(a for n in model.graph.node for a in n.attribute if "classlabels" in a.name)
    return list(found.ints) or [label.decode() for label in found.strings]


def published(folder: Path, source: Path, rng: np.random.Generator) -> Case:
    """Any file with one input of floats, for rows that lie around its thresholds."""
    model = onnx.load(source)
    own = {a.name: a for node in model.graph.node for a in node.attribute}
    width = model.graph.input[0].type.tensor_type.shape.dim[1].dim_value
    width = width or max(own["nodes_featureids"].ints) + 1
    x = rng.choice(own["nodes_values"].floats, (500, width)) + rng.normal(0, 0.3, (500, width))
    if "offset" in own:
        x = x / own["scale"].floats + own["offset"].floats
    return saved(folder / source.name, model, pd.DataFrame(x.astype("f4")).add_prefix("x"))


def _data(maker: Maker, names: list[str], classes: int) -> tuple[pd.DataFrame, Any]:
    x = customers.table(maker.rng, maker.rows, np.float32)[names]
    x = x.fillna({name: "" for name in x if x[name].dtype == object})
    y = customers.signal(maker.rng, x)
    return x, customers.classes(y, classes) if classes else y


def from_sklearn(maker: Maker) -> Iterator[Case]:
    def case(name: str, estimator: Any, names: list[str], classes: int = 0, **options: Any) -> Case:
        x, y = _data(maker, names, classes)
        y = LABELS[y] if classes else np.c_[y, -y] if "outputs" in name else y
        given = x if set(names) - set(NUMBERS) else x.to_numpy()
        model = to_onnx(estimator.fit(given, y), given[:1], options=options or None)
        return saved(maker.folder / f"onnx-{name}.onnx", model, x, is_signed="raw" in name)

    one_hot = pre.OneHotEncoder(handle_unknown="ignore", drop="first")
    words = SimpleImputer(missing_values="", strategy="constant", fill_value="none")
    parts = columns(
        (make_pipeline(SimpleImputer(), pre.StandardScaler()), ["age", "income"]),
        (make_pipeline(words, one_hot), ["town"]),
        (one_hot, ["grade", "zone"]),
    )
    names = ["age", "income", "town", "grade", "zone"]
    yield case("usual", make_pipeline(parts, maker.last("RandomForest", 2)), names, 2)

    ordinal = pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    parts = columns(
        (ordinal, ["channel"]), (pre.TargetEncoder(), ["town", "grade"]), remainder="passthrough"
    )
    names = ["channel", "town", "grade", "spent"]
    yield case("encoders", make_pipeline(parts, maker.last("GradientBoosting")), names)

    for name, step in [
        ("min-max", pre.MinMaxScaler(clip=True)),
        ("bins", pre.KBinsDiscretizer(4, encode="onehot-dense")),
    ]:
        yield case(
            name, make_pipeline(SimpleImputer(), step, maker.last("ExtraTrees", 3)), NUMBERS, 3
        )
    yield case(
        "one-binned",
        make_pipeline(pre.KBinsDiscretizer(6, encode="ordinal"), maker.last("DecisionTree")),
        ["income"],
    )
    bins = pre.KBinsDiscretizer(3, encode="ordinal")
    parts = columns((bins, [0, 1]), (make_pipeline(pre.StandardScaler(), bins), [1, 0]))
    yield case("binned-twice", make_pipeline(parts, maker.last("ExtraTrees")), ["income", "spent"])
    clipped = make_pipeline(pre.MinMaxScaler(clip=True), maker.last("HistGradientBoosting", 3))
    yield case("gaps", clipped, NUMBERS, 3, zipmap=False)
    complete = ["income", "spent"]
    yield case("exponential", maker.last("GradientBoosting", 2, loss="exponential"), complete, 2)
    yield case("raw", maker.last("GradientBoosting", 2), complete, 2, raw_scores=True, zipmap=False)
    yield case("outputs", MultiOutputRegressor(maker.last("GradientBoosting")), complete)


def from_boosters(maker: Maker) -> Iterator[Case]:
    def case(name: str, estimator: Any, classes: int = 0, fit: Any = (), **options: Any) -> Case:
        x, y = _data(maker, ["age", "spent", "grade"], classes)
        x = x.astype("f4")
        estimator.fit(x.to_numpy(), y if classes else np.exp(y / 3), **dict(fit))
        convert = onnxmltools.convert_xgboost if "xgboost" in name else onnxmltools.convert_lightgbm
        model = convert(estimator, initial_types=[("x", FloatTensorType([None, 3]))], **options)
        return saved(maker.folder / f"onnx-{name}.onnx", model, x)

    yield case("xgboost-binary", maker.last("XGB", 2), 2)
    yield case("xgboost-classes", maker.last("XGB", 3), 3)
    yield case("xgboost-poisson", maker.last("XGB", objective="count:poisson"))
    yield case(
        "lightgbm-sets",
        maker.last("LGBM", 2, max_cat_to_onehot=1, cat_smooth=1),
        2,
        {"categorical_feature": [2]},
    )
    yield case("lightgbm-binary-array", maker.last("LGBM", 2), 2, zipmap=False)
    yield case("lightgbm-classes-array", maker.last("LGBM", 3), 3, zipmap=False)
    yield case("lightgbm-gamma", maker.last("LGBM", objective="gamma"))
    yield case("lightgbm-split", maker.last("LGBM", n_estimators=3), split=1)
    forest = maker.last("LGBM", boosting_type="rf", subsample=0.7, subsample_freq=1)
    yield case("lightgbm-forest", forest)


def by_hand(maker: Maker) -> Iterator[Case]:
    """Complete trees with every mode, behind the operators that no converter above has used."""
    rng, trees, splits = maker.rng, maker.rounds + 1, 7
    x = pd.DataFrame(rng.integers(-3, 4, (200, 3)) / 2).add_prefix("x")

    def graph(name: str, nodes: list[Any], floats: type, version: int, **constants: Any) -> Case:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(floats))
        model = helper.make_model(
            helper.make_graph(
                nodes,
                name,
                [helper.make_tensor_value_info("x", element, [None, 3])],
                [helper.make_tensor_value_info("y", element, [None, None])],
                [numpy_helper.from_array(np.array(own), key) for key, own in constants.items()],
            ),
            opset_imports=[helper.make_opsetid("ai.onnx.ml", version), helper.make_opsetid("", 18)],
            ir_version=10,
        )
        return saved(maker.folder / f"onnx-{name}.onnx", model, x.astype(floats))

    def weights(count: int, floats: type) -> Any:
        return rng.normal(size=count).astype(floats)

    ids = np.tile(np.arange(2 * splits + 1), trees)
    is_split, tree_ids = ids < splits, np.repeat(np.arange(trees), 2 * splits + 1)
    regressor = helper.make_node(
        "TreeEnsembleRegressor",
        ["prepared"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=2,
        aggregate_function="AVERAGE",
        base_values=[0.1, -7.3],
        nodes_treeids=tree_ids,
        nodes_nodeids=ids,
        nodes_featureids=rng.integers(3, size=len(ids)),
        nodes_modes=np.where(is_split, np.resize(MODES, len(ids)), "LEAF").tolist(),
        nodes_values=rng.integers(-2, 3, len(ids)) / 2,
        nodes_missing_value_tracks_true=rng.integers(2, size=len(ids)) * is_split,
        nodes_truenodeids=(2 * ids + 1) * is_split,
        nodes_falsenodeids=(2 * ids + 2) * is_split,
        target_treeids=tree_ids[~is_split],
        target_nodeids=ids[~is_split],
        target_ids=tree_ids[~is_split] % 2,
        target_weights=weights(trees * (splits + 1), np.float32).tolist(),
    )
    before = [
        helper.make_node("Split", ["x", "sizes"], ["a", "rest"], axis=1),
        helper.make_node("Sub", ["one", "a"], ["turned"]),
        helper.make_node("IsNaN", ["rest"], ["is_gap"]),
        helper.make_node("Where", ["is_gap", "one", "rest"], ["filled"]),
        helper.make_node("Div", ["filled", "divisors"], ["divided"]),
        helper.make_node("Concat", ["divided", "turned", "a"], ["wide"], axis=-1),
        helper.make_node("Slice", ["wide", "start", "end", "axis"], ["prepared"]),
    ]
    one, divisors = np.float32(1), np.float32([-1, 0.3])
    constants = {"sizes": [1, 2], "start": [0], "end": [-1], "axis": [1]}
    yield graph(
        "modes", [*before, regressor], np.float32, 3, one=one, divisors=divisors, **constants
    )

    for floats in (np.float32, np.float64):
        node, first = np.tile(np.arange(splits), trees), np.repeat(np.arange(trees), splits)
        is_last, modes = node >= splits // 2, np.resize(np.arange(7, dtype=np.uint8), len(node))
        rng.shuffle(modes)
        child = np.where(
            is_last, first * (splits + 1) + 2 * (node - splits // 2), first * splits + 2 * node + 1
        )
        members = np.tile([0, 1, np.nan], int((modes == 6).sum())).astype(floats)
        ensemble = helper.make_node(
            "TreeEnsemble",
            ["x"],
            ["y"],
            domain="ai.onnx.ml",
            n_targets=2,
            aggregate_function=int(floats is np.float64),
            tree_roots=np.arange(trees) * splits,
            nodes_featureids=rng.integers(3, size=len(node)),
            nodes_modes=helper.make_tensor("modes", TensorProto.UINT8, [len(node)], modes),
            nodes_splits=numpy_helper.from_array(
                (rng.integers(-2, 3, len(node)) / 2).astype(floats)
            ),
            nodes_missing_value_tracks_true=rng.integers(2, size=len(node)),
            nodes_truenodeids=child,
            nodes_falsenodeids=child + 1,
            nodes_trueleafs=is_last * 1,
            nodes_falseleafs=is_last * 1,
            membership_values=numpy_helper.from_array(members),
            leaf_targetids=rng.integers(2, size=trees * (splits + 1)),
            leaf_weights=numpy_helper.from_array(weights(trees * (splits + 1), floats)),
        )
        yield graph(f"ensemble-{floats.__name__}", [ensemble], floats, 5)
