"""Times contenders in turn, so that a change in the machine's pace falls on all of them."""

import statistics
import time
from collections.abc import Hashable, Mapping
from typing import TypeVar

from .contenders import Compiled, Contender
from .toolchains import cold_timer

ROUNDS = 5
TURN_NS = 8_000_000
# A batch of this many rows hides any library's cost for each call. Slow code gets fewer.
BATCH = 8_192
LEAST_BATCH = 256
LONGEST_BATCH_NS = 120_000_000
LEAST_CALLS = 4

Key = TypeVar("Key", bound=Hashable)


class Stopwatch:
    """One contender at one work. Each turn goes on to fresh rows, so branches cannot be learnt."""

    def __init__(
        self, contender: Contender, work: str, size: int | None = None, turn_ns: int = TURN_NS
    ) -> None:
        """`size` is the rows in each batch; by default, all the rows of a turn."""
        self.contender, self.work, self.size, self.turn_ns = contender, work, size, turn_ns
        self.total, self.start = len(contender.rows), 0
        self.count, self.passes = (size or LEAST_BATCH) if work == "batch" else LEAST_CALLS, 1
        self.times: list[float] = []
        # Cold calls are too few to bring a model's tables back into the shared cache.
        is_cold = work == "cold"
        self.warmer = Stopwatch(contender, "row", turn_ns=turn_ns // 4) if is_cold else None

    def calibrate(self) -> None:
        """Warms up, and makes a turn last about `turn_ns`."""
        if self.warmer:
            self.warmer.calibrate()
        self._advance(1)
        while True:
            began = time.perf_counter_ns()
            self._advance(self.count)
            taken = time.perf_counter_ns() - began
            short_batch = self.work == "batch" and not self.size and self.count < BATCH
            room = (LONGEST_BATCH_NS if short_batch else self.turn_ns) / taken
            if room < 2 or 2 * self.count > self.total:
                break
            self.count *= 4 if room >= 8 and 4 * self.count <= min(self.total, BATCH) else 2
        self.passes = max(1, round(self.turn_ns / taken))

    def turn(self) -> float:
        """Nanoseconds a row."""
        cold_timer().clear_registers()
        # The last contender has left its own code and tables in the caches.
        if self.warmer:
            if isinstance(self.contender, Compiled):
                self.contender.move()
            self.warmer.turn()
        self._advance(max(1, self.count // 4))
        taken = sum(self._advance(self.count) for _ in range(self.passes))
        return taken / (self.passes * self.count)

    def _advance(self, count: int) -> int:
        """Predicts the next rows, and returns the nanoseconds that count."""
        start = self.start if self.start + count <= self.total else 0
        self.start = start + count
        if self.work == "cold":
            return self.contender.cold(start, count)
        began = time.perf_counter_ns()
        self.contender.run(self.work, start, count, self.size or count)
        return time.perf_counter_ns() - began


def race(stopwatches: Mapping[Key, Stopwatch], rounds: int = ROUNDS) -> dict[Key, float]:
    """The median nanoseconds a row of each stopwatch."""
    for stopwatch in stopwatches.values():
        stopwatch.calibrate()
    # Each goes on from the last one's rows, or it would find them in a cache that the last filled.
    start = 0
    for _ in range(rounds):
        for stopwatch in stopwatches.values():
            stopwatch.start = start
            stopwatch.times.append(stopwatch.turn())
            start = stopwatch.start
    return {key: statistics.median(stopwatch.times) for key, stopwatch in stopwatches.items()}
