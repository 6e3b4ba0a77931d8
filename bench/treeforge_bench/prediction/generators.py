"""The peers that generate code. Each writes its sources, and an adapter for driver.c."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import emlearn
import lleaves
import m2cgen
import tl2cgen

from . import fitting
from .cases import Case
from .limits import UnsupportedError

NODES_PER_UNIT = 2_000


def _n_scores(case: Case, model: Any) -> int:
    return len(model.classes_) if case.output == "class" else case.expected().shape[1]


def _write_adapter(
    case: Case, folder: Path, types: tuple[str, str], scores: int, declarations: str, call: str
) -> None:
    """`call` writes `scores` numbers for the row `x` to `y`. A class is the greatest of them."""
    input_type, score_type = types
    result, width, body = score_type, scores, f"{score_type} *y = out; {call}"
    if case.output == "class":
        result, width = "int", 1
        body = (
            f"{score_type} y[{scores}]; {call} int best = 0;"
            f"for (int k = 1; k < {scores}; k++) if (y[k] > y[best]) best = k; *out = best;"
        )
    (folder / "adapter.h").write_text(
        f"typedef {input_type} input;\ntypedef {result} result;\n"
        f"#define N_FEATURES {case.rows().shape[1]}\n#define WIDTH {width}\n{declarations}\n"
        f"static inline void predict_row(const input *x, result *out) {{ {body} }}\n"
    )


def _as_estimator(case: Case, model: Any) -> Any:
    """m2cgen takes a booster only inside something named as its scikit-learn wrapper is."""
    if case.library == "scikit-learn":
        return model
    prefix = "XGB" if case.library == "XGBoost" else "LGBM"
    members = {
        "__module__": case.library.lower(),
        "n_classes_": max(2, case.expected().shape[1]),
        "booster_": model,
        "get_booster": lambda _: model,
        "get_params": lambda _: {"base_score": 0.5},
    }
    return type(prefix + ("Regressor" if case.output == "value" else "Classifier"), (), members)()


def write_m2cgen(case: Case, folder: Path, _variant: str) -> None:
    if case.shape()["categorical"]:
        raise UnsupportedError("no categorical splits")
    model = fitting.load(case)
    sys.setrecursionlimit(100_000)
    source = m2cgen.export_to_c(_as_estimator(case, model))
    if case.library == "XGBoost":
        # It prints f32 thresholds as doubles, which sends an input equal to one the wrong way.
        source = re.sub(r"(input\[\d+\] [<>]=? [-+.\de]+)", r"\1f", source)
    # It prints the threshold that parts missing values from the rest as `inf`, which is not C.
    (folder / "model.c").write_text(source.replace("<= inf)", "<= __builtin_inf())"))
    if case.output == "value":
        scores, declaration, call = 1, "double score(const double *);", "*y = score(x);"
    else:
        scores = max(2, _n_scores(case, model))
        declaration, call = "void score(const double *, double *);", "score(x, y);"
    _write_adapter(case, folder, ("double", "double"), scores, declaration, call)


def write_tl2cgen(case: Case, folder: Path, _variant: str) -> None:
    # Its manual advises several source files for a large model, which build much faster than one.
    units = 0 if case.is_tree else max(1, case.shape()["nodes"] // NODES_PER_UNIT)
    tl2cgen.generate_c_code(fitting.as_treelite(case), folder, params={"parallel_comp": units})
    real = "float" if case.library == "XGBoost" else "double"
    scores = _n_scores(case, fitting.load(case))
    call = f"memset(y, 0, {scores} * sizeof *y); predict((union Entry *)x, 0, y);"
    _write_adapter(case, folder, (real, real), scores, '#include "header.h"', call)


def write_emlearn(case: Case, folder: Path, _variant: str) -> None:
    if case.library != "scikit-learn":
        raise UnsupportedError("only scikit-learn models")
    if case.output == "probabilities":
        raise UnsupportedError("only votes or 8-bit probabilities")
    converted = emlearn.convert(fitting.load(case), method="inline", dtype="float")
    (folder / "model.c").write_text(
        converted.save(name="model").replace("inff", "__builtin_inff()")
    )
    result = "int32_t" if case.output == "class" else "float"
    (folder / "adapter.h").write_text(
        f"typedef float input;\ntypedef {result} result;\n"
        f"#define N_FEATURES {case.rows().shape[1]}\n#define WIDTH 1\n"
        "result model_predict(const input *, int32_t);\n"
        "#define predict_row(x, out) (*(out) = model_predict(x, N_FEATURES))\n"
    )


def write_lleaves(case: Case, folder: Path, variant: str) -> None:
    if case.library != "LightGBM":
        raise UnsupportedError("only LightGBM models")
    model = lleaves.Model(model_file=str(case.model_file))
    options: dict[str, Any] = {"fblocksize": model.num_trees()} if variant == "one block" else {}
    model.compile(cache=folder / "model.obj", fcodemodel="small", **options)
    declarations = (
        "void forest_root(const double *, double *, int, int);\n#define HAS_BATCH\n"
        "#define predict_rows(x, n, y) (memset(y, 0, (n) * WIDTH * 8), forest_root(x, y, 0, n))"
    )
    scores = case.expected().shape[1]
    _write_adapter(case, folder, ("double", "double"), scores, declarations, "predict_rows(x,1,y);")


WRITERS: dict[str, Callable[[Case, Path, str], None]] = {
    "m2cgen": write_m2cgen,
    "TL2cgen": write_tl2cgen,
    "emlearn": write_emlearn,
    "lleaves": write_lleaves,
}
