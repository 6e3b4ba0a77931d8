"""The size of each model's C source."""

import tempfile
from pathlib import Path

from ..common import print_table, verdict
from . import ours
from .cases import Case
from .contenders import OURS, Entry

#: Bytes a node.
TARGET = 30


def print_source_sizes(cases: list[Case], program: Path) -> None:
    rows = []
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            entry = Entry(OURS, "gcc", "default", "auto")
            size = ours.generate(case, entry, program, Path(scratch)).stat().st_size
        each = size / case.shape()["nodes"]
        rows.append([case.name, f"{size / 1e6:.2f}", f"{each:.0f}", verdict(each <= TARGET)])
    print_table(["Model", "MB", "Bytes a node", f"Target {TARGET}"], rows, "C source")
