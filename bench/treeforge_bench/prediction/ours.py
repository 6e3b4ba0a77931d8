"""Builds Treeforge's code for a case, as a user of the command line would."""

import functools
import shutil
import sys
import tempfile
from pathlib import Path

from ..common import cache_dir, run
from .cases import Case
from .contenders import Compiled, Entry, agreement
from .peers import Build
from .toolchains import (
    C_COMPILERS,
    DRIVER_C,
    DRIVER_RS,
    compile_c,
    digest,
    link_c,
    rust_command,
)

LAYOUTS = ["auto", "if-else", "branchless"]
TOOLCHAINS = ["rustc", *C_COMPILERS]
# Room for the last bits of `exp` in f32. The tests check raw scores exactly.
TOLERANCE = 1e-5
BASELINE_EXPORT = "exported-for-baseline.json"


def model_file(case: Case) -> Path:
    """A file that Treeforge reads: a booster's own, or an exported estimator."""
    if case.library != "scikit-learn":
        return case.model_file
    exported = case.folder / "exported.json"
    if not exported.exists():
        from treeforge import export

        from . import fitting

        export(fitting.load(case), exported)
    return exported


def export_for_baseline(case: Case, package: Path) -> None:
    """An earlier release reads only what its own Python package exports."""
    exported = case.folder / BASELINE_EXPORT
    if case.library == "scikit-learn" and not exported.exists():
        script = (
            "import pickle, sys, treeforge;"
            "treeforge.export(pickle.load(open(sys.argv[1], 'rb')), sys.argv[2])"
        )
        run("env", f"PYTHONPATH={package}", sys.executable, "-c", script, case.model_file, exported)


def _dispatches(entry: Entry) -> bool:
    """Rust gets intrinsics by an option, which the baseline may lack, and not by flags."""
    return entry.is_ours and (entry.toolchain, entry.cpu) == ("rustc", "avx512")


def generate(case: Case, entry: Entry, program: Path, folder: Path) -> Path:
    source = folder / ("model.rs" if entry.toolchain == "rustc" else "model.c")
    options = ["--name", "m", "--layout", entry.variant]
    options += _dispatches(entry) * ["--runtime-avx512"]
    is_exported_earlier = case.library == "scikit-learn" and not entry.is_ours
    model = case.folder / BASELINE_EXPORT if is_exported_earlier else model_file(case)
    run(program, "compile", model, "-o", source, *options)
    return source


def add_driver(case: Case, source: Path) -> Path:
    """Puts beside generated source what connects it to the timing loops."""
    if source.suffix == ".rs":
        return Path(shutil.copy(DRIVER_RS, source.parent))
    adapter = source.with_name("adapter.h")
    adapter.write_text(_adapter(case))
    return adapter


def rust_options(case: Case) -> list[str]:
    return ["--crate-type=cdylib", "--cfg", f'output="{case.output}"', "-Adead_code"]


def build_all(case: Case, group: list[Entry], program: Path) -> list[Build]:
    return [Build(entry, _build(case, entry, program)) for entry in group]


def _build(case: Case, entry: Entry, program: Path) -> Path:
    """Generates, builds and checks the source, unless that program or source has been before."""
    home = cache_dir("prediction", case.name) if entry.is_ours else case.folder
    folder = home / entry.tool / f"{entry.variant}-{entry.toolchain}-{entry.cpu}"
    link = folder / f"{_program_digest(program)}.link"
    if link.exists():
        return link.resolve()
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        source = generate(case, entry, program, Path(scratch))
        add_driver(case, source)
        library = folder / f"{digest([DRIVER_C, *source.parent.iterdir()])}.so"
        if not library.exists():
            built = source.with_name(library.name)
            _compile(case, entry, source, built)
            _check(case, entry, built)
            shutil.rmtree(folder, ignore_errors=True)
            bulky = ["*.o"] + case.is_large * [source.name]
            shutil.copytree(scratch, folder, ignore=shutil.ignore_patterns(*bulky))
    link.symlink_to(library.name)
    return library


@functools.cache
def _program_digest(program: Path) -> str:
    return digest([program, DRIVER_C, DRIVER_RS])


def _compile(case: Case, entry: Entry, source: Path, library: Path) -> None:
    if entry.toolchain == "rustc":
        driver = source.with_name(DRIVER_RS.name)
        cpu = "default" if _dispatches(entry) else entry.cpu
        run(*rust_command(cpu), *rust_options(case), driver, "-o", library)
    else:
        link_c([compile_c(source, entry.toolchain, entry.cpu)], entry.toolchain, entry.cpu, library)


def _adapter(case: Case) -> str:
    if case.output == "probabilities":
        result, width = "m_output", "M_N_CLASSES"
        row, rows = "m_predict_proba(x, out)", "m_predict_proba_batch"
    else:
        result, width = "__typeof__(m_predict(0))", "1"
        row, rows = "(*(out) = m_predict(x))", "m_predict_batch"
    return (
        f'#include "model.h"\ntypedef m_input input;\ntypedef {result} result;\n'
        f"#define N_FEATURES M_N_FEATURES\n#define WIDTH {width}\n#define HAS_BATCH\n"
        f"#define predict_row(x, out) {row}\n#define predict_rows {rows}\n"
    )


def _check(case: Case, entry: Entry, library: Path) -> None:
    for work in ["row", "batch"]:
        share = agreement(case, Compiled(case, library), work, TOLERANCE)
        if share < 1:
            raise RuntimeError(f"{case.name}: {entry} is wrong on {1 - share:.3%} of rows ({work})")
