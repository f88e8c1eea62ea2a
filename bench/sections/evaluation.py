"""Evaluating two million rows, against scikit-learn with the rows already in memory.

pgfit's time is that of the whole query, which gives every measure and the curve.  scikit-learn's
is that of scoring the rows and computing the AUC alone.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ..database import Database
from ..inputs import Data, Inputs, Shape
from ..problem import LABELS, Problem, require_same
from ..report import costs, faster
from ..timing import Timing, best, once
from ..workload import Rows, Workloads

TALL = Shape(2_000_000, 20)


def store_model(db: Database, problem: Problem) -> str:
    """Put a model in an analysed table, and not a temporary one, which workers cannot read."""
    table = problem.data.table
    return db.derive(f"{table}_{problem.family}", f"SELECT {problem.call()} model FROM {table} t")


def evaluate(problem: Problem, model: str) -> str:
    labelled = "t.*" if problem.data.terms else f"{LABELS[problem.family]}, x"
    return f"{problem.prefix}_evaluate({model}, {labelled})"


def against_scikit_learn(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db, data = inputs.db, source(inputs)
    problem = Problem(data, "logistic")
    fit = store_model(db, problem)
    scan, _ = db.time_serially(problem.scan())

    coef = np.array([db.value(f"SELECT (model).coef FROM {fit}")])
    peer = LogisticRegression()
    peer.classes_, peer.intercept_, peer.coef_ = np.array([False, True]), coef[:, 0], coef[:, 1:]

    def peer_auc() -> float:
        return float(roc_auc_score(data.labels["label"], peer.predict_proba(data.x)[:, 1]))

    peer_seconds, expected = best(partial(once, peer_auc))
    for way, model, join in (
        ("a sub-select", f"(SELECT model FROM {fit})", ""),
        ("a join", "model", f", {fit}"),
    ):
        query = f"SELECT ({evaluate(problem, model)}).auc FROM {data.table} t{join}"
        seconds, auc = db.time(query)
        require_same(f"the AUC with {way}", auc, expected)
        case = f"{problem.describe()}, model from {way}"
        yield faster(case, seconds, Timing("scikit-learn", peer_seconds), 2, scan)


def against_one_process(inputs: Inputs) -> Rows:
    db, data = inputs.db, inputs.array(TALL)
    for problem in Problem(data, "logistic"), Problem(data, "linear"):
        call = evaluate(problem, f"(SELECT model FROM {store_model(db, problem)})")
        for groups in 1, 100, 10_000:
            table = db.derive(
                f"{data.table}_in_{groups}",
                f"SELECT (row_number() OVER () % {groups})::int AS g, * FROM {data.table}",
            )
            each = f"SELECT ({call}).n FROM {table} t GROUP BY g"
            query = f"SELECT sum(n) FROM ({each}) s"
            seconds, count = db.time(query)
            require_same("the number of rows", int(count), len(data.x), tolerance=0)
            base = Timing("one process", db.time_serially(query)[0])
            yield costs(f"{problem.describe()}, groups: {groups:,}", seconds, base)


WORKLOADS: Workloads = {
    "array": partial(against_scikit_learn, lambda inputs: inputs.array(TALL)),
    "row": partial(against_scikit_learn, lambda inputs: inputs.columns(TALL)),
    "groups": against_one_process,
}
