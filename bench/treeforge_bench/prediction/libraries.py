"""The peers that run a model without generating code."""

import copy
import ctypes
import functools
import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import daal4py
import daal4py.mb
import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
import ydf
from onnxmltools.convert.common.data_types import FloatTensorType

from ..common import ROOT, run
from . import fitting, peers
from .cases import Case, shared_folder
from .contenders import Compiled, Contender, Entry, Library
from .limits import UnsupportedError, within

# CPU seconds for converting a model.
SECONDS = 45


def load(case: Case) -> Iterator[tuple[Entry, Contender | str]]:
    """Each library, ready to be timed, or the reason why it cannot be."""
    own = functools.partial(fitting.predict, case, fitting.load(case))
    yield Entry(case.library), Library(case.rows(), own)
    for name, convert, loader in [
        ("hessboost", _try_hessboost, _hessboost),
        ("oneDAL", _convert_to_onedal, _onedal),
        ("ONNX Runtime", _convert_to_onnx, _onnx_runtime),
        ("YDF", _convert_to_ydf, _ydf),
    ]:
        yield Entry(name), _checked(case, name, convert, loader)


def _checked(
    case: Case, name: str, convert: Callable[[Case], None], loader: Callable[[Case], Contender]
) -> Contender | str:
    checked = case.folder / f"{name}.checked"
    if not checked.exists():
        refusal = within(SECONDS, lambda: convert(case))
        checked.write_text(refusal or peers.check(case, loader(case)))
    return checked.read_text() or loader(case)


def _failure(error: Exception) -> UnsupportedError:
    return UnsupportedError("its converter fails: " + re.split(r"[.:\n]", str(error))[0])


def hessboost_driver() -> Path:
    """The library of bench/hessboost, which is built once."""
    target = shared_folder("hessboost")
    library = target / "release" / "libhessboost_driver.so"
    if not library.exists():
        manifest = ROOT / "bench" / "hessboost" / "Cargo.toml"
        cargo = ["env", "RUSTFLAGS=-Ctarget-cpu=native", "cargo", "build", "--release"]
        run(*cargo, f"--manifest-path={manifest}", f"--target-dir={target}")
    return library


def _try_hessboost(case: Case) -> None:
    if case.library == "scikit-learn":
        raise UnsupportedError("only XGBoost and LightGBM models")
    # It reads only the libraries' current formats, and the published models are older.
    fitting.load(case).save_model(_resaved(case))
    _hessboost(case)


def _resaved(case: Case) -> Path:
    return case.model_file.with_stem("resaved")


def _hessboost(case: Case) -> Contender:
    code = ctypes.CDLL(str(hessboost_driver()))
    code.load.restype = ctypes.c_bool
    if not code.load(bytes(_resaved(case))):
        raise UnsupportedError("refuses the file")
    return Compiled(case, hessboost_driver())


def _convert_to_onedal(case: Case) -> None:
    model = fitting.as_treelite(case) if case.library == "scikit-learn" else fitting.load(case)
    try:
        converted = daal4py.mb.convert_model(model)
    except (RuntimeError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise _failure(error) from error
    (case.folder / "onedal.pickle").write_bytes(pickle.dumps(converted))


def _onedal(case: Case) -> Contender:
    daal4py.daalinit(1)
    model = pickle.loads((case.folder / "onedal.pickle").read_bytes())
    predict = model.predict_proba if case.output == "probabilities" else model.predict
    return Library(case.rows().astype(np.float32), predict)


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


def _convert_to_onnx(case: Case) -> None:
    try:
        (case.folder / "model.onnx").write_bytes(_to_onnx(case).SerializeToString())
    except (RuntimeError, ValueError, TypeError) as error:
        raise _failure(error) from error


def _onnx_runtime(case: Case) -> Contender:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(case.folder / "model.onnx", options)
    output = [session.get_outputs()[case.output == "probabilities"].name]
    return Library(case.rows().astype(np.float32), lambda rows: session.run(output, {"X": rows})[0])


def _convert_to_ydf(case: Case) -> None:
    if case.library != "scikit-learn":
        raise UnsupportedError("only scikit-learn models")
    ydf.verbose(0)
    ydf.from_sklearn(fitting.load(case)).save(str(case.folder / "ydf"))


def _ydf(case: Case) -> Contender:
    ydf.verbose(0)
    model = ydf.load_model(str(case.folder / "ydf"))

    def predict(rows: np.ndarray) -> np.ndarray:
        scores = model.predict({"features": rows}, num_threads=1)
        if case.output != "class":
            return scores
        return scores.argmax(axis=1) if scores.ndim == 2 else scores > 0.5

    return Library(case.rows(), predict)
