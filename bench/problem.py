"""A fit that every contestant is asked for: its query, and the objective that judges them all."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from .database import Array
from .inputs import Data

Family = Literal["logistic", "linear", "multinomial"]

LABELS = {"logistic": "label", "linear": "target", "multinomial": "kind"}

# Two objectives this close, relatively, are the same.
SAME = 1e-8


class MismatchError(Exception):
    pass


def require_same(what: str, ours: Any, theirs: Any, tolerance: float = SAME) -> None:
    gap = np.max(np.abs(np.subtract(ours, theirs) / theirs))
    if not gap <= tolerance:
        raise MismatchError(f"{what} differs by {gap:.1e}")


@dataclass(frozen=True)
class Problem:
    data: Data
    family: Family
    l2: float = 0
    l1: float = 0
    standardize: bool = False

    @property
    def prefix(self) -> str:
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
        label, terms = LABELS[self.family], self.data.terms
        arguments = f"t.*, '{label} ~ {terms}'" if terms else f"{label}, x"
        if options:
            arguments += f", '{json.dumps(options)}'"
        return f"{'linreg_fit' if self.family == 'linear' else 'logreg_train'}({arguments})"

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

    def objective(self, coef: Array) -> float:
        """What pgfit calls loss.  coef has a row per class, or one, with the intercept first."""
        slopes = coef[:, 1:]
        eta = self.x @ slopes.T + coef[:, 0]
        if self.family == "multinomial":
            losses = logsumexp(eta, axis=1) - eta[np.arange(len(eta)), self.y.astype(int)]
        elif self.family == "logistic":
            losses = np.logaddexp(0, eta[:, 0]) - self.y * eta[:, 0]
        else:
            losses = (self.y - eta[:, 0]) ** 2 / 2
        penalty = self.l2 / 2 * (slopes**2).sum() + self.l1 * np.abs(slopes).sum()
        return float((losses.sum() + penalty) / len(eta))
