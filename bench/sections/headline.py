"""Whole queries against the fastest peer's fit alone."""

from functools import partial

import numpy as np
import statsmodels.api as sm

from ..database import Array
from ..inputs import Data, Inputs, Shape, draw
from ..peers import python_peers, ridge
from ..problem import Family, Problem, require_same
from ..race import fastest, race, race_buffered, race_twice
from ..report import costs, faster, under
from ..timing import Timing, best, once
from ..workload import ROOMY, Rows, Workloads

WIDE = Shape(500_000, 100)
TALL = Shape(2_000_000, 20)


def census_array(inputs: Inputs) -> Rows:
    yield race(inputs.db, Problem(inputs.census, "logistic", l2=1), at_least=12)


def census_raw(inputs: Inputs) -> Rows:
    yield race(inputs.db, Problem(inputs.census_raw(), "logistic", l2=1), at_least=15)


def census_columns(inputs: Inputs) -> Rows:
    yield race(inputs.db, Problem(inputs.census_wide, "logistic", l2=1), at_least=3.5)


def census_defaults(inputs: Inputs) -> Rows:
    seconds, status = inputs.db.time(Problem(inputs.census, "logistic").query("status"))
    penalised, _ = inputs.db.time(Problem(inputs.census, "logistic", l2=1).query())
    yield costs(f"no options: {status}", seconds, Timing("`l2` 1", penalised), at_most=3)


def census_linear(inputs: Inputs) -> Rows:
    # The peers need a penalty, since the columns are collinear.
    data = inputs.census_raw("target", "weeks worked in year")
    yield race(inputs.db, Problem(data, "linear", l2=1), at_least=3)
    # With one too small to show in the loss, they can be compared with our default fit.
    peers = python_peers(Problem(data, "linear", l2=1e-5))
    yield race(inputs.db, Problem(data, "linear"), 3, peers)


def logistic(shape: Shape, inputs: Inputs) -> Rows:
    inputs.db.run(ROOMY)
    yield from race_twice(inputs.db, Problem(inputs.array(shape), "logistic"), 5, 6)


def linear(shape: Shape, inputs: Inputs) -> Rows:
    db, problem = inputs.db, Problem(inputs.array(shape), "linear")
    seconds, loss = db.time(problem.query())
    scan, _ = db.time_serially(problem.scan())
    peer = fastest([ridge(problem)], problem, loss)
    export, _ = best(lambda: once(lambda: db.export(problem.data.table, "target")))
    yield faster(problem.describe(), seconds, peer, 2.5, scan)
    yield faster("the same", seconds, Timing("export and that fit", export + peer.seconds), 10)
    yield race_buffered(db, problem, peer, 3.5)


def statsmodels_loop(family: Family, groups: list[tuple[Array, Array]]) -> float:
    """Fit each group with its standard errors, and return the sum of the losses."""
    total = 0.0
    for x, y in groups:
        fit = sm.OLS(y, x).fit() if family == "linear" else sm.Logit(y, x).fit(disp=False)
        _ = fit.bse
        total += (fit.ssr / 2 if family == "linear" else -fit.llf) / len(y)
    return total


def groups(family: Family, inputs: Inputs) -> Rows:
    count, size = inputs.rows(10_000, at_least=20), 100
    shape = Shape(count * size, 5)
    x, labels = draw(shape)
    group = np.arange(shape.rows, dtype=np.int32) % count
    table = inputs.load("groups", shape, {**labels, "grp": group, "x": x})
    problem = Problem(Data(table, x, labels), family)

    seconds, loss = inputs.db.time(f"SELECT sum(loss) FROM ({problem.query()} GROUP BY grp) fits")
    scan, _ = inputs.db.time_serially(f"SELECT count(sum) FROM ({problem.scan()} GROUP BY grp) g")
    parts = [(sm.add_constant(x[g::count]), problem.y[g::count].copy()) for g in range(count)]
    loop, their_loss = best(lambda: once(lambda: statsmodels_loop(family, parts)))
    require_same("the total loss", loss, their_loss)
    case = f"{count:,} groups of {size} x {shape.features}"
    goal = 10 if family == "logistic" else 5
    yield faster(case, seconds, Timing("statsmodels loop", loop), goal, scan)


def small(inputs: Inputs) -> Rows:
    shape = Shape(200, 5)
    for form, data in ("array", inputs.array(shape)), ("row", inputs.columns(shape)):
        count, _ = inputs.db.time(f"SELECT count(*) FROM {data.table}")
        for problem in Problem(data, "logistic"), Problem(data, "linear"):
            seconds, _ = inputs.db.time(problem.query())
            case = f"{problem.describe()}, {form} form, beyond `count(*)`"
            yield under(case, (seconds - count) * 1000, 1, "ms")


WORKLOADS: Workloads = {
    "census-array": census_array,
    "census-raw": census_raw,
    "census-columns": census_columns,
    "census-defaults": census_defaults,
    "census-linear": census_linear,
    "logistic-wide": partial(logistic, WIDE),
    "logistic-tall": partial(logistic, TALL),
    "linear-wide": partial(linear, WIDE),
    "linear-tall": partial(linear, TALL),
    "groups-logistic": partial(groups, "logistic"),
    "groups-linear": partial(groups, "linear"),
    "small": small,
}
