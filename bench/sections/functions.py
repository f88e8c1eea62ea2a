"""Every function that reads a model: once for the model, or for each row against fetching it."""

from collections.abc import Callable
from functools import partial

from ..inputs import MIXED_TERMS, Data, Inputs, Shape, from_frame
from ..problem import LABELS, Problem
from ..report import Row, costs, duration
from ..timing import Timing
from ..workload import Rows, Workloads

PLOTS = {"logistic": ("roc", "calibration", "lift"), "linear": ("fit", "residuals")}


def per_row(problem: Problem) -> dict[str, str]:
    """Aggregates over the rows t and the model, by the name to report."""
    p, x = problem.prefix, problem.features
    calls = {
        "predict": f"count({p}_predict(model, {x}))",
        "interval": f"count({p}_interval(model, {x}))",
        "explain": f"sum((SELECT sum(contribution) FROM {p}_explain(model, {x})))",
        "evaluate": f"({evaluate(problem)}).n",
    }
    if problem.family == "logistic":
        calls["classify"] = f"count(logreg_classify(model, {x}))"
    if problem.data.terms:
        calls["predict, with `to_jsonb`"] = f"count({p}_predict(model, to_jsonb(t.*)))"
    return calls


def evaluate(problem: Problem) -> str:
    labelled = "t.*" if problem.data.terms else f"{LABELS[problem.family]}, x"
    return f"{problem.prefix}_evaluate(model, {labelled})"


def per_model(problem: Problem) -> list[str]:
    p = problem.prefix
    calls = [f"{p}_{name}(model)" for name in ("coefficients", "statistics", "summary", "to_sql")]
    calls += [f"{p}_plot(model, '{kind}')" for kind in ("loss", "coefficients")]
    calls += [f"{p}_plot(evaluation, '{kind}')" for kind in PLOTS[problem.family]]
    return calls + (["logreg_curve(evaluation)"] if problem.family == "logistic" else [])


def read(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    db, data = inputs.db, source(inputs)
    for problem in Problem(data, "logistic"), Problem(data, "linear"):
        fit, rows = f"{problem.family}_fit", f"{data.table} t"
        db.run(
            f"CREATE TEMP TABLE {fit} AS SELECT {problem.call(covariance=True)} model FROM {rows}"
        )
        db.run(
            f"CREATE TEMP TABLE {fit}_e AS SELECT {evaluate(problem)} evaluation FROM {rows}, {fit}"
        )
        db.run(f"ANALYZE {fit}, {fit}_e")

        fetch = f"SELECT {problem.fetch} FROM {problem.data.table} t"
        base = Timing("fetching", db.time_serially(fetch)[0])
        for name, call in per_row(problem).items():
            seconds, _ = db.time_serially(f"SELECT {call} FROM {rows}, {fit}")
            yield costs(f"{problem.describe()}, {name}", seconds, base)
        for call in per_model(problem):
            seconds, _ = db.time(f"SELECT count(r) FROM {fit}, {fit}_e, {call} r")
            yield Row(f"`{call}`", duration(seconds))


def many_levels(inputs: Inputs) -> Data:
    return from_frame(*inputs.mixed(50_000, 500), MIXED_TERMS)


WORKLOADS: Workloads = {
    "array-small": partial(read, lambda inputs: inputs.array(Shape(200_000, 10, seed=3))),
    "array-large": partial(read, lambda inputs: inputs.array(Shape(10_000, 500, seed=3))),
    "row-small": partial(read, lambda inputs: inputs.columns(Shape(200_000, 10, seed=3))),
    "row-large": partial(read, many_levels),
}
