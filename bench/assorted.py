"""A table with every kind of column, and timing a query on it at three sizes.

The sizes are a small one, which shows fixed costs, the usual one, and ten times that.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from .inputs import Inputs
from .report import Row
from .timing import BRIEF

Sizes = tuple[int, int, int]

NUMBERS = "x1 + x2 + x3 + x4 + x5"

# A case is marked if its time grows this much more than both the size and the baseline's time do.
STEEP = 1.5


class Fit(NamedTuple):
    """A fit to assorted().  In `terms`, X stands for the five numbers."""

    terms: str = "X"
    options: dict[str, Any] | None = None
    prefix: str = "logreg"
    label: str = "label"

    def linear(self) -> "Fit":
        return self._replace(prefix="linreg", label="target")

    def describe(self) -> str:
        options = f", `{json.dumps(self.options)}`" if self.options else ""
        return f"{self.prefix} `{self.label} ~ {self.terms}`{options}".replace("|", r"\|")

    def call(self, as_array: bool = False, function: str | None = None) -> str:
        """The aggregate, over a table called t."""
        formula = f"{self.label} ~ {self.terms.replace('X', NUMBERS)}"
        arguments = f"{self.label}, x" if as_array else f"t.*, '{formula}'"
        function = function or ("train" if self.prefix == "logreg" else "fit")
        return f"{self.prefix}_{function}({arguments}, '{json.dumps(self.options or {})}')"


def glm(label: str, family: str, terms: str = "X", **options: Any) -> Fit:
    return Fit(terms, {"family": family} | options, "glm", label)


def assorted_arrays(inputs: Inputs, rows: int) -> str:
    """An array x of 20 numbers, and labels that depend on five of them, and not linearly."""
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 20)) + rng.normal(0, 0.5, (rows, 1))
    h, g = rng.integers(8, size=rows), (100 * rng.random(rows) ** 2).astype(int)
    firm = rng.integers(1 + rows // 20, size=rows)
    score = (x[:, 0] - x[:, 1] + x[:, 2] * x[:, 3] / 2 + np.sin(2 * x[:, 4])) / 3
    score += sum(rng.normal(0, 0.3, codes.max() + 1)[codes] for codes in (h, g, firm))
    wins = rng.binomial(6, expit(score))
    integers = {
        "id": np.arange(rows),
        "h": h,
        "g": g,
        "firm": firm,
        "year": rng.integers(2000, 2020, size=rows),
        "w": rng.integers(1, 5, size=rows),
        "kind": np.digitize(score + rng.logistic(size=rows), [-1, 0, 1]),
        "visits": rng.poisson(np.exp(score) * rng.gamma(2, 0.5, rows)),
        "wins": wins,
        "losses": 6 - wins,
    }
    columns = {name: column.astype(np.int32) for name, column in integers.items()} | {
        "label": rng.random(rows) < expit(score),
        "target": score + rng.normal(size=rows),
        "amount": rng.gamma(2, 0.5 + expit(score)),
        "share": wins / 6,
        "x": x,
    }
    return inputs.load("assorted_arrays", (rows,), columns)


def assorted(inputs: Inputs, rows: int) -> str:
    """The same rows as columns.  h has 8 levels, g has 100, and a firm has about 20 rows."""
    numbers = ", ".join(f"x[{j}] AS x{j}" for j in range(1, 6))
    words = "ARRAY['a' || h, 'b' || abs(x[6] * 20)::int, 'c' || abs(x[7] * 20)::int]"
    return inputs.db.derive(
        f"assorted_{rows}",
        f"""SELECT id, firm, year, w, kind, visits, wins, losses, target, amount, share, {numbers},
                   exp(x[8]) AS size, (x[9] * 100)::numeric::money AS price,
                   time '12:00' + x[10] * interval '2 h' AS clock, md5(h::text)::uuid AS code,
                   label, 'type ' || h AS h, 'level ' || g AS g, {words} AS tags,
                   array_to_tsvector({words}) AS words
            FROM {assorted_arrays(inputs, rows)}""",
    )


def scaled(inputs: Inputs, sizes: Sizes) -> list[int]:
    return [inputs.rows(size, at_least=sizes[0]) for size in sizes]


def time_each(
    inputs: Inputs, query: Callable[[int], str], sizes: Sequence[int], patience: float = BRIEF
) -> list[float]:
    return [inputs.db.time(query(size), patience)[0] for size in sizes]


def by_size(case: str, ours: Sequence[float], against: str, base: Sequence[float]) -> Row:
    """How many times longer than another query at each size, and whether the time grows steeply."""

    def times(seconds: Sequence[float]) -> str:
        return " / ".join(f"{s * 1000:,.{0 if s >= 0.01 else 2}f}" for s in seconds) + " ms"

    ratios = " / ".join(f"{a / b:.1f}" for a, b in zip(ours, base, strict=True))
    growth = ours[2] / ours[1]
    remark = f"**grows {growth:.0f} times**" if growth > STEEP * max(base[2] / base[1], 10) else ""
    return Row(case, times(ours), "", against, times(base), f"{ratios} times as long", remark)


def sizes_row(sizes: Sequence[int], unit: str) -> Row:
    return Row(" / ".join(f"{size:,}" for size in sizes) + f" {unit}")
