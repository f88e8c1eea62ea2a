"""Scoring a million rows, against a query that only fetches the same argument.

Both run in one process, since some ways of passing the model rule out a parallel plan.  Also what
t.* costs when most of the row is not read.
"""

from collections.abc import Callable
from functools import partial

from ..inputs import Data, Inputs, Shape
from ..problem import Problem, require_same
from ..report import costs
from ..timing import Timing
from ..workload import Rows, Workloads

ROWS = 1_000_000
MODELS = 1000


def score(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db, data = inputs.db, source(inputs)
    problem = Problem(data, "logistic", l2=1)
    rows, terms = inputs.rows(ROWS), data.x.shape[1] + 1
    table = db.derive(
        f"{data.table}_{rows}_to_score",
        f"SELECT (row_number() OVER () % {MODELS})::int AS model_id, t.* "
        f"FROM generate_series(0, {rows // data.x.shape[0]}), {data.table} t LIMIT {rows}",
    )

    def total(model: str) -> str:
        return f"SELECT sum(logreg_predict({model}, {problem.features})) FROM {table} t"

    db.run(f"CREATE TEMP TABLE fit AS SELECT {problem.call()} AS model FROM {data.table} t")
    db.run(
        "CREATE FUNCTION pg_temp.with_variable() RETURNS float8 LANGUAGE plpgsql AS $$ "
        f"DECLARE m logreg_model := (SELECT model FROM fit); BEGIN RETURN ({total('m')}); END $$"
    )
    ways = {
        "a literal": total(db.value("SELECT format('%L::logreg_model', model) FROM fit")),
        "a sub-select": total("(SELECT model FROM fit)"),
        "a join": total("model") + ", fit",
        "a CTE": f"WITH m AS MATERIALIZED (SELECT model FROM fit) {total('model')}, m",
        "a PL/pgSQL variable": "SELECT pg_temp.with_variable()",
    }
    db.run("ANALYZE fit")
    fetch = f"SELECT {problem.fetch} FROM {table} t"
    base = Timing("fetching", db.time_serially(fetch)[0])
    expected = db.value(ways["a join"])
    for way, query in ways.items():
        seconds, result = db.time_serially(query)
        require_same(f"the total score from {way}", result, expected)
        yield costs(f"{terms} terms, from {way}", seconds, base, at_most=1.5)

    # Copies that differ only in their counts, so that the total is known.
    db.run(
        f"CREATE TEMP TABLE fits AS SELECT * FROM fit, generate_series(0, {MODELS - 1}) model_id"
    )
    db.run("UPDATE fits SET model.n = (model).n + model_id")
    db.run("ANALYZE fits")
    join = " JOIN fits USING (model_id)"
    seconds, result = db.time_serially(total("model") + join)
    require_same("the total score from many models", result, expected)
    base = Timing("fetching, with the join", db.time_serially(fetch + join)[0])
    yield costs(f"{terms} terms, {MODELS:,} models alternating", seconds, base, at_most=3)


def three_columns(unused: Callable[[Inputs], tuple[str, int]], inputs: Inputs) -> Rows:
    """t.* of a table with much that is not read, against a subquery of just what is."""
    db = inputs.db
    others, rows = unused(inputs)
    narrow = "i % 100 AS site, sin(i) AS y, sin(2 * i) AS a, sin(3 * i) AS b"
    table = db.derive(
        f"three_columns_{unused.__name__}_{rows}",
        f"SELECT {narrow}, {others} FROM generate_series(1, {rows}) i",
    )
    fit = "linreg_fit(t.*, 'y ~ a + b')"
    model = db.value(f"SELECT format('%L::linreg_model', {fit}) FROM {table} t")

    # count(*) keeps these fits from the node that takes over a whole aggregation.
    queries = {
        "scoring": f"SELECT sum(linreg_predict({model}, t.*)) FROM SOURCE t",
        "evaluation": f"SELECT (linreg_evaluate({model}, t.*)).rmse FROM SOURCE t",
        "a fit beside a count": f"SELECT ({fit}).loss, count(*) FROM SOURCE t",
        "groups beside a count": (
            f"SELECT sum(loss * count) FROM (SELECT ({fit}).loss, count(*) "
            "FROM SOURCE t GROUP BY ROLLUP (site)) fits"
        ),
    }
    for case, query in queries.items():
        columns = "site, y, a, b" if "GROUP BY" in query else "y, a, b"
        subquery = f"(SELECT {columns} FROM {table})"
        seconds, result = db.time_serially(query.replace("SOURCE", table))
        least, expected = db.time_serially(query.replace("SOURCE", subquery))
        require_same(f"the result of {case}", result, expected)
        yield costs(case, seconds, Timing("from a subquery", least), at_most=1.3)


def many_numbers(inputs: Inputs) -> tuple[str, int]:
    return ", ".join(f"cos({j} * i) AS x{j}" for j in range(100)), inputs.rows(200_000)


def long_text(inputs: Inputs) -> tuple[str, int]:
    """3,200 characters that do not compress, and so are stored out of line."""
    text = "SELECT string_agg(md5((100 * i + j)::text), '') FROM generate_series(1, 100) j"
    return f"({text}) AS note", inputs.rows(100_000)


WORKLOADS: Workloads = {
    "dense-array": partial(score, lambda inputs: inputs.array(Shape(100_000, 19))),
    "dense-row": partial(score, lambda inputs: inputs.columns(Shape(100_000, 19))),
    "census-array": partial(score, lambda inputs: inputs.census),
    "census-raw": partial(score, lambda inputs: inputs.census_raw()),
    "three-of-many": partial(three_columns, many_numbers),
    "three-beside-text": partial(three_columns, long_text),
}
