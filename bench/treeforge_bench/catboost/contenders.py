"""CatBoost's evaluator and Treeforge's code, each behind the prediction benchmark's loops.

Both are given categories that have been looked up already: CatBoost their hashes, and Treeforge
their codes.
"""

import ctypes
import functools
import json
import shutil
from pathlib import Path

import catboost
import numpy as np
import pandas as pd

from ..common import cache_dir, run
from ..prediction.contenders import Compiled
from ..prediction.toolchains import DRIVER_RS, compile_c, digest, link_c, rust_command

EVALUATOR = "NCB::NModelEvaluation::NDetail::TCpuEvaluator"
FUNCTIONS = [
    "ReadZeroCopyModel(",
    "NCB::NModelEvaluation::CreateEvaluator(",
    f"{EVALUATOR}::CalcFlatSingle(",
    f"{EVALUATOR}::CalcFlat(",
    "CalcCatFeatureHash(",
]
ADAPTER = """#include "model.h"
typedef m_input input;
typedef __typeof__(m_predict(0)) result;
#define N_FEATURES M_N_FEATURES
#define WIDTH 1
#define HAS_BATCH
#define predict_row(x, out) (*(out) = m_predict(x))
#define predict_rows m_predict_batch
"""


class Loaded(Compiled):
    def __init__(self, library: Path, rows: np.ndarray, out: np.ndarray) -> None:
        self.code, self.rows, self.out = ctypes.CDLL(str(library)), rows, out


@functools.cache
def addresses() -> list[int]:
    """Where each of `FUNCTIONS` is in this process, from the wheel's symbol table."""
    library = Path(catboost.__file__).with_name("_catboost.so")
    names, saved = ["PyInit__catboost", *FUNCTIONS], cache_dir("catboost") / catboost.__version__
    if not saved.exists():
        lines = run("nm", "--demangle", "--defined-only", library).splitlines()
        found = [[line for line in lines if line[19:].startswith(name)] for name in names]
        saved.write_text(json.dumps([int(min(lines, key=len)[:16], 16) for lines in found]))
    anchor, *offsets = json.loads(saved.read_text())
    start = ctypes.cast(ctypes.CDLL(str(library)).PyInit__catboost, ctypes.c_void_p).value
    return [start - anchor + offset for offset in offsets]


@functools.cache
def category_hash(text: str) -> int:
    function = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_char_p, ctypes.c_size_t)(addresses()[-1])
    return int(function(text.encode(), len(text.encode())))


def peer(model: Path, rows: pd.DataFrame) -> Loaded:
    """It gives raw scores. A category is the float that has the bits of its hash."""
    inputs = np.zeros(rows.shape, np.float32)
    loaded = catboost.CatBoost().load_model(model)
    for at, name in enumerate(rows.columns):
        if at in loaded.get_cat_feature_indices():
            inputs.view(np.uint32)[:, at] = rows[name].map(category_hash)
        else:
            inputs[:, at] = rows[name]
    library = model.with_name("evaluator.so")
    run("gcc", "-O3", "-fPIC", "-shared", Path(__file__).with_name("evaluator.c"), "-o", library)
    scores = len(np.atleast_1d(loaded.get_scale_and_bias()[1]))
    evaluator = Loaded(library, inputs, np.zeros((len(rows), scores)))
    file = _contents(model)
    sizes = [len(file), loaded.tree_count_, rows.shape[1], scores, len(rows)]
    evaluator.code.start((ctypes.c_size_t * 5)(*addresses()), file, (ctypes.c_size_t * 5)(*sizes))
    return evaluator


@functools.cache
def _contents(model: Path) -> bytes:
    """CatBoost goes on reading these, so they are kept."""
    return model.read_bytes()


@functools.cache
def _sources(program: Path, model: Path) -> Path:
    """A folder with what this program makes of the model."""
    folder = model.with_name(f"sources-{program.stat().st_mtime_ns}")
    if not (folder / "facts.json").exists():
        folder.mkdir(exist_ok=True)
        for name in ["model.rs", "model.c"]:
            run(program, "compile", model, "-o", folder / name, "--name", "m")
        (folder / "facts.json").write_text(run(program, "inspect", model, "--json"))
    return folder


def codes(program: Path, model: Path, rows: pd.DataFrame) -> np.ndarray:
    inputs = np.zeros(rows.shape, np.float32)
    features = json.loads((_sources(program, model) / "facts.json").read_text())["inputs"]
    for at, feature in enumerate(features):
        column = rows.iloc[:, at]
        if "hashes" in feature:
            hashes = [*map(category_hash, feature.get("categories", [])), *feature["hashes"]]
            column = column.map(category_hash).map({hash: at for at, hash in enumerate(hashes)})
        inputs[:, at] = column
    return inputs


def ours(
    program: Path, model: Path, rows: np.ndarray, has_classes: bool, toolchain: str, cpu: str
) -> Loaded:
    """It gives the value or the class. Each different source is built once."""
    source = _sources(program, model) / ("model.rs" if toolchain == "rustc" else "model.c")
    folder = model.with_name(f"{toolchain}-{digest([source])}")
    library = folder / f"{cpu}.so"
    if not library.exists():
        folder.mkdir(exist_ok=True)
        if toolchain == "rustc":
            shutil.copy(source, folder)
            output = "class" if has_classes else "value"
            options = ["--crate-type=cdylib", "--cfg", f'output="{output}"', "-Adead_code"]
            run(*rust_command(cpu), *options, shutil.copy(DRIVER_RS, folder), "-o", library)
        else:
            shutil.copy(source.with_suffix(".h"), folder)
            (folder / "adapter.h").write_text(ADAPTER)
            code = compile_c(Path(shutil.copy(source, folder)), toolchain, cpu)
            link_c([code], toolchain, cpu, library)
    size = ctypes.c_size_t.in_dll(ctypes.CDLL(str(library)), "result_size").value
    return Loaded(library, rows, np.zeros((len(rows), 1), f"{'u' if has_classes else 'f'}{size}"))
