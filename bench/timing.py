"""One way to time everything, ours and theirs."""

import faulthandler
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")

# The seconds for which to repeat a run.  The sections that time hundreds of cases are brief,
# though less so with a baseline, on which many ratios rest.
PATIENCE = 2
BRIEF = 0.005
BASELINE = 0.05


class Timing(NamedTuple):
    name: str
    seconds: float


def once(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(run: Callable[[], tuple[float, T]], patience: float = PATIENCE) -> tuple[float, T]:
    """The fastest run.  It is repeated for `patience` seconds, or four times that to get three."""
    start = time.perf_counter()
    fastest, result = run()
    runs = 1
    while time.perf_counter() - start < patience * (4 if runs < 3 else 1):
        fastest = min(fastest, run()[0])
        runs += 1
    return fastest, result


def limited(seconds: float, work: Callable[[], T]) -> T:
    """Raise TimeoutError once the time is up, or end the process if it is stuck outside Python."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds + 1, exit=True, file=nowhere)
        try:
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.cancel_dump_traceback_later()


def apart(work: Callable[[], T]) -> T:
    """Do work that calls `limited` in a process of its own."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report() -> None:
        try:
            sender.send((work(), None))
        except Exception as error:
            sender.send((None, error))

    process = context.Process(target=report)
    process.start()
    sender.close()
    result: T
    try:
        result, error = receiver.recv()
    except EOFError:
        raise TimeoutError from None
    finally:
        process.join()
    if error:
        raise error
    return result
