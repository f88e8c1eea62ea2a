"""Scoring one row in each statement or trigger, with 4,000 terms against the same with 4.

The terms are the levels of one category, so that the row is the same for both models.  The loops
run in the server, since a client's round trips would hide most of the difference.
"""

from collections.abc import Callable
from functools import partial

from ..database import Database
from ..inputs import Inputs
from ..problem import require_same
from ..report import costs
from ..timing import Timing
from ..workload import Rows, Workloads

CALLS = 10_000
FEW, MANY = 4, 4000

# Given a model's table and a number of calls, a way returns a query that sums that many scores.
Way = Callable[[Database, str, int], str]


def store_model(db: Database, terms: int, storage: str) -> str:
    """A table with one model, whose field `coef` has this many elements."""
    table = f"model_{terms}_{storage}"
    if not db.has(table):
        db.run(f"CREATE TABLE {table} (id int PRIMARY KEY, model linreg_model)")
        db.run(f"ALTER TABLE {table} ALTER model SET STORAGE {storage}")
        db.run(
            f"INSERT INTO {table} SELECT 1, linreg_fit(t.*, 'y ~ x + g') FROM "
            f"(SELECT sin(i) AS y, cos(3 * i) AS x, 'level ' || i % {terms - 1} AS g "
            f"FROM generate_series(1, {3 * MANY}) i) t"
        )
        db.settle(table)
    require_same("the terms", db.value(f"SELECT cardinality((model).coef) FROM {table}"), terms)
    return table


def fill_in(db: Database, code: str, table: str) -> str:
    literal = db.value(f"SELECT format('%L::linreg_model', model) FROM {table}")
    return code.format(table=table, literal=literal)


def in_loop(statement: str, db: Database, table: str, calls: int) -> str:
    """PL/pgSQL prepares each of its statements."""
    db.run(
        "CREATE OR REPLACE FUNCTION pg_temp.total() RETURNS float8 LANGUAGE plpgsql AS $$ "
        f"DECLARE m linreg_model := (SELECT model FROM {table}); score float8; total float8 := 0; "
        f"BEGIN FOR i IN 1..{calls} LOOP {fill_in(db, statement, table)}; "
        "total := total + score; END LOOP; RETURN total; END $$"
    )
    return "SELECT pg_temp.total()"


def in_trigger(statement: str, db: Database, table: str, calls: int) -> str:
    """Each row has an INSERT of its own, so that the trigger cannot keep a call site's cache."""
    db.run("DROP TABLE IF EXISTS scored")
    db.run("CREATE UNLOGGED TABLE scored (x float8, g text, score float8)")
    db.run(
        "CREATE OR REPLACE FUNCTION pg_temp.score() RETURNS trigger LANGUAGE plpgsql AS $$ "
        "DECLARE m linreg_model; r record; "
        f"BEGIN {fill_in(db, statement, table)}; RETURN NEW; END $$"
    )
    db.run(
        "CREATE TRIGGER score BEFORE INSERT ON scored FOR EACH ROW EXECUTE FUNCTION pg_temp.score()"
    )
    insert = "INSERT INTO scored VALUES (0.5, 'level 1') RETURNING scored.score INTO score"
    return in_loop(insert, db, table, calls)


PREPARED = {
    "a sub-select": "SELECT linreg_predict((SELECT model FROM {table}), t.*) INTO score FROM one t",
    "a join": "SELECT linreg_predict(model, t.*) INTO score FROM one t, {table} WHERE id = 1",
    "a literal": "SELECT linreg_predict({literal}, t.*) INTO score FROM one t",
    "a variable": "SELECT linreg_predict(m, t.*) INTO score FROM one t",
}
ASSIGNMENT = "m := (SELECT model FROM {table})"
TRIGGERED = {
    "a sub-select": "NEW.score := linreg_predict((SELECT model FROM {table}), NEW)",
    "a query": "SELECT linreg_predict(model, NEW) INTO NEW.score FROM {table} WHERE id = 1",
    "a literal": "NEW.score := linreg_predict({literal}, NEW)",
    "a record": "SELECT * INTO r FROM {table}; NEW.score := linreg_predict(r.model, NEW)",
    "a variable": f"{ASSIGNMENT}; NEW.score := linreg_predict(m, NEW)",
}


def time_calls(way: Way, terms: int, storage: str, inputs: Inputs) -> float:
    db, calls = inputs.db, inputs.rows(CALLS)
    table = store_model(db, terms, storage)
    db.derive("one", "SELECT 0.5::float8 AS x, 'level 1' AS g")
    seconds, total = db.time(way(db, table, calls))
    expected = db.value(
        "SELECT sum(coef * CASE term WHEN 'x' THEN 0.5 ELSE 1 END) "
        f"FROM {table}, unnest((model).terms, (model).coef) c (term, coef) "
        "WHERE term IN ('(Intercept)', 'x', 'g=level 1')"
    )
    require_same("the total score", total, calls * expected)
    return seconds


def compare(ways: dict[str, Way], storage: str, inputs: Inputs) -> Rows:
    for name, way in ways.items():
        few = Timing(f"{FEW} terms", time_calls(way, FEW, storage, inputs))
        many = time_calls(way, MANY, storage, inputs)
        case = f"{inputs.rows(CALLS):,} calls, {MANY:,} terms from {name}"
        yield costs(case, many, few, at_most=1.5)


def assignment(inputs: Inputs) -> Rows:
    """PL/pgSQL detoasts and copies a model that is assigned to a variable.  Time that alone."""
    db, calls = inputs.db, inputs.rows(CALLS)
    few, many = (
        db.time(in_trigger(ASSIGNMENT, db, store_model(db, terms, "extended"), calls))[0]
        for terms in (FEW, MANY)
    )
    case = f"{calls:,} calls, {MANY:,} terms assigned to a variable and not scored"
    yield costs(case, many, Timing(f"{FEW} terms", few))


WORKLOADS: Workloads = {
    f"{place}-{form}": partial(
        compare, {name: partial(wrap, code) for name, code in statements.items()}, storage
    )
    for place, wrap, statements in (
        ("prepared", in_loop, PREPARED),
        ("trigger", in_trigger, TRIGGERED),
    )
    for form, storage in (("compressed", "extended"), ("uncompressed", "external"))
} | {"trigger-floor": assignment}
