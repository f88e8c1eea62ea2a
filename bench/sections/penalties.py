"""Lasso, cross-validation and multinomial fits, against glmnet, glum and scikit-learn."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ..inputs import Data, Inputs, Shape
from ..peers import FOLDS, Peer, glmnet, python_peers
from ..problem import Family, Problem
from ..race import fastest, race
from ..report import faster
from ..workload import ROOMY, Rows, Workloads

Source = Callable[[Inputs, Family], Data]

# For each row, on standardised terms and a standardised label.
PENALTY = 0.002


def census(inputs: Inputs, family: Family) -> Data:
    if family == "multinomial":
        return inputs.census_raw("kind", "member of a labor union")
    if family == "linear":
        return inputs.census_raw("target", "weeks worked in year")
    return inputs.census


def dense(inputs: Inputs, _: Family) -> Data:
    inputs.db.run(ROOMY)
    return inputs.array(Shape(200_000, 100))


def penalised(data: Data, family: Family, penalty: str) -> Problem:
    problem = Problem(data, family, standardize=True)
    spread = problem.y.std() if family == "linear" else 1
    return with_penalty(problem, penalty, round(PENALTY * len(problem.y) * spread))


def with_penalty(problem: Problem, penalty: str, value: float) -> Problem:
    return replace(problem, l1=value) if penalty == "l1" else replace(problem, l2=value)


def all_peers(problem: Problem) -> Iterator[Peer]:
    """glmnet comes last, since it can take minutes to find that it has lost."""
    yield from python_peers(problem)
    yield glmnet(problem, steps=6)
    yield glmnet(problem, steps=0)


def single(source: Source, family: Family, penalty: str, inputs: Inputs) -> Rows:
    problem = penalised(source(inputs, family), family, penalty)
    yield race(inputs.db, problem, 2, all_peers(problem))


def search(source: Source, penalty: str, inputs: Inputs) -> Rows:
    """The peers search our grid.  Their folds differ, so all are judged at our choice."""
    problem = penalised(source(inputs, "logistic"), "logistic", penalty)
    fit = (
        f"SELECT {problem.call(**{penalty: 'cv', 'folds': FOLDS})} AS m FROM {problem.data.table} t"
    )
    seconds, cv = inputs.db.time(
        f"SELECT jsonb_set((m).extra -> 'cv', '{{optimum}}', to_jsonb((m).loss)) FROM ({fit}) fit"
    )
    problem = with_penalty(problem, penalty, cv["chosen"])
    peer = fastest(all_peers(problem), problem, cv["optimum"], sorted(cv["values"], reverse=True))
    case = f"{problem.describe()}, chosen from {len(cv['values'])} by {FOLDS} folds"
    yield faster(case, seconds, peer, 2)


WORKLOADS: Workloads = {
    f"{job}-{source.__name__}": workload
    for source in (census, dense)
    for job, workload in {
        "lasso-logistic": partial(single, source, "logistic", "l1"),
        "lasso-linear": partial(single, source, "linear", "l1"),
        "cv-l1": partial(search, source, "l1"),
        "cv-l2": partial(search, source, "l2"),
        "multinomial": partial(single, source, "multinomial", "l2"),
    }.items()
}
