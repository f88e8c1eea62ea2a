"""Scoring a million rows, against a query that only fetches the same argument.

Both run in one process, since some ways of passing the model rule out a parallel plan.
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


WORKLOADS: Workloads = {
    "dense-array": partial(score, lambda inputs: inputs.array(Shape(100_000, 19))),
    "dense-row": partial(score, lambda inputs: inputs.columns(Shape(100_000, 19))),
    "census-array": partial(score, lambda inputs: inputs.census),
    "census-raw": partial(score, lambda inputs: inputs.census_raw()),
}
