"""Times contenders in turn, so that a change in the machine's pace falls on all of them."""

import statistics
import time
from collections.abc import Hashable, Mapping
from typing import TypeVar

from .contenders import Contender, Library

ROUNDS = 5
TURN_NS = 8_000_000
# A batch of this many rows hides any library's cost for each call.
LEAST_BATCH = 8_192
LEAST_ROWS = 1_024
LEAST_LIBRARY_CALLS = 4

Key = TypeVar("Key", bound=Hashable)


class Stopwatch:
    """One contender at one work. Each turn goes on to fresh rows, so branches cannot be learnt."""

    def __init__(self, contender: Contender, work: str, size: int | None = None) -> None:
        """`size` is the rows in each batch; by default, all the rows of a turn."""
        self.contender, self.work, self.size = contender, work, size
        self.total, self.start = len(contender.rows), 0
        rows_a_call = (size or LEAST_BATCH) if work == "batch" else 1
        least = LEAST_LIBRARY_CALLS if isinstance(contender, Library) else LEAST_ROWS
        self.count, self.passes = max(rows_a_call, least), 1
        self.warm_up = least
        self.times: list[float] = []

    def calibrate(self) -> None:
        """Warms up, and makes a turn last about TURN_NS."""
        wanted = TURN_NS / self.turn()
        while 2 * self.count <= min(wanted, self.total):
            self.count *= 2
        self.passes = max(1, round(wanted / self.count))

    def turn(self) -> float:
        """Nanoseconds a row."""
        # The last contender has left its own code and tables in the caches.
        self._advance(self.warm_up)
        began = time.perf_counter_ns()
        for _ in range(self.passes):
            self._advance(self.count)
        return (time.perf_counter_ns() - began) / (self.passes * self.count)

    def _advance(self, count: int) -> None:
        self.start = self.start if self.start + count <= self.total else 0
        self.contender.run(self.work, self.start, count, self.size or count)
        self.start += count


def race(stopwatches: Mapping[Key, Stopwatch], rounds: int = ROUNDS) -> dict[Key, float]:
    """The median nanoseconds a row of each stopwatch."""
    for stopwatch in stopwatches.values():
        stopwatch.calibrate()
    for _ in range(rounds):
        for stopwatch in stopwatches.values():
            stopwatch.times.append(stopwatch.turn())
    return {key: statistics.median(stopwatch.times) for key, stopwatch in stopwatches.items()}
