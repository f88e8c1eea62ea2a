"""How long a fit at the limit of 5,000 terms takes to end, at the worst moment to cancel it.

A backend answers a request to log its memory just where it would notice a cancel, and carries on.
So one run, asked again and again, shows its longest deaf stretch.  A second is cancelled there.
"""

import os
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from psycopg.errors import QueryCanceled

from ..database import Database
from ..inputs import Inputs
from ..report import under
from ..workload import Rows, Workloads

GOAL_MS = 250

# Seconds for which a fit is watched.
HORIZON = 30

# The rows, and the features of row i.
NOISE = "ARRAY(SELECT hashint4(i * 5000 + j) / 2 ^ 31 FROM generate_series(1, 4999) j)"
DESIGNS = {
    "dense": (5_500, NOISE),
    "deficient": (500, NOISE),
    "levels": (200_000, "'level ' || i % 4999"),
}


def seconds_to_cancel(db: Database, running: Future[None]) -> float:
    start = time.perf_counter()
    db.connection.cancel()
    with suppress(QueryCanceled):
        running.result()
    db.run("SELECT")
    return time.perf_counter() - start


def deaf_stretches(db: Database, query: str) -> list[tuple[float, float]]:
    """How long each request waited, and when in the query it was made."""
    request = f"SELECT pg_log_backend_memory_contexts({db.connection.info.backend_pid})".encode()
    log = Path(os.environ["PGHOST"], "log")
    stretches = []
    with db.connect() as watcher, ThreadPoolExecutor() as pool:
        running, start = pool.submit(db.run, query), time.perf_counter()
        while not wait([running], timeout=0.01).done and time.perf_counter() < start + HORIZON:
            size, asked = log.stat().st_size, time.perf_counter()
            watcher.execute(request)
            while log.stat().st_size == size and not running.done():
                time.sleep(0.002)
            stretches.append((time.perf_counter() - asked, asked - start))
        seconds_to_cancel(db, running)
    return stretches


def cancel(design: str, call: str, inputs: Inputs) -> Rows:
    db = inputs.db
    count, x = DESIGNS[design]
    rows = f"SELECT i, (hashint4(-i) > 0)::int AS y, {x} AS x FROM generate_series(1, {count}) i"
    query = f"SELECT ({call}).n FROM {db.derive(f'cancel_{design}', rows)} t"

    stretches = deaf_stretches(db, query)
    longest, moment = max(stretches)
    where = f"{moment:.2f} s into {sum(stretches[-1]):.2f} s"
    yield under(f"the longest deaf stretch, {where}", 1000 * longest, GOAL_MS, "ms")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(db.run, query)
        wait([running], timeout=moment)
        yield under("a cancel at that time", 1000 * seconds_to_cancel(db, running), GOAL_MS, "ms")


CALLS = {
    "linear": "linreg_fit(t.*, 'y ~ x')",
    "hc3": """linreg_fit(t.*, 'y ~ x', '{"errors": "hc3"}')""",
    "logistic": "logreg_train(t.*, 'y ~ x')",
    "clustered": """logreg_train(t.*, 'y ~ x', '{"cluster": "i"}')""",
    "lasso": """logreg_train(t.*, 'y ~ x', '{"l1": 1}')""",
}
WORKLOADS: Workloads = {
    f"{design}-{name}": partial(cancel, design, call)
    for design in DESIGNS
    for name, call in CALLS.items()
}
