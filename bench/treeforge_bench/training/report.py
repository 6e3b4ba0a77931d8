"""Cells that the sections share, and the targets that they measure."""

from typing import NamedTuple

from ..common import print_table, verdict


class Target(NamedTuple):
    """A ratio that must reach `least`, with `aim` beyond that."""

    work: str
    measured: float
    least: float
    aim: float | None = None


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def print_targets(targets: list[Target]) -> None:
    def goal(measured: float, ratio: float | None) -> str:
        return f"{ratio:g}x, {verdict(measured >= ratio)}" if ratio else ""

    rows = [
        [work, times(measured), goal(measured, least), goal(measured, aim)]
        for work, measured, least, aim in targets
    ]
    print_table(["Work", "Measured", "Must reach", "Aim"], rows, "Targets")
