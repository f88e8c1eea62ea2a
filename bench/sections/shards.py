"""What a sharded fit costs for each row and for each round."""

import os

from ..database import Database
from ..inputs import Inputs, Shape
from ..problem import LABELS, Family
from ..report import Row, duration
from ..workload import Rows, Workloads

SHARDS = 32
FITS: dict[Family, str] = {"logistic": "logreg_train_sharded", "linear": "linreg_fit_sharded"}


def seconds_per_round(db: Database, family: Family, table: str, terms: str | None) -> float:
    call = f"{FITS[family]}('{table}', '{LABELS[family]} ~ {terms}')"
    seconds, iterations = db.time_serially(f"SELECT iterations FROM {call}")
    # One round describes the table, one evaluates the start, and the last step needs none.
    return float(seconds / (iterations + 1 if family == "logistic" else 1))


def rows(inputs: Inputs) -> Rows:
    data = inputs.columns(Shape(1_000_000, 20))
    for family in FITS:
        seconds = seconds_per_round(inputs.db, family, data.table, data.terms) / len(data.x)
        yield Row(f"{family}, 20 columns: a row in one round", f"{seconds * 1e9:.0f} ns")


def rounds(inputs: Inputs) -> Rows:
    """The shards are tiny, and on this same server, so that a round is all overhead."""
    db, data = inputs.db, inputs.columns(Shape(100, 20))
    with db.connection.transaction(force_rollback=True):
        db.run("CREATE EXTENSION postgres_fdw")
        db.run(f"CREATE TABLE sharded (LIKE {data.table})")
        host = db.connection.execute("SELECT quote_literal(%s)", [os.environ["PGHOST"]]).fetchall()
        for shard in range(SHARDS):
            db.run(
                f"CREATE SERVER shard{shard} FOREIGN DATA WRAPPER postgres_fdw "
                f"OPTIONS (host {host[0][0]}, extensions 'pgfit', async_capable 'true');"
                f"CREATE USER MAPPING FOR CURRENT_USER SERVER shard{shard};"
                f"CREATE FOREIGN TABLE shard{shard} () INHERITS (sharded) "
                f"SERVER shard{shard} OPTIONS (table_name '{data.table}')"
            )
        seconds = seconds_per_round(db, "logistic", "sharded", data.terms)
    yield Row(f"logistic, 20 columns: a round over {SHARDS} shards", duration(seconds))


WORKLOADS: Workloads = {"rows": rows, "rounds": rounds}
