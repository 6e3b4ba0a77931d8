"""Build C into a shared library for this processor, once, in the user's cache."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from treeforge._native import VERSION

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
#: Tuned for a Zen, gcc walks a tree a quarter slower.
NATIVE = ["-march=native", "-mtune=generic"] if IS_X86 else ["-mcpu=native"]
#: A fused multiply-add would round differently from the interpreter.
FLAGS = ["-O3", *NATIVE, "-ffp-contract=off", "-fPIC"]
#: Past this many bytes, the cache loses the libraries that have gone unused for longest.
CACHE_BYTES = 1 << 30
#: The folder may hold the user's own files too.
LIBRARY_NAME = "[0-9a-f]" * 64 + ".so"


def library(source: str, rebuild: bool = False) -> Path:
    """The library's path. A file there is always complete, and built from this very source."""
    command = [*_compiler(), *FLAGS]
    path = _cache() / f"{_digest(command, source)}.so"
    if rebuild or not path.exists():
        with _turn(path.with_suffix(".lock")):
            if rebuild or not path.exists():
                _build(command, source, path)
                _evict(beside=path)
    with suppress(OSError):
        os.utime(path)
    return path


def _evict(beside: Path) -> None:
    """A process that has loaded a library keeps it, and any other builds it again."""
    found = []
    for path in beside.parent.glob(LIBRARY_NAME):
        with suppress(OSError):
            status = path.stat()
            found.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for _, size, path in sorted(found, reverse=True):
        total += size
        if total > CACHE_BYTES and path != beside:
            with suppress(OSError):
                path.unlink()


def _compiler() -> list[str]:
    given = shlex.split(os.environ.get("CC", ""))
    # clang's walk of one tree is the faster by far.
    for name in given[:1] or ["clang", "cc", "gcc"]:
        if found := shutil.which(name):
            return [found, *given[1:]]
    cause = f"CC names {given[0]!r}, which is not installed" if given else "there is none on PATH"
    raise RuntimeError(f"compile() needs gcc or clang, but {cause}; predict() works without")


def _digest(command: list[str], source: str) -> str:
    """The compiler's macros name each instruction set that it may use, and the system."""
    version = _run([*command, "--version"])
    macros = sorted(_run([*command, "-dM", "-E", "-x", "c", os.devnull]).splitlines())
    identity = [VERSION, platform.machine(), platform.libc_ver(), command, version, macros]
    return hashlib.sha256(f"{identity}\n{source}".encode()).hexdigest()


def _cache() -> Path:
    given = os.environ.get("TREEFORGE_CACHE")
    folder = Path(given or platformdirs.user_cache_dir("treeforge", appauthor=False)).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = f"{error.strerror}; set TREEFORGE_CACHE to a folder for compiled models"
        raise OSError(error.errno, cause, str(folder)) from None
    status = folder.stat()
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        raise PermissionError(
            f"{folder}: other users can write here, so code from it is not loaded; make it yours "
            "alone, or set TREEFORGE_CACHE to a folder that is"
        )
    return folder


@contextmanager
def _turn(lock: Path) -> Iterator[None]:
    """Lets one of many workers build while the rest wait. Without locks, each builds its own."""
    with lock.open("w") as file:
        with suppress(ImportError, OSError):
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def _build(command: list[str], source: str, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        code, built = Path(folder, "model.c"), Path(folder, "model.so")
        code.write_text(source, encoding="utf-8")
        _run([*command, "-shared", str(code), "-o", str(built)])
        with built.open("rb+") as file:
            os.fsync(file.fileno())
        built.replace(path)


def _run(command: list[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{done.stderr[:2000]}")
    return done.stdout
