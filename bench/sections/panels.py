"""Absorbed effects against fixest, and many shrunk levels against lme4."""

import json
import math
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from ..database import Database, psql
from ..inputs import Inputs
from ..peers import run_r
from ..problem import MismatchError
from ..report import faster
from ..timing import Timing
from ..workload import Rows, Workloads

FIRMS = 4348

# fixest stops at a tolerance of 1e-6, which on the hard panel leaves about this.
TOLERANCE = 1e-4


def race(
    db: Database,
    table: str,
    formula: str,
    at_least: float,
    family: str = "gaussian",
    clusters: tuple[str, ...] = (),
) -> Rows:
    """Both sides give the first slope and its standard error, which must agree."""
    is_mixed = "(1 |" in formula
    options: dict[str, object] = {} if family == "gaussian" else {"family": family}
    if clusters:
        options["cluster"] = clusters
    function = "glm_fit" if "family" in options else "linreg_fit"
    call = f"{function}(t.*, '{formula}', '{json.dumps(options)}')"
    first = 1 + is_mixed
    seconds, ours = db.time(
        f"SELECT ARRAY[(m).coef[{first}], (m).std_err[{first}]] "
        f"FROM (SELECT {call} AS m FROM {table} t) fit"
    )

    with tempfile.TemporaryDirectory() as folder:
        rows = psql("-c", f"COPY {table} TO STDOUT (FORMAT csv, HEADER)")
        Path(folder, "rows.csv").write_bytes(rows)
        errors = "~" + "+".join(clusters) if clusters else "iid"
        threads = str(len(os.sched_getaffinity(0)))
        arguments = folder, formula.replace(":", "^"), family, errors, threads
        run_r("bench/panels.R", *arguments, wrapper=() if is_mixed else ("scripts/with-fixest",))
        peer_seconds, *theirs = np.fromfile(Path(folder, "result"))
    if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(ours, theirs, strict=True)):
        raise MismatchError(f"the slope and its error are {ours}, and the peer's {theirs}")
    shown = formula.replace("|", r"\|")
    case = f"`{shown}`, {db.value(f'SELECT count(*) FROM {table}'):,} rows"
    yield faster(case, seconds, Timing("lmer" if is_mixed else "fixest", peer_seconds), at_least)


def flights(inputs: Inputs) -> Rows:
    inputs.load_example("flights", "panels")
    formula = "arr_delay ~ dep_delay + air_time | tailnum + dest + month:day"
    yield from race(inputs.db, "flights", formula, 3, clusters=("tailnum", "dest"))


def trade(inputs: Inputs) -> Rows:
    inputs.load_example("trade", "panels")
    formula = "euros ~ log(dist_km) | origin + destination + product + year"
    yield from race(inputs.db, "trade", formula, 3, "poisson", ("origin", "destination"))


def panel(inputs: Inputs, is_hard: bool) -> str:
    """Each worker has ten years, at random firms or, in the hard panel, at consecutive ones."""
    count = inputs.rows(1_000_000)
    random = np.random.default_rng(1)
    worker, year = np.divmod(np.arange(count, dtype=np.int32), np.int32(10))
    firm = (np.arange(count) % FIRMS if is_hard else random.integers(FIRMS, size=count)).astype(
        np.int32
    )
    x = random.normal(size=count)
    effects = random.normal(size=count)[worker] + random.normal(size=FIRMS)[firm] + year / 10
    y = x + effects + random.normal(size=count)
    name = f"{'hard' if is_hard else 'easy'}_panel_{count}"
    return inputs.db.load(name, {"worker": worker, "year": year, "firm": firm, "x": x, "y": y})


def absorbed(is_hard: bool, inputs: Inputs) -> Rows:
    formula = "y ~ x | worker + firm + year"
    yield from race(inputs.db, panel(inputs, is_hard), formula, 10 if is_hard else 1.5)


def shrunk(inputs: Inputs) -> Rows:
    yield from race(inputs.db, panel(inputs, False), "y ~ x + (1 | worker)", 10)


WORKLOADS: Workloads = {
    "flights": flights,
    "trade": trade,
    "easy": partial(absorbed, False),
    "hard": partial(absorbed, True),
    "shrunk": shrunk,
}
