"""Builds generated code, with the timing loops, into shared libraries."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..common import run

DRIVER_C = Path(__file__).with_name("driver.c")
DRIVER_RS = Path(__file__).with_name("driver.rs")
C_COMPILERS = ["gcc", "clang"]
CPUS = ["native", "default"]


def digest(files: Iterable[Path], *words: str) -> str:
    """Names a build after everything that goes into it."""
    parts = [file.read_bytes() for file in sorted(files)] + [word.encode() for word in words]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def c_command(compiler: str, cpu: str) -> list[str]:
    return [compiler, "-O3", "-fPIC", "-fvisibility=hidden"] + (cpu == "native") * ["-march=native"]


def rust_command(cpu: str) -> list[str]:
    command = ["rustc", "--edition=2024", "-Copt-level=3", "-Ccodegen-units=1"]
    return command + (cpu == "native") * ["-Ctarget-cpu=native"]


def compile_c(source: Path, compiler: str, cpu: str) -> Path:
    """The object file for a source file, which is built once."""
    built = source.with_suffix(f".{compiler}-{cpu}.o")
    if not built.exists():
        nesting = (compiler == "clang") * ["-fbracket-depth=4096"]
        run(*c_command(compiler, cpu), *nesting, "-c", source, "-o", built.with_suffix(".part"))
        built.with_suffix(".part").rename(built)
    return built


def link_c(objects: list[Path], compiler: str, cpu: str, library: Path) -> None:
    """Links objects with the timing loops, through the adapter.h beside `library`."""
    command = [*c_command(compiler, cpu), "-shared", "-Wl,-Bsymbolic", f"-I{library.parent}"]
    run(*command, DRIVER_C, *objects, "-lm", "-o", library)
