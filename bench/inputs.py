"""The inputs, each both as a table and in memory for the peers."""

import io
import os
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tabmat
from scipy import sparse
from scipy.special import expit

from .database import Array, Columns, Database, psql

# The integers of the raw census that stand for categories.
CODES = ("detailed industry recode", "detailed occupation recode")

# Every feature of Inputs.mixed().
MIXED_TERMS = "x1 + x2 + x3 + x4 + x5 + g + h"


class NoDataError(Exception):
    pass


@dataclass(frozen=True)
class Data:
    """A table.  Without `terms` it has an array x; with them, it is read by formula."""

    table: str
    x: Any  # every term that a penalised fit has, dense or sparse
    labels: Columns  # by column: "label" for logistic, "target" for linear, "kind" for multinomial
    terms: str | None = None
    categorical: Any = None  # x with its categories as codes, which glum can use


class Shape(NamedTuple):
    rows: int
    features: int
    seed: int = 1
    independent: bool = False  # else correlated and on different scales, as real features are
    rare: bool = False  # of positives
    ordered: bool = False  # by label


def draw_labels(rng: np.random.Generator, z: Array, rare: bool = False) -> dict[str, Array]:
    """Labels of every kind, from features of about unit variance."""
    scores = z @ rng.normal(size=(z.shape[1], 4))
    scores /= scores.std(axis=0)
    return {
        "label": rng.random(len(z)) < expit(scores[:, 0] - (7 if rare else 0.5)),
        "target": scores[:, 0] + rng.normal(size=len(z)),
        "kind": (scores + rng.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32),
    }


def draw(shape: Shape) -> tuple[Array, dict[str, Array]]:
    rng = np.random.default_rng(shape.seed)
    x = rng.normal(size=(shape.rows, shape.features))
    if not shape.independent:
        x += rng.normal(size=(shape.rows, 3)) @ rng.normal(0, 0.5, (3, shape.features))
    labels = draw_labels(rng, x, shape.rare)
    if not shape.independent:
        x += rng.normal(size=shape.features)
        x *= rng.lognormal(size=shape.features)
    if shape.ordered:
        order = labels["label"].argsort(kind="stable")
        return x[order], {name: column[order] for name, column in labels.items()}
    return x, labels


def from_frame(
    table: str, frame: pd.DataFrame, labels: Columns, terms: str, drop_first: bool = False
) -> Data:
    """A fit without a penalty has no term for a category's first level."""
    blocks = [
        pd.get_dummies(column, sparse=True, dtype=float, drop_first=drop_first).sparse.to_coo()
        if column.dtype == "category"
        else sparse.coo_matrix(column.to_numpy(float)[:, None])
        for _, column in frame.items()
    ]
    categorical = tabmat.from_df(frame, drop_first=drop_first)
    return Data(table, sparse.hstack(blocks, "csr"), labels, terms, categorical)


class Inputs:
    """Makes inputs with a share of their rows.  A table's name says what is in it."""

    def __init__(self, db: Database, scale: float) -> None:
        self.db = db
        self.scale = scale

    def rows(self, count: int, at_least: int = 2000) -> int:
        return min(count, max(at_least, round(count * self.scale)))

    def scaled(self, shape: Shape) -> Shape:
        return shape._replace(rows=self.rows(shape.rows, max(2000, 5 * shape.features)))

    def load(self, kind: str, key: tuple[int, ...], columns: Columns) -> str:
        return self.db.load("_".join([kind, *(f"{part:d}" for part in key)]), columns)

    def array(self, shape: Shape, element: str = "float64") -> Data:
        shape = self.scaled(shape)
        x, labels = draw(shape)
        x = x.astype(element, copy=False)
        table = self.load(f"array_{element}", shape, {**labels, "x": x})
        return Data(table, x.astype(float, copy=False), labels)

    def columns(self, shape: Shape, sql_type: str = "float8") -> Data:
        """As columns x1, x2, ...  They hold whole numbers or cents, which every type can."""
        shape = self.scaled(shape)
        x, labels = draw(shape)
        x = (100 * x).round() / (1 if sql_type == "int" else 100)
        names = [f"x{j + 1}" for j in range(shape.features)]
        table = self.load(f"columns_{sql_type}", shape, labels | dict(zip(names, x.T, strict=True)))
        if sql_type != "float8":
            casts = ", ".join(f"{name}::{sql_type}" for name in names)
            table = self.db.derive(f"{table}_cast", f"SELECT label, target, {casts} FROM {table}")
        return Data(table, x, labels, " + ".join(names))

    def mixed(self, rows: int, levels: int) -> tuple[str, pd.DataFrame, Columns]:
        """Numbers x1 to x5, a category g whose levels are unevenly common, and a small one h."""
        rows = self.rows(rows)
        rng = np.random.default_rng(levels)
        z = rng.normal(size=(rows, 5))
        g = (levels * rng.random(rows) ** 2).astype(int)
        h = rng.integers(8, size=rows)
        labels = draw_labels(rng, np.c_[z, rng.normal(size=levels)[g], rng.normal(size=8)[h]])
        numbers = {f"x{j + 1}": column for j, column in enumerate(z.T)}
        texts = {"g": np.char.mod(b"level %05d", g), "h": np.char.mod(b"type %d", h)}
        table = self.load("mixed", (rows, levels), labels | numbers | texts)
        return (
            table,
            pd.DataFrame(numbers | {"g": pd.Categorical(g), "h": pd.Categorical(h)}),
            labels,
        )

    def load_example(self, name: str, subfolder: str, table: str | None = None) -> None:
        """Run examples/load_NAME.sql on a folder of PGFIT_DATA, unless its table is there."""
        if not self.db.has(table or name):
            folder = Path(os.environ.get("PGFIT_DATA", ""), subfolder)
            if not folder.is_dir():
                raise NoDataError(f"set PGFIT_DATA to a folder that holds {subfolder}/")
            with tempfile.TemporaryDirectory() as files:
                subprocess.run(["scripts/unpack", folder, files], check=True)
                psql("-1", "-v", f"data={files}", "-f", f"examples/load_{name}.sql")

    def census_table(self, table: str) -> str:
        """A share of the table that examples/load_TABLE.sql makes."""
        self.load_example(table, "census")
        rows = self.rows(self.db.value(f"SELECT count(*) FROM {table}"))
        return self.db.derive(f"{table}_{rows}", f"SELECT * FROM {table} WHERE id < {rows}")

    @cached_property
    def census(self) -> Data:
        table = self.census_table("census")
        x, label = self.db.export(table, "label::int::float8")
        return Data(table, sparse.csr_matrix(x), {"label": label})

    @cached_property
    def census_wide(self) -> Data:
        data = self.census
        columns = ", ".join(f"x[{j}] AS x{j}" for j in range(1, data.x.shape[1] + 1))
        source = f"(SELECT label, x::int[] FROM {data.table} OFFSET 0) t"
        table = self.db.derive(f"{data.table}_wide", f"SELECT label, {columns} FROM {source}")
        return replace(data, table=table, terms=".")

    def census_raw(self, role: str = "label", column: str = "y") -> Data:
        """The raw columns, with one of them, renamed to its role, as the label."""
        source = self.census_table("census_raw")
        text = psql("-c", f"COPY {source} TO STDOUT (FORMAT csv, HEADER)")
        integers = self.db.value(
            "SELECT array_agg(attname::text) FROM pg_attribute "
            f"WHERE attrelid = '{source}'::regclass AND atttypid = 'int'::regtype"
        )
        frame = pd.read_csv(io.BytesIO(text), dtype="category", na_filter=False).drop(columns="id")
        frame = frame.astype({name: float for name in frame if name in set(integers) - set(CODES)})
        label = frame.pop(column)
        if label.dtype == "category":
            label = label.cat.codes
        features = ", ".join(f'"{name}"' for name in frame)
        query = f'SELECT "{column}" AS {role}, {features} FROM {source}'
        table = self.db.derive(f"{source}_{role}", query)
        terms = " + ".join([".", *(f'factor("{name}")' for name in CODES)])
        return from_frame(table, frame, {role: label.to_numpy()}, terms)
