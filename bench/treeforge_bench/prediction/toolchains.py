"""Builds generated code, with the timing loops, into shared libraries."""

import ctypes
import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..common import cache_dir, run

DRIVER_C = Path(__file__).with_name("driver.c")
DRIVER_RS = Path(__file__).with_name("driver.rs")
C_COMPILERS = ["gcc", "clang"]
#: The processor that each of our builds is for. Peers are always built for the native one.
PROCESSORS = {"default": None, "avx2": "x86-64-v3", "avx512": "native", "native": "native"}
NEEDED_FLAGS = {"avx2": " avx2", "avx512": " avx512vbmi"}
CPUS = ["default"] + [
    cpu for cpu, flag in NEEDED_FLAGS.items() if flag in Path("/proc/cpuinfo").read_text()
]


def digest(files: Iterable[Path], *words: str) -> str:
    """Names a build after everything that goes into it."""
    parts = [file.read_bytes() for file in sorted(files)] + [word.encode() for word in words]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def c_command(compiler: str, cpu: str) -> list[str]:
    command = [compiler, "-O3", "-fPIC", "-fvisibility=hidden"]
    return command + (cpu != "default") * [f"-march={PROCESSORS[cpu]}"]


def rust_command(cpu: str) -> list[str]:
    command = ["rustc", "--edition=2024", "-Copt-level=3", "-Ccodegen-units=1"]
    return command + (cpu != "default") * [f"-Ctarget-cpu={PROCESSORS[cpu]}"]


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


@functools.cache
def cold_timer() -> ctypes.CDLL:
    """The functions of cold.c."""
    source = Path(__file__).with_name("cold.c")
    library = cache_dir("prediction") / f"cold-{digest([source])}.so"
    if not library.exists():
        run(*c_command("gcc", "default"), "-shared", source, "-o", library)
    code = ctypes.CDLL(str(library))
    code.cold.restype = ctypes.c_int64
    return code
