"""Fits on more rows than pgfit.work_mem holds: their private memory, and what spilling costs."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..database import Database
from ..inputs import Inputs, Shape
from ..problem import Family, MismatchError, Problem, require_same
from ..report import costs, under
from ..timing import Timing
from ..workload import Rows, Workloads

BUDGET_MB = 64
TIGHT = f"SET pgfit.work_mem = '{BUDGET_MB}MB'"
NO_NODE = "SET pgfit.enable_scan = off"
ONE_WORKER = "SET max_parallel_workers_per_gather = 1"

# Ten copies are 2.2 GB of features.
TENTH = Shape(280_000, 100)


def private_mb(pid: int) -> float:
    """Resident memory that is neither shared nor a mapped file; 0 once the process has ended."""
    with suppress(OSError):
        if match := re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(match[1]) / 1024
    return 0


def peak_mb(db: Database, query: str) -> float:
    """The peak of the backend with its workers.  Watching takes a core, so this run is untimed."""
    backend = db.connection.info.backend_pid
    family = f"SELECT pid FROM pg_stat_activity WHERE {backend} IN (pid, leader_pid)".encode()
    peak = 0.0
    with db.connect() as watcher, ThreadPoolExecutor() as pool:
        running = pool.submit(db.run, query)
        while not running.done():
            peak = max(peak, sum(private_mb(pid) for (pid,) in watcher.execute(family)))
            time.sleep(0.002)
        running.result()
    return peak


def require_plan(db: Database, query: str, node: str) -> None:
    if node not in str(db.value(f"EXPLAIN (FORMAT json) {query}")):
        raise MismatchError(f"the plan has no {node}")


def spill(family: Family, options: dict[str, str], parallel: bool, inputs: Inputs) -> Rows:
    db, tenth = inputs.db, inputs.array(TENTH)
    copies = f"SELECT t.* FROM generate_series(1, 10), {tenth.table} t"
    whole = replace(tenth, table=db.derive(f"{tenth.table}_ten_times", copies))
    query = Problem(whole, family).query("coef", **options)
    db.run(ONE_WORKER if parallel else NO_NODE)
    require_plan(db, query, "Custom Scan" if parallel else "Aggregate")
    processes = 2 if parallel else 1

    db.run(TIGHT)
    case = f"{10 * tenth.x.nbytes / 1e9:.2f} GB in {BUDGET_MB} MB"
    peak = peak_mb(db, query) / processes
    yield under(f"{case}: private memory for each process", peak, 2 * BUDGET_MB, "MB")
    seconds, coef = db.time(query)
    tenth_seconds, _ = db.time(Problem(tenth, family).query("coef", **options))

    db.run("SET pgfit.work_mem = '4GB'")
    in_memory, expected = db.time(query)
    require_same("a coefficient", coef, expected, 1e-9)
    yield costs(case, seconds, Timing("all in memory", in_memory), at_most=2.5)
    yield costs(case, seconds, Timing("a tenth of the rows", tenth_seconds), at_most=12)


def groups(family: Family, inputs: Inputs) -> Rows:
    db, count = inputs.db, inputs.rows(100_000)
    data = inputs.array(Shape(4_000_000, 5))
    numbered = f"SELECT row_number() OVER () % {count} AS grp, * FROM {data.table}"
    problem = Problem(replace(data, table=db.derive(f"{data.table}_grouped", numbered)), family)
    query = f"SELECT count(loss) FROM ({problem.query()} GROUP BY grp) fits"

    # With room for the hash table, the server keeps every group's state at once.
    db.run("SET enable_sort = off; SET work_mem = '4GB'; SET max_parallel_workers_per_gather = 0")
    db.run(TIGHT)
    db.run(NO_NODE)
    require_plan(db, query, "Hashed")
    case = f"{count:,} interleaved groups in {BUDGET_MB} MB: private memory"
    yield under(case, peak_mb(db, query), BUDGET_MB + count * 4 / 1024, "MB")


WORKLOADS: Workloads = {
    "logistic": partial(spill, "logistic", {}, False),
    "linear-hc3": partial(spill, "linear", {"errors": "hc3"}, False),
    "parallel-logistic": partial(spill, "logistic", {}, True),
    "parallel-linear-hc3": partial(spill, "linear", {"errors": "hc3"}, True),
    "groups-logistic": partial(groups, "logistic"),
    "groups-linear": partial(groups, "linear"),
}
