"""The income tutorial's 1,000 steps, against its own loop in numpy."""

from functools import partial

import numpy as np
from scipy.special import expit

from ..database import Array
from ..inputs import Inputs
from ..problem import Problem, require_same
from ..report import faster
from ..timing import Timing, best, once
from ..workload import Rows, Workloads

STEPS = 1000
RATE = 0.01


def descend(solver: str, x: Array, y: Array, l2: float) -> Array:
    coef = np.zeros(x.shape[1] + 1)
    squares = np.zeros_like(coef)
    for _ in range(STEPS):
        residual = expit(x @ coef[1:] + coef[0]) - y
        gradient = np.r_[residual.sum(), residual @ x + l2 * coef[1:]] / len(y)
        if solver == "adagrad":
            squares += gradient**2
            gradient /= np.sqrt(squares + 1e-10)
        coef -= RATE * gradient
    return coef


def steps(solver: str, inputs: Inputs) -> Rows:
    problem = Problem(inputs.census, "logistic", l2=1000, standardize=True)
    query = problem.query(solver=solver, learning_rate=RATE, max_iter=STEPS, tol=0)
    seconds, loss = inputs.db.time(query)

    x = problem.x.toarray()
    mean = x.mean(axis=0)
    x -= mean
    loop, coef = best(lambda: once(lambda: descend(solver, x, problem.y, problem.l2)))
    coef[0] -= mean @ coef[1:]
    require_same("the loss", loss, problem.objective(coef[None]))
    yield faster(f"{problem.describe()}, {STEPS:,} steps", seconds, Timing("numpy", loop), 10)


WORKLOADS: Workloads = {solver: partial(steps, solver) for solver in ("gd", "adagrad")}
