"""A fit for each row of a window, whose cost should not depend on the width of a linear frame."""

from collections.abc import Callable
from functools import partial

from ..database import Database
from ..inputs import MIXED_TERMS, Data, Inputs, Shape, from_frame
from ..problem import Problem, require_same
from ..report import Row, costs, duration
from ..timing import Timing
from ..workload import Rows, Workloads

NARROW = 30
WIDTHS = (250, 2_500)
AT_MOST = 1.5


def seconds_for(db: Database, problem: Problem, width: int | None) -> float:
    """Time a window of so many rows, or a growing one, and check its last fit by the aggregate."""
    table, call, count = problem.data.table, problem.call(), problem.data.x.shape[0]
    ordered = db.derive(f"{table}_numbered", f"SELECT row_number() OVER () AS i, * FROM {table}")
    db.run(f"CREATE INDEX IF NOT EXISTS {ordered}_i ON {ordered} (i)")
    start = f"{width - 1} PRECEDING" if width else "UNBOUNDED PRECEDING"
    fits = f"SELECT i, {call} OVER (ORDER BY i ROWS {start}) AS model FROM {ordered} t"
    seconds, loss = db.time(f"SELECT max((model).loss) FILTER (WHERE i = {count}) FROM ({fits}) w")
    last = f"SELECT ({call}).loss FROM {ordered} t WHERE i > {count - (width or count)}"
    require_same("the last frame's loss", loss, db.value(last))
    return seconds


def linear(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db, problem = inputs.db, Problem(source(inputs), "linear")
    narrow = Timing(f"frames of {NARROW}", seconds_for(db, problem, NARROW))
    for width in (*WIDTHS, None):
        frames = f"frames of {width:,}" if width else "growing frames"
        seconds = seconds_for(db, problem, width)
        yield costs(f"{problem.describe()}, {frames}", seconds, narrow, AT_MOST)


def logistic(inputs: Inputs) -> Rows:
    """Each fit reads all of its frame, so there is no goal."""
    problem = Problem(inputs.columns(Shape(10_000, 5)), "logistic")
    for width in WIDTHS:
        seconds = seconds_for(inputs.db, problem, width)
        yield Row(f"{problem.describe()}, frames of {width:,}", duration(seconds))


def categories(inputs: Inputs) -> Data:
    """So few levels that a narrow frame has nearly all the terms of a wide one."""
    return from_frame(*inputs.mixed(50_000, 4), MIXED_TERMS)


WORKLOADS: Workloads = {
    "columns": partial(linear, lambda inputs: inputs.columns(Shape(100_000, 5))),
    "array": partial(linear, lambda inputs: inputs.array(Shape(50_000, 20))),
    "categories": partial(linear, categories),
    "logistic": logistic,
}
