"""A limit on the CPU time that a peer may take to compile or convert one model."""

import multiprocessing
import resource
from collections.abc import Callable


class UnsupportedError(Exception):
    """A peer cannot take a model."""


def cpu_seconds() -> float:
    """What this process and its finished children have used."""
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def within(seconds: int, *steps: Callable[[], object]) -> str:
    """Does the steps in a child process, and says why if they cannot all be done in time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    began = cpu_seconds()
    late = f"not built within {seconds} CPU seconds"

    def attempt() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        try:
            for step in steps:
                step()
                if cpu_seconds() > seconds:
                    raise UnsupportedError(late)
        except UnsupportedError as reason:
            sender.send(str(reason))
        else:
            sender.send("")

    child = multiprocessing.get_context("fork").Process(target=attempt)
    child.start()
    child.join()
    if receiver.poll():
        return receiver.recv()
    # The kernel counts towards the limit in ticks, which can run ahead of this clock.
    if cpu_seconds() - began < seconds / 2:
        raise RuntimeError("a peer's build failed")
    return late
