"""What each option, each set of kernels and each tenfold of rows adds to a plain fit."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import psycopg

from ..inputs import Data, Inputs, Shape
from ..problem import Problem, require_same
from ..report import Row, costs
from ..timing import Timing
from ..workload import ROOMY, Rows, Workloads

Options = list[dict[str, Any]]

EVERY_FIT: Options = [
    {"l2": 1},
    {"l2": 1, "standardize": False},
    {"l1": 10},
    {"l2": "cv"},
    {"l1": "cv"},
    {"solver": "gd", "max_iter": 100, "tol": 0},
    {"solver": "adagrad", "max_iter": 100, "tol": 0},
    {"intercept": False},
    {"errors": "none"},
    {"errors": "hc0"},
    {"errors": "hc3"},
    {"covariance": False},
    {"nulls": "impute"},
]
LOGISTIC: Options = [{"firth": True}, {"multinomial": True}, {"positive": False}]
BY_FORMULA: Options = [
    {"weights": "kind"},
    {"weights": "kind", "weight_type": "frequency"},
    {"cluster": "g"},
    {"missing": ["?", "NA"]},
    {"exact_text": True},
    {"reference": {"h": "type 3"}},
    {"unseen": "average"},
]


def array(rows: int, inputs: Inputs) -> Data:
    return inputs.array(Shape(rows, 30, seed=2))


def row(rows: int, inputs: Inputs) -> Data:
    table, frame, labels = inputs.mixed(rows, 100)
    return Data(table, frame.drop(columns="g"), labels, "x1 + x2 + x3 + x4 + x5 + h")


def both_families(data: Data, l2: float = 0) -> tuple[Problem, Problem]:
    return Problem(data, "logistic", l2), Problem(data, "linear", l2)


def each_option(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    inputs.db.run(ROOMY)
    data = source(inputs)
    for problem in both_families(data):
        base = Timing("no options", inputs.db.time(problem.query())[0])
        own = (LOGISTIC if problem.family == "logistic" else []) + (
            BY_FORMULA if data.terms else []
        )
        for options in EVERY_FIT + own:
            seconds, _ = inputs.db.time(problem.query(**options))
            yield costs(f"{problem.describe()}, `{json.dumps(options)}`", seconds, base)


def kernels(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db = inputs.db
    db.run(ROOMY)
    for problem in both_families(source(inputs), l2=1):
        db.run("SET pgfit.kernels = 'auto'")
        automatic, expected = db.time(problem.query())
        for name in "avx512", "avx2", "plain":
            case = f"{problem.describe()}, {name}"
            try:
                db.run(f"SET pgfit.kernels = '{name}'")
            except psycopg.errors.InvalidParameterValue:
                yield Row(f"{case}: not on this processor")
                continue
            seconds, loss = db.time(problem.query())
            require_same(f"the loss with {name}", loss, expected, 1e-12)
            yield costs(case, seconds, Timing("auto", automatic))


def growth(source: Callable[[int, Inputs], Data], inputs: Inputs) -> Rows:
    inputs.db.run(ROOMY)
    small, large = source(200_000, inputs), source(2_000_000, inputs)
    for problem in both_families(large):
        base, _ = inputs.db.time(replace(problem, data=small).query())
        seconds, _ = inputs.db.time(problem.query())
        yield costs(problem.describe(), seconds, Timing("a tenth of the rows", base), at_most=12)


def clustered_dummies(inputs: Inputs) -> Rows:
    """The flights' aircraft, destinations and days as about 4,500 plain dummies."""
    db = inputs.db
    db.run(ROOMY)
    inputs.load_example("flights", "panels")
    planes = inputs.rows(4043, at_least=600)
    table = db.derive(
        f"flights_dummies_{planes}",
        f"""SELECT arr_delay, dep_delay, air_time, tailnum, dest, month || '/' || day AS date
            FROM flights
            WHERE tailnum IN (SELECT DISTINCT tailnum FROM flights ORDER BY 1 LIMIT {planes})""",
    )

    def seconds(**options: str) -> float:
        formula = "arr_delay ~ dep_delay + air_time + tailnum + dest + date"
        call = f"linreg_fit(t.*, '{formula}', '{json.dumps(options)}')"
        return db.time(f"SELECT ({call}).loss FROM {table} t")[0]

    base = Timing("classical errors", seconds())
    for column in "tailnum", "dest":
        case = f"flights as dummies, clustered by {column}"
        yield costs(case, seconds(cluster=column), base, at_most=2)


WORKLOADS: Workloads = {
    "array-small": partial(each_option, partial(array, 1000)),
    "array-large": partial(each_option, partial(array, 500_000)),
    "row-small": partial(each_option, partial(row, 1000)),
    "row-large": partial(each_option, partial(row, 500_000)),
    "clustered-dummies": clustered_dummies,
    "kernels-array": partial(kernels, partial(array, 500_000)),
    "kernels-row": partial(kernels, partial(row, 500_000)),
    "growth-array": partial(growth, array),
    "growth-row": partial(growth, row),
}
