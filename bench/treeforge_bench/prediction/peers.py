"""Builds the peers' generated code, and keeps what agrees with the source library."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from .cases import Case
from .contenders import Compiled, Contender, Entry, agreement
from .toolchains import C_COMPILERS, DRIVER_C, compile_c, digest, link_c

# Peers that round thresholds or sum in f32 still compete, as long as they come this close.
TOLERANCE = 1e-3
LEAST_AGREEMENT = 0.99


@dataclass(frozen=True)
class Build:
    """A library to time, or the reason why there is none."""

    entry: Entry
    library: Path | None
    refusal: str = ""


def entries(case: Case, cpus: list[str]) -> list[list[Entry]]:
    """The builds of the code generators, grouped by the source that they share."""
    groups = [
        [Entry(tool, compiler, cpu) for cpu in cpus for compiler in C_COMPILERS]
        for tool in ["m2cgen", "TL2cgen", "emlearn"]
    ]
    for variant in [""] if case.is_tree else ["", "one block"]:
        groups += [[Entry("lleaves", "clang", cpu, variant)] for cpu in cpus]
    return groups


def check(case: Case, contender: Contender) -> str:
    """Why a peer's outputs rule it out, if they do."""
    share = agreement(case, contender, "batch", TOLERANCE)
    return f"differs on {1 - share:.0%} of the rows" if share < LEAST_AGREEMENT else ""


def build_all(case: Case, group: list[Entry]) -> list[Build]:
    folder = _generate(case, group[0])
    if (folder / "refusal.txt").exists():
        return [Build(group[0], None, (folder / "refusal.txt").read_text())]
    builds = []
    for entry in group:
        builds.append(_build(case, entry, folder))
        if builds[-1].refusal:
            break
    return builds


def _generate(case: Case, entry: Entry) -> Path:
    # lleaves goes straight to machine code, so its output depends on the CPU.
    words = [entry.tool, entry.variant, entry.cpu if entry.tool == "lleaves" else ""]
    folder = case.folder / "-".join(filter(None, words)).replace(" ", "-")
    if not folder.exists():
        from .generators import WRITERS, UnsupportedError

        part = folder.with_suffix(".part")
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir()
        try:
            WRITERS[entry.tool](case, part, entry.variant, entry.cpu)
        except UnsupportedError as reason:
            (part / "refusal.txt").write_text(str(reason))
        part.rename(folder)
    return folder


def _build(case: Case, entry: Entry, folder: Path) -> Build:
    key = digest([DRIVER_C, folder / "adapter.h"])
    library = folder / f"{entry.toolchain}-{entry.cpu}-{key}.so"
    checked = library.with_suffix(".checked")
    if not checked.exists():
        objects = [compile_c(file, entry.toolchain, entry.cpu) for file in folder.glob("*.c")]
        link_c(sorted([*objects, *folder.glob("*.obj")]), entry.toolchain, entry.cpu, library)
        checked.write_text(json.dumps(check(case, Compiled(case, library))))
    refusal = json.loads(checked.read_text())
    return Build(entry, None if refusal else library, refusal)
