"""One way to time everything, ours and theirs."""

import signal
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Timing(NamedTuple):
    name: str
    seconds: float


def once(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(run: Callable[[], tuple[float, T]]) -> tuple[float, T]:
    """The fastest of three runs; of more if they are very short, and of fewer if they are long."""
    start = time.perf_counter()
    fastest, result = run()
    runs = 1
    while time.perf_counter() - start < (8 if runs < 3 else 0.5):
        fastest = min(fastest, run()[0])
        runs += 1
    return fastest, result


def limited(seconds: float, work: Callable[[], T]) -> T:
    """Raise TimeoutError once the time is up, as soon as the work is back in Python."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
