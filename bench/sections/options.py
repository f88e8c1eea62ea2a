"""What each option, kind of term and family adds to a plain fit, through each interface."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import psycopg

from ..assorted import (
    Fit,
    Sizes,
    assorted,
    assorted_arrays,
    by_size,
    glm,
    scaled,
    sizes_row,
    time_each,
)
from ..inputs import Inputs
from ..problem import require_same
from ..report import Row, costs
from ..timing import BASELINE, BRIEF, Timing
from ..workload import ROOMY, Rows, Workloads


def with_each(terms: str, *options: dict[str, Any]) -> list[Fit]:
    return [Fit(terms, each) for each in options]


def linear(fits: list[Fit]) -> list[Fit]:
    return [fit.linear() for fit in fits]


# Options that the array form takes too.
OPTIONS = with_each(
    "X",
    {"l2": 1},
    {"l2": 1, "standardize": False},
    {"l1": 10},
    {"l2": "cv"},
    {"l1": "cv"},
    {"solver": "gd", "max_iter": 20, "tol": 0},
    {"solver": "adagrad", "max_iter": 20, "tol": 0},
    {"intercept": False},
    {"errors": "none"},
    {"errors": "hc0"},
    {"errors": "hc3"},
    {"covariance": False},
    {"nulls": "impute"},
)
FAMILIES = [
    *with_each("X", {"firth": True}, {"positive": False}),
    Fit("X", {"multinomial": True}, label="kind"),
    glm("visits", "poisson"),
    glm("visits", "quasipoisson"),
    glm("visits", "negative_binomial"),
    glm("visits", "negative_binomial", theta=2),
    glm("visits", "tweedie"),
    glm("amount", "gamma"),
    glm("amount", "gamma", link="inverse"),
    glm("amount", "gaussian"),
    glm("amount", "gaussian", link="log"),
    glm("share", "binomial"),
    glm("share", "quasibinomial"),
    glm("share", "binomial", link="probit"),
    glm("share", "binomial", link="cloglog"),
]

# Formulas that partials take too.
STREAMED = [
    Fit("X + h"),
    Fit("X + g"),
    Fit("X + factor(code)"),
    Fit("X + price + clock"),
    Fit("X + log(size)"),
    Fit("X + log1p(size) + sqrt(size) + exp(x1) + abs(x2)"),
    Fit("X + I(x1^2 / size) + I(x2 > 0)"),
    Fit("X + offset(log(size))"),
    Fit("X + cut(size, c(0, 0.5, 1, 2, Inf))"),
    Fit("(X)^2"),
    Fit("X + h / size"),
    Fit("X + tags"),
    Fit("X + words"),
    *with_each("X", {"weights": "w"}, {"weights": "w", "weight_type": "frequency"}),
    *with_each(
        "X + h",
        {"missing": ["?", "NA"]},
        {"exact_text": True},
        {"reference": {"h": "type 3"}},
        {"unseen": "average"},
    ),
]

CURVES = "s(x1) + s(x2) + s(x3) + s(x4) + s(x5)"

# Fits that need all their rows in one place.
GATHERED = [
    Fit("X + poly(size, 3)"),
    Fit("X + ns(size, 4)"),
    Fit("X + g", {"min_count": 20}),
    Fit("X + tags", {"l2": 1}),
    *with_each("X", {"cluster": "firm"}, {"cluster": ["firm", "year"]}),
    Fit("X + s(size)"),
    Fit("X + s(g)"),
    Fit("X + (1 | firm)"),
    Fit("X + (1 | firm) + (1 | year)"),
    Fit(CURVES),
    Fit(f"{CURVES} + s(x3, x4)"),
    Fit(CURVES, {"pairs": "auto"}),
    Fit("X | firm"),
    Fit("X | firm + year"),
    Fit("X | firm + h:year", {"cluster": ["firm", "year"]}),
]
COMPOSED = [
    Fit(label="cbind(wins, losses)"),
    Fit(prefix="linreg", label="log(amount)"),
    glm("visits", "poisson", "X | firm + year"),
    glm("visits", "negative_binomial", "X | firm"),
    glm("visits", "negative_binomial", CURVES),
]

BOTH = OPTIONS + STREAMED + GATHERED
EVERY_FIT = linear(BOTH) + BOTH + FAMILIES + COMPOSED


class Interface(NamedTuple):
    """A way to call some fits.  In the query, {fit} is the aggregate and {table} its rows."""

    query: str
    sizes: Sizes
    fits: list[Fit]
    table: Callable[[Inputs, int], str] = assorted
    function: str | None = None


PLAIN = "SELECT ({fit}).n FROM {table} t"
JOINED = (
    "SELECT ({fit}).n "
    "FROM (SELECT * FROM {table} JOIN generate_series(2000, 2019) year USING (year)) t"
)
GROUPED = "SELECT sum(n) FROM (SELECT ({fit}).n FROM {table} t GROUP BY id / 200) fits"
WINDOWED = (
    "SELECT sum(n) FROM (SELECT ({fit} OVER (ORDER BY id ROWS 39 PRECEDING)).n FROM {table} t) fits"
)
MERGED = "SELECT (linreg_merge(p)).n FROM (SELECT {fit} AS p FROM {table} t GROUP BY year) partials"

INTERFACES = {
    "row": Interface(PLAIN, (1000, 100_000, 1_000_000), EVERY_FIT),
    "array": Interface(
        PLAIN, (1000, 30_000, 300_000), linear(OPTIONS) + OPTIONS + FAMILIES, assorted_arrays
    ),
    "join": Interface(JOINED, (1000, 10_000, 100_000), EVERY_FIT),
    "groups": Interface(GROUPED, (400, 3000, 30_000), EVERY_FIT),
    # With s(), each frame is fitted afresh as a group is, so one curve shows enough.
    "windows": Interface(
        WINDOWED, (10, 100, 1000), [f for f in EVERY_FIT if CURVES not in f.terms]
    ),
    "partials": Interface(
        MERGED, (1000, 100_000, 1_000_000), linear(STREAMED), function="accumulate"
    ),
}


def each_fit(interface: Interface, inputs: Inputs) -> Rows:
    """A linear fit is compared with the plain linear one, and any other with the logistic."""
    sizes = scaled(inputs, interface.sizes)
    tables = {size: interface.table(inputs, size) for size in sizes}
    inputs.db.run("SET client_min_messages = error")

    def seconds(fit: Fit, patience: float = BRIEF) -> list[float]:
        call = fit.call(interface.table is assorted_arrays, interface.function)
        return time_each(
            inputs, lambda n: interface.query.format(fit=call, table=tables[n]), sizes, patience
        )

    yield sizes_row(sizes, "rows")
    bases: dict[str, list[float]] = {}
    for fit in interface.fits:
        plain = Fit().linear() if fit.prefix == "linreg" else Fit()
        if plain.prefix not in bases:
            bases[plain.prefix] = seconds(plain, BASELINE)
        yield by_size(fit.describe(), seconds(fit), f"plain {plain.prefix}", bases[plain.prefix])


def growth(inputs: Inputs) -> Rows:
    """The plain fits themselves, which the others are compared with."""
    inputs.db.run(ROOMY)
    for table in assorted, assorted_arrays:
        tables = [table(inputs, inputs.rows(rows)) for rows in (100_000, 1_000_000)]
        for fit in Fit(), Fit().linear():
            call = fit.call(as_array=table is assorted_arrays)
            small, large = (
                inputs.db.time(PLAIN.format(fit=call, table=each), BASELINE)[0] for each in tables
            )
            yield costs(f"`{call}`", large, Timing("a tenth of the rows", small), at_most=12)


def kernels(inputs: Inputs) -> Rows:
    db, table = inputs.db, assorted_arrays(inputs, inputs.rows(300_000))
    logistic = Fit("X", {"l2": 1})
    for fit in logistic, logistic.linear():
        query = f"SELECT ({fit.call(as_array=True)}).loss FROM {table} t"
        db.run("SET pgfit.kernels = 'auto'")
        automatic, expected = db.time(query, BASELINE)
        for name in "avx512", "avx2", "plain":
            case = f"{fit.describe()}, {name}"
            try:
                db.run(f"SET pgfit.kernels = '{name}'")
            except psycopg.errors.InvalidParameterValue:
                yield Row(f"{case}: not on this processor")
                continue
            seconds, loss = db.time(query, BASELINE)
            require_same(f"the loss with {name}", loss, expected, 1e-12)
            yield costs(case, seconds, Timing("auto", automatic))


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
        return db.time(f"SELECT ({call}).loss FROM {table} t", BRIEF)[0]

    base = Timing("classical errors", seconds())
    for column in "tailnum", "dest":
        case = f"flights as dummies, clustered by {column}"
        yield costs(case, seconds(cluster=column), base, at_most=2)


WORKLOADS: Workloads = {name: partial(each_fit, each) for name, each in INTERFACES.items()} | {
    "growth": growth,
    "kernels": kernels,
    "clustered-dummies": clustered_dummies,
}
