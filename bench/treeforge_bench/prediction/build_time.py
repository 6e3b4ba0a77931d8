"""The time from a model file of 100,000 nodes to object code.

It is counted in CPU seconds, which is the wall time on one idle core.
"""

import functools
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..common import print_table, run, verdict
from . import ours
from .cases import BUILD_FOREST
from .contenders import OURS, Entry
from .limits import cpu_seconds
from .toolchains import C_COMPILERS, compile_c, rust_command

TARGET, AIM = 20, 100


def _measure(build: Callable[[str, Path], None], toolchain: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        began = cpu_seconds()
        build(toolchain, Path(scratch))
        return cpu_seconds() - began


def _build_ours(program: Path, toolchain: str, folder: Path) -> None:
    source = ours.generate(BUILD_FOREST, Entry(OURS, toolchain, "native", "auto"), program, folder)
    if toolchain == "rustc":
        # Through the driver, since rustc makes no code for inlinable functions that nothing calls.
        driver = ours.add_driver(BUILD_FOREST, source)
        run(
            *rust_command("native"),
            *ours.rust_options(BUILD_FOREST),
            "--emit=obj",
            driver,
            cwd=folder,
        )
    else:
        compile_c(source, toolchain, "native")


def peer_seconds() -> dict[str, float]:
    """TL2cgen's times with each compiler. They take minutes, so they are measured once."""
    saved = BUILD_FOREST.folder / "TL2cgen-seconds.json"
    if not saved.exists():
        from .generators import write_tl2cgen

        def build(compiler: str, folder: Path) -> None:
            write_tl2cgen(BUILD_FOREST, folder, "")
            for source in folder.glob("*.c"):
                compile_c(source, compiler, "native")

        saved.write_text(json.dumps({name: _measure(build, name) for name in C_COMPILERS}))
    return json.loads(saved.read_text())


def print_build_times(program: Path) -> None:
    peer = peer_seconds()
    ours.model_file(BUILD_FOREST)
    rows = [["TL2cgen", name, f"{seconds:.1f}", "", ""] for name, seconds in peer.items()]
    for toolchain in ours.TOOLCHAINS:
        seconds = _measure(functools.partial(_build_ours, program), toolchain)
        speedup = min(peer.values()) / seconds
        rows.append(
            [OURS, toolchain, f"{seconds:.2f}", f"{speedup:.0f}x", verdict(speedup >= TARGET)]
        )
    header = ["Tool", "Compiler", "CPU seconds", "Speed-up", f"Target {TARGET}x, aim {AIM}x"]
    print_table(header, rows, f"Model file to object code, {BUILD_FOREST.shape()['nodes']:,} nodes")
