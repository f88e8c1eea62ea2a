"""The other libraries, each with every solver that might win and its data in its best format."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import glum
import numpy as np
import tabmat
from scipy import sparse
from sklearn import linear_model

from .database import Array
from .problem import POWERS, Problem
from .timing import once

FOLDS = 5

# Penalties to search by cross-validation, from the largest down, in place of the problem's own.
Grid = list[float] | None


@dataclass(frozen=True)
class Peer:
    name: str
    # From a tolerance and a grid to the seconds of the fit alone, and its coefficients.
    fit: Callable[[float, Grid], tuple[float, Array]]
    tolerances: tuple[float, ...] = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10)
    # Seconds that each call spends outside the fit.
    overhead: float = 0


def estimator(
    name: str, x: Any, y: Array, build: Callable[[float, Grid], Any], weights: Array | None = None
) -> Peer:
    def fit(tolerance: float, grid: Grid) -> tuple[float, Array]:
        seconds, model = once(lambda: build(tolerance, grid).fit(x, y, sample_weight=weights))
        return seconds, np.c_[np.ravel(model.intercept_), np.atleast_2d(model.coef_)]

    return Peer(name, fit)


def l1_ratio(problem: Problem) -> float:
    return problem.l1 / (problem.l1 + problem.l2) if problem.l1 else 0


def glum_peers(problem: Problem) -> Iterator[Peer]:
    n = len(problem.y)
    y, weights = problem.rates
    names = {"logistic": "binomial", "linear": "normal", "tweedie": "tweedie (1.5)"}

    def build(tolerance: float, grid: Grid) -> Any:
        shared = {
            "family": names.get(problem.family, problem.family),
            "l1_ratio": l1_ratio(problem),
            "gradient_tol": tolerance,
        }
        if grid:
            return glum.GeneralizedLinearRegressorCV(alphas=np.divide(grid, n), cv=FOLDS, **shared)
        return glum.GeneralizedLinearRegressor(alpha=(problem.l1 + problem.l2) / n, **shared)

    if problem.data.categorical is not None and not problem.standardize:
        yield estimator("glum, categorical", problem.data.categorical, y, build, weights)
    if sparse.issparse(problem.x):
        yield estimator("glum, sparse", tabmat.from_csc(problem.x.tocsc()), y, build, weights)
    else:
        yield estimator("glum", np.asfortranarray(problem.x), y, build, weights)


def logistic_regression(problem: Problem, solver: str) -> Peer:
    def build(tolerance: float, grid: Grid) -> Any:
        # liblinear penalises the intercept, unless its column is large.
        shared = {"solver": solver, "tol": tolerance, "max_iter": 5000, "intercept_scaling": 1e3}
        if grid:
            return linear_model.LogisticRegressionCV(
                Cs=np.divide(1, grid),
                l1_ratios=[l1_ratio(problem)],
                cv=FOLDS,
                scoring="neg_log_loss",
                **shared,
            )
        penalty = problem.l1 + problem.l2
        c = 1 / penalty if penalty else np.inf
        return linear_model.LogisticRegression(C=c, l1_ratio=l1_ratio(problem), **shared)

    return estimator(f"scikit-learn {solver}", problem.x, problem.y, build)


def tweedie_regressor(problem: Problem, solver: str) -> Peer:
    """Poisson and gamma have classes of their own, with quicker losses."""
    own = {"poisson": linear_model.PoissonRegressor, "gamma": linear_model.GammaRegressor}
    general = partial(linear_model.TweedieRegressor, power=POWERS[problem.family], link="log")
    kind = own.get(problem.family, general)
    y, weights = problem.rates
    return estimator(
        f"scikit-learn {solver}",
        problem.x,
        y,
        lambda tolerance, _: kind(alpha=0, solver=solver, tol=tolerance, max_iter=5000),
        weights,
    )


def ridge(problem: Problem, solver: str = "cholesky") -> Peer:
    x = problem.x.toarray() if solver == "cholesky" and sparse.issparse(problem.x) else problem.x
    return estimator(
        f"scikit-learn Ridge {solver}",
        x,
        problem.y,
        lambda tolerance, _: linear_model.Ridge(problem.l2, solver=solver, tol=tolerance),
    )


def lasso(problem: Problem) -> Peer:
    alpha = (problem.l1 + problem.l2) / len(problem.y)
    return estimator(
        "scikit-learn ElasticNet",
        problem.x.tocsc() if sparse.issparse(problem.x) else np.asfortranarray(problem.x),
        problem.y,
        lambda tolerance, _: linear_model.ElasticNet(
            alpha, l1_ratio=l1_ratio(problem), precompute=True, tol=tolerance, max_iter=100_000
        ),
    )


def run_r(*arguments: str, wrapper: tuple[str, ...] = ()) -> None:
    """If we give up on it, its forked workers must end too."""
    with subprocess.Popen([*wrapper, "Rscript", *arguments], process_group=0) as process:
        try:
            process.wait()
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)


def glmnet(problem: Problem, steps: int) -> Peer:
    """It is often quicker to come down to a penalty in steps, each of which halves it."""
    path = (problem.l1 + problem.l2) * 2.0 ** np.arange(steps, -1, -1)

    def fit(tolerance: float, grid: Grid) -> tuple[float, Array]:
        x, n = problem.x, len(problem.y)
        vectors = {"y": problem.y, "lambda": np.divide(grid or path, n)}
        if sparse.issparse(x):
            x = x.tocsc()
            vectors |= {"x": x.data, "i": x.indices, "p": x.indptr}
        else:
            vectors["x"] = x.ravel("F")
        with tempfile.TemporaryDirectory() as folder:
            for name, vector in vectors.items():
                vector.astype(float).tofile(Path(folder, name))
            settings = problem.family, l1_ratio(problem), tolerance, FOLDS if grid else 0
            run_r("bench/glmnet.R", folder, *map(str, settings))
            result = np.fromfile(Path(folder, "result"))
        return result[0], result[1:].reshape(-1, x.shape[1] + 1)

    name = "glmnet, by a path" if steps else "glmnet"
    return Peer(name, fit, (1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12), overhead=4)


def python_peers(problem: Problem) -> Iterator[Peer]:
    """The likely winners come first, since their time is the limit for the rest."""
    if problem.family == "linear":
        yield lasso(problem) if problem.l1 else ridge(problem)
        yield from glum_peers(problem)
        if sparse.issparse(problem.x) and not problem.l1:
            yield ridge(problem, "sparse_cg")
    elif problem.family in POWERS:
        yield from glum_peers(problem)
        for solver in ("newton-cholesky", "lbfgs"):
            yield tweedie_regressor(problem, solver)
    elif problem.l1:
        yield from glum_peers(problem)
        yield logistic_regression(problem, "liblinear")
    else:
        if problem.family == "logistic":
            yield from glum_peers(problem)
        for solver in ("newton-cholesky", "newton-cg", "lbfgs"):
            yield logistic_regression(problem, solver)
