"""A fit that every contestant is asked for: its query, and the objective that judges them all."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, xlogy

from .database import Array
from .inputs import Data

Family = Literal["logistic", "linear", "multinomial", "poisson", "gamma", "tweedie"]

# The families of glm_fit, each with the power of its mean that its variance is.
POWERS = {"poisson": 1.0, "gamma": 2.0, "tweedie": 1.5}

LABELS = {"logistic": "label", "linear": "target", "multinomial": "kind"} | dict.fromkeys(
    POWERS, "y"
)

# Two objectives this close, relatively, are the same.
SAME = 1e-8


class MismatchError(Exception):
    pass


def require_same(what: str, ours: Any, theirs: Any, tolerance: float = SAME) -> None:
    gap = np.max(np.abs(np.subtract(ours, theirs) / theirs))
    if not gap <= tolerance:
        raise MismatchError(f"{what} differs by {gap:.1e}")


def half_deviances(y: Array, mean: Array, power: float) -> Any:
    if power == 1:
        return xlogy(y, y / mean) - y + mean
    if power == 2:
        return y / mean - 1 - np.log(y / mean)
    p, q = 1 - power, 2 - power
    return y**q / (p * q) - y * mean**p / p + mean**q / q


@dataclass(frozen=True)
class Problem:
    data: Data
    family: Family
    l2: float = 0
    l1: float = 0
    standardize: bool = False
    # A column of weights, or one whose logarithm is an offset.  Either is among the data's labels.
    weights: str | None = None
    exposure: str | None = None

    @property
    def prefix(self) -> str:
        if self.family in POWERS:
            return "glm"
        return "linreg" if self.family == "linear" else "logreg"

    def describe(self) -> str:
        rows, terms = self.data.x.shape
        penalties = [f"`{name}` {value:g}" for name, value in self.penalties.items()]
        return ", ".join([f"{self.family} {rows:,} x {terms:,}", *penalties])

    @property
    def penalties(self) -> dict[str, float]:
        return {name: value for name, value in (("l2", self.l2), ("l1", self.l1)) if value}

    def call(self, **options: Any) -> str:
        """The aggregate, over a table called t."""
        if self.penalties:
            options = self.penalties | {"standardize": self.standardize} | options
        if self.family == "multinomial":
            options["multinomial"] = True
        if self.family in POWERS:
            options["family"] = self.family
        if self.weights:
            options["weights"] = self.weights
        label, terms = LABELS[self.family], self.data.terms
        if self.exposure:
            terms = f"{terms} + offset(log({self.exposure}))"
        arguments = f"t.*, '{label} ~ {terms}'" if terms else f"{label}, x"
        if options:
            arguments += f", '{json.dumps(options)}'"
        return f"{self.prefix}_{'train' if self.prefix == 'logreg' else 'fit'}({arguments})"

    def query(self, field: str = "loss", **options: Any) -> str:
        return f"SELECT ({self.call(**options)}).{field} FROM {self.data.table} t"

    @property
    def features(self) -> str:
        """What a scoring function takes from t."""
        return "t.*" if self.data.terms else "x"

    @property
    def fetch(self) -> str:
        """The least that makes the server produce the features: cardinality() unpacks an array."""
        return "count(t.*)" if self.data.terms else "sum(cardinality(x))"

    def scan(self) -> str:
        """What the server's own scan takes to produce the rows."""
        return f"SELECT {'count(*)' if self.data.terms else self.fetch} FROM {self.data.table} t"

    def page_scan(self) -> str:
        """The floor for a fit: reading the table's pages on every core, for one column."""
        return f"SELECT (linreg_fit(t.*, 'target ~ 1')).n FROM {self.data.table} t"

    @cached_property
    def x(self) -> Any:
        """The peers get their columns already scaled.  Centring would only move the intercept."""
        x = self.data.x
        if not self.standardize:
            return x
        squares = x.multiply(x) if sparse.issparse(x) else x * x
        sd = np.sqrt(np.ravel(squares.mean(axis=0)) - np.ravel(x.mean(axis=0)) ** 2)
        return x @ sparse.diags(1 / np.where(sd > 0, sd, 1))

    @cached_property
    def y(self) -> Array:
        return self.data.labels[LABELS[self.family]].astype(float)

    @cached_property
    def rates(self) -> tuple[Array, Array | None]:
        """Responses and weights that need no offset.  Poisson's loss is the same for a rate."""
        column = self.exposure or self.weights
        weights = self.data.labels[column] if column else None
        return self.y / weights if self.exposure else self.y, weights

    def objective(self, coef: Array) -> float:
        """What pgfit calls loss.  coef has a row per class, or one, with the intercept first."""
        slopes = coef[:, 1:]
        eta = self.x @ slopes.T + coef[:, 0]
        if self.family == "multinomial":
            losses = logsumexp(eta, axis=1) - eta[np.arange(len(eta)), self.y.astype(int)]
        elif self.family == "logistic":
            losses = np.logaddexp(0, eta[:, 0]) - self.y * eta[:, 0]
        elif self.family in POWERS:
            y, weights = self.rates
            losses = half_deviances(y, np.exp(eta[:, 0]), POWERS[self.family])
            losses *= 1 if weights is None else weights
        else:
            losses = (self.y - eta[:, 0]) ** 2 / 2
        penalty = self.l2 / 2 * (slopes**2).sum() + self.l1 * np.abs(slopes).sum()
        weight = self.data.labels[self.weights].sum() if self.weights else len(eta)
        return float((losses.sum() + penalty) / weight)
