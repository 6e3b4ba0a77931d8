"""The peers that run a model without generating code."""

import copy
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
import ydf
from onnxmltools.convert.common.data_types import FloatTensorType

from . import fitting, peers
from .cases import Case
from .contenders import Entry, Library


def load(case: Case) -> Iterator[tuple[Entry, Library | str]]:
    """Each library, ready to be timed, or the reason why it cannot be."""
    own = functools.partial(fitting.predict, case, fitting.load(case))
    yield Entry(case.library), Library(case.rows(), own)
    for name, loader in [("ONNX Runtime", _onnx_runtime), ("YDF", _ydf)]:
        yield Entry(name), _checked(case, name, loader)


def _checked(case: Case, name: str, loader: Callable[[Case], Library | str]) -> Library | str:
    checked = case.folder / f"{name}.checked"
    if checked.exists():
        return checked.read_text() or loader(case)
    library = loader(case)
    refusal = library if isinstance(library, str) else peers.check(case, library)
    checked.write_text(refusal)
    return refusal or library


def _to_onnx(case: Case) -> Any:
    model, example = fitting.load(case), case.rows()[:1].astype(np.float32)
    inputs = [("X", FloatTensorType([None, example.shape[1]]))]
    if case.library == "LightGBM":
        return onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
    if case.library == "XGBoost":
        model = copy.copy(model)
        model.feature_names = None
        return onnxmltools.convert_xgboost(model, initial_types=inputs)
    options = None if case.output == "value" else {"zipmap": False}
    return skl2onnx.to_onnx(model, example, options=options)


def _onnx_runtime(case: Case) -> Library | str:
    file = case.folder / "model.onnx"
    if not file.exists():
        try:
            file.write_bytes(_to_onnx(case).SerializeToString())
        except (RuntimeError, ValueError, TypeError) as error:
            return "its converter fails: " + re.split(r"[.:\n]", str(error))[0]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options)
    output = [session.get_outputs()[case.output == "probabilities"].name]
    return Library(case.rows().astype(np.float32), lambda rows: session.run(output, {"X": rows})[0])


def _ydf(case: Case) -> Library | str:
    if case.library != "scikit-learn":
        return "only scikit-learn models"
    ydf.verbose(0)
    folder = case.folder / "ydf"
    if not folder.exists():
        ydf.from_sklearn(fitting.load(case)).save(str(folder))
    model = ydf.load_model(str(folder))

    def predict(rows: np.ndarray) -> np.ndarray:
        scores = model.predict({"features": rows}, num_threads=1)
        if case.output != "class":
            return scores
        return scores.argmax(axis=1) if scores.ndim == 2 else scores > 0.5

    return Library(case.rows(), predict)
