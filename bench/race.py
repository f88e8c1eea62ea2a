"""Find the fastest peer that reaches our objective."""

import logging
import warnings
from collections.abc import Iterable
from functools import partial

from . import report
from .database import Database
from .peers import Grid, Peer, python_peers
from .problem import SAME, MismatchError, Problem
from .timing import Timing, apart, best, limited
from .workload import Rows

log = logging.getLogger(__name__)

# The seconds that a peer may take before there is a time to beat.
PEER_LIMIT = 90


def loosest_tolerance(peer: Peer, problem: Problem, loss: float, limit: float) -> float | None:
    """A peer is asked for no more precision than it needs to reach our objective."""
    for tolerance in peer.tolerances:
        seconds, coef = limited(limit, partial(peer.fit, tolerance, None))
        gap = problem.objective(coef) / loss - 1
        log.info("%s at %g: %.3f s, %.1e from our objective", peer.name, tolerance, seconds, gap)
        if gap < -SAME:
            raise MismatchError(f"{peer.name} found an objective lower by {-gap:.1e}")
        if gap <= SAME:
            return tolerance
    return None


def time_peer(peer: Peer, problem: Problem, loss: float, grid: Grid, limit: float) -> float | None:
    with warnings.catch_warnings(action="ignore"):
        tolerance = loosest_tolerance(peer, problem, loss, limit)
        if not tolerance:
            return None
        return best(partial(limited, limit, partial(peer.fit, tolerance, grid)))[0]


def fastest(peers: Iterable[Peer], problem: Problem, loss: float, grid: Grid = None) -> Timing:
    """With a grid, time each peer's search, at the tolerance that its single fit needs."""
    times: list[Timing] = []
    unfinished: list[Timing] = []
    for peer in peers:
        # Generous, so that a slow first run or a busy moment drops no winner.
        limit = min((2 * time.seconds + 1 + peer.overhead for time in times), default=PEER_LIMIT)
        try:
            if seconds := apart(partial(time_peer, peer, problem, loss, grid, limit)):
                times.append(Timing(peer.name, seconds))
                log.info("%s: %.3f s", *times[-1])
        except TimeoutError:
            log.info("%s: given up after %.1f s", peer.name, limit)
            unfinished.append(Timing(f"{peer.name}, stopped unfinished", limit))
    if not times and not unfinished:
        raise MismatchError("no peer reached our objective")
    return min(times or unfinished, key=lambda time: time.seconds)


def race(
    db: Database, problem: Problem, at_least: float, peers: Iterable[Peer] | None = None
) -> report.Row:
    seconds, loss = db.time(problem.query())
    scan, _ = db.time_serially(problem.scan())
    winner = fastest(peers or python_peers(problem), problem, loss)
    return report.faster(problem.describe(), seconds, winner, at_least, scan)


def race_twice(db: Database, problem: Problem, stock: float | None, buffered: float) -> Rows:
    """On the stock server, and then with the table in shared buffers, each with its own goal."""
    seconds, loss = db.time(problem.query())
    scan, _ = db.time_serially(problem.scan())
    winner = fastest(python_peers(problem), problem, loss)
    yield report.faster(problem.describe(), seconds, winner, stock, scan)
    yield race_buffered(db, problem, winner, buffered)


def race_buffered(db: Database, problem: Problem, peer: Timing, at_least: float) -> report.Row:
    with db.buffered(problem.data.table):
        seconds, _ = db.time(problem.query())
        floor, _ = db.time(problem.page_scan())
    return report.faster("the same, in shared buffers", seconds, peer, at_least, floor)
