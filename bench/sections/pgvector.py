"""Embeddings in pgvector's types, against the same numbers in a real[].

The server must have pgvector:  scripts/with-postgres 17+pgvector make bench ARGS=pgvector
"""

from ..inputs import Inputs, NoDataError, Shape
from ..problem import LABELS
from ..report import costs
from ..timing import Timing
from ..workload import ROOMY, Rows, Workloads

QUERIES = {
    "logistic": f"SELECT (logreg_train({LABELS['logistic']}, x, '{{\"l2\": 1}}')).n FROM ",
    "linear": f"SELECT (linreg_fit({LABELS['linear']}, x)).n FROM ",
    "scoring": "SELECT sum(linreg_predict(model, t.*)) FROM fit, ",
}


def embeddings(inputs: Inputs) -> Rows:
    db = inputs.db
    if not db.value("SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'"):
        raise NoDataError("the server has no pgvector")
    db.run("CREATE EXTENSION IF NOT EXISTS vector")
    db.run(ROOMY)
    plain = inputs.array(Shape(30_000, 1536, seed=6), "float32").table
    labels = f"{LABELS['logistic']}, {LABELS['linear']}"
    vectors = db.derive(f"{plain}_vector", f"SELECT {labels}, x::vector FROM {plain}")
    db.run(
        "CREATE TEMP TABLE fit AS "
        f"SELECT linreg_fit(t.*, '{LABELS['linear']} ~ x') model FROM {plain} t"
    )
    db.run("ANALYZE fit")
    for name, query in QUERIES.items():
        base = Timing("`real[]`", db.time(f"{query}{plain} t")[0])
        yield costs(f"{name}, `vector`", db.time(f"{query}{vectors} t")[0], base, 1.05)


WORKLOADS: Workloads = {"embeddings": embeddings}
