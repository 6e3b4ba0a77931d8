"""The times of one case, and the comparisons drawn from them."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from ..common import cache_dir
from .cases import Case
from .contenders import OURS, Entry

OTHERS_FILE = "others-times.json"


@dataclass(frozen=True)
class Time:
    """Nanoseconds a row."""

    entry: Entry
    work: str
    ns: float


@dataclass
class Results:
    case: Case
    times: list[Time] = field(default_factory=list)
    refusals: dict[str, str] = field(default_factory=dict)
    """Why each absent peer is absent."""

    def best(self, work: str, keep: Callable[[Entry], bool]) -> Time | None:
        times = (t for t in self.times if t.work == work and keep(t.entry))
        return min(times, key=lambda t: t.ns, default=None)

    def peer(self, work: str, tool: str | None = None) -> Time | None:
        """The best time of one peer, or of any."""
        return self.best(work, lambda e: e.is_peer and tool in (None, e.tool))

    def ours(
        self, work: str, cpu: str, language: str, layout: str = "auto", tool: str = OURS
    ) -> Time | None:
        """Our best time in one layout, or the baseline's."""
        wanted = (tool, cpu, language, layout)
        return self.best(work, lambda e: (e.tool, e.cpu, e.language, e.variant) == wanted)

    def save(self) -> None:
        """Keeps this run for `last`, and the others' times for runs that time only Treeforge."""
        run = {"times": [astuple(t) for t in self.times], "refusals": self.refusals}
        _last_run(self.case).write_text(json.dumps(run))
        if others := [t for t in self.times if not t.entry.is_ours]:
            newest = {(t.entry, t.work): astuple(t) for t in [*self._saved_others(), *others]}
            (self.case.folder / OTHERS_FILE).write_text(json.dumps(list(newest.values())))

    @staticmethod
    def last(case: Case) -> "Results":
        run = json.loads(_last_run(case).read_text())
        return Results(case, _times(run["times"]), run["refusals"])

    def recall_others(self) -> None:
        self.times += self._saved_others()

    def _saved_others(self) -> list[Time]:
        file = self.case.folder / OTHERS_FILE
        return _times(json.loads(file.read_text())) if file.exists() else []


def _last_run(case: Case) -> Path:
    return cache_dir("prediction", case.name) / "last-run.json"


def _times(saved: list[Any]) -> list[Time]:
    return [Time(Entry(*entry), work, ns) for entry, work, ns in saved]


def ratio(slow: Time | None, fast: Time | None) -> float | None:
    return slow.ns / fast.ns if slow and fast else None
