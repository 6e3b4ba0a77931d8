"""Builds the peers' generated code, and keeps what agrees with the source library."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path

from .cases import Case
from .contenders import Compiled, Contender, Entry, agreement
from .limits import within
from .toolchains import C_COMPILERS, DRIVER_C, compile_c, digest, link_c

# Peers that round thresholds or sum in f32 still compete, as long as they come this close.
TOLERANCE = 1e-3
LEAST_AGREEMENT = 0.99
# CPU seconds for generating, and for each compiler. A large model would take them hours.
SECONDS, SECONDS_IF_LARGE = 300, 20


@dataclass(frozen=True)
class Build:
    """A library to time, or the reason why there is none."""

    entry: Entry
    library: Path | None
    refusal: str = ""


def entries(case: Case) -> list[list[Entry]]:
    """The builds of the code generators, grouped by the source that they share."""
    groups = [
        [Entry(tool, compiler, "native") for compiler in C_COMPILERS]
        for tool in ["m2cgen", "TL2cgen", "emlearn"]
    ]
    variants = ["", "one block"] if case.kind == "ensemble" else [""]
    return groups + [[Entry("lleaves", "clang", "native", variant)] for variant in variants]


def check(case: Case, contender: Contender) -> str:
    """Why a peer's outputs rule it out, if they do."""
    share = agreement(case, contender, "batch", TOLERANCE)
    return f"differs on {1 - share:.0%} of the rows" if share < LEAST_AGREEMENT else ""


def build_all(case: Case, group: list[Entry]) -> list[Build]:
    seconds = SECONDS_IF_LARGE if case.is_large else SECONDS
    folder = _generate(case, group[0], seconds)
    if refusal := (folder / "refusal.txt").read_text():
        return [Build(group[0], None, refusal)]
    builds = []
    for entry in group:
        builds.append(_build(case, entry, folder, seconds))
        if builds[-1].refusal:
            break
    return builds


def _generate(case: Case, entry: Entry, seconds: int) -> Path:
    folder = case.folder / f"{entry.tool} {entry.variant}".strip().replace(" ", "-")
    if not folder.exists():
        from .generators import WRITERS

        part = folder.with_suffix(".part")
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir()
        refusal = within(seconds, lambda: WRITERS[entry.tool](case, part, entry.variant))
        (part / "refusal.txt").write_text(refusal)
        part.rename(folder)
    return folder


def _build(case: Case, entry: Entry, folder: Path, seconds: int) -> Build:
    key = digest([DRIVER_C, folder / "adapter.h"])
    library = folder / f"{entry.toolchain}-{key}.so"
    checked = library.with_suffix(".checked")
    if not checked.exists():
        steps = [
            functools.partial(compile_c, file, entry.toolchain, entry.cpu)
            for file in sorted(folder.glob("*.c"))
        ]
        refusal = within(seconds, *steps)
        if not refusal:
            objects = [*(step() for step in steps), *folder.glob("*.obj")]
            link_c(objects, entry.toolchain, entry.cpu, library)
            refusal = check(case, Compiled(case, library))
        checked.write_text(refusal)
    refusal = checked.read_text()
    return Build(entry, None if refusal else library, refusal)
