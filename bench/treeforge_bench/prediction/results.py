"""The times of one case, and the comparisons drawn from them."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass, field

from .cases import Case
from .contenders import Entry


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

    def best(self, work: str, cpu: str, keep: Callable[[Entry], bool]) -> Time | None:
        """Libraries come ready built, so they compete under any CPU flags."""
        times = [t for t in self.times if t.work == work and t.entry.cpu in (cpu, "")]
        return min((t for t in times if keep(t.entry)), key=lambda t: t.ns, default=None)

    def peer(self, work: str, cpu: str, tool: str | None = None) -> Time | None:
        """The best time of one peer, or of any."""
        return self.best(work, cpu, lambda e: not e.is_ours and tool in (None, e.tool))

    def ours(self, work: str, cpu: str, language: str, layout: str) -> Time | None:
        """Our best time in one layout."""
        return self.best(
            work,
            cpu,
            lambda e: e.is_ours and e.language == language and e.variant == layout,
        )

    def save_peers(self) -> None:
        """Keeps the peers' times for runs that time only Treeforge."""
        times = {(t.entry, t.work): t for t in [*self._saved_peers(), *self.times]}
        kept = [astuple(t) for t in times.values() if not t.entry.is_ours]
        (self.case.folder / "peer-times.json").write_text(json.dumps(kept))

    def recall_peers(self) -> None:
        self.times += self._saved_peers()

    def _saved_peers(self) -> list[Time]:
        file = self.case.folder / "peer-times.json"
        saved = json.loads(file.read_text()) if file.exists() else []
        return [Time(Entry(*entry), work, ns) for entry, work, ns in saved]


def ratio(slow: Time | None, fast: Time | None) -> float | None:
    return slow.ns / fast.ns if slow and fast else None
