"""Marginal effects and influence over a million rows, against scoring the same rows.

All run in one process, with the model from a sub-select.
"""

from collections.abc import Callable
from functools import partial

from ..inputs import Data, Inputs, Shape
from ..problem import LABELS, Family, Problem, require_same
from ..report import costs
from ..timing import Timing
from ..workload import Rows, Workloads
from .evaluation import store_model

SHAPE = Shape(1_000_000, 19)
FAMILIES: tuple[Family, ...] = ("linear", "logistic")


def against_scoring(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db, data = inputs.db, source(inputs)
    rows = f"FROM {data.table} t"
    for family in FAMILIES:
        problem = Problem(data, family)
        prefix, features = problem.prefix, problem.features
        model = f"(SELECT model FROM {store_model(db, problem)})"
        labelled = features if data.terms else f"{LABELS[family]}, {features}"
        scoring, _ = db.time_serially(f"SELECT sum({prefix}_predict({model}, {features})) {rows}")
        base = Timing("scoring", scoring)

        margins = f"SELECT cardinality({prefix}_margins({model}, {features})) {rows}"
        seconds, count = db.time_serially(margins)
        require_same("the number of slopes", count, data.x.shape[1])
        yield costs(f"{problem.describe()}, margins", seconds, base, at_most=3)

        leverages = f"SELECT sum(({prefix}_influence({model}, {labelled})).leverage) {rows}"
        seconds, total = db.time_serially(leverages)
        require_same("the sum of the leverages", total, data.x.shape[1] + 1)
        yield costs(f"{problem.describe()}, influence", seconds, base, at_most=3)


WORKLOADS: Workloads = {
    "dense-array": partial(against_scoring, lambda inputs: inputs.array(SHAPE)),
    "dense-row": partial(against_scoring, lambda inputs: inputs.columns(SHAPE)),
}
