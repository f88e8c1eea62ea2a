"""The server of scripts/with-server: timed queries, and arrays in and out by binary COPY."""

import logging
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray

from .timing import PATIENCE, best, once

Array = NDArray[Any]
Columns = Mapping[str, Array]

log = logging.getLogger(__name__)

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
SQL_TYPES = {"b1": "bool", "i4": "int4", "f4": "float4", "f8": "float8"}


def sql_type(column: Array) -> str:
    scalar = "text" if column.dtype.kind == "S" else SQL_TYPES[column.dtype.str[1:]]
    return scalar + "[]" * (column.ndim - 1)


def copy_layout(columns: Columns) -> np.dtype[np.void]:
    """A row of binary COPY.  With no NULLs and text of one length, every row has the same."""
    fields: list[Any] = [("count", ">i2")]
    for name, column in columns.items():
        cell = [("size", ">i4"), ("value", column.dtype.newbyteorder(">"))]
        array = [("size", ">i4"), ("header", ">i4", 5), ("cells", cell, column.shape[1:])]
        fields.append((name, cell if column.ndim == 1 else array))
    return np.dtype(fields)


def copy_rows(columns: Columns) -> Array:
    rows = np.empty(len(next(iter(columns.values()))), copy_layout(columns))
    rows["count"] = len(columns)
    for name, column in columns.items():
        cells = rows[name]
        if column.ndim > 1:
            element = psycopg.postgres.types[sql_type(column[0])].oid
            cells["size"] = cells.dtype.itemsize - 4
            cells["header"] = (1, 0, element, column.shape[1], 1)
            cells = cells["cells"]
        cells["size"] = column.itemsize
        cells["value"] = column
    return rows


def psql(*arguments: str) -> bytes:
    command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


class Database:
    def __init__(self) -> None:
        self.connection = self.connect()

    @staticmethod
    def connect() -> psycopg.Connection[tuple[Any, ...]]:
        # Never prepared, so that planning is always part of the time.
        return psycopg.connect(autocommit=True, prepare_threshold=None)

    def reconnect(self) -> None:
        """A new backend, with default settings and no memory from earlier work."""
        self.connection.close()
        self.connection = self.connect()

    def run(self, query: str) -> None:
        log.info("%.300s;", query)
        self.connection.execute(query.encode())

    def value(self, query: str) -> Any:
        """The first column of the first row."""
        return self.connection.execute(query.encode()).fetchall()[0][0]

    def time(self, query: str, patience: float = PATIENCE) -> tuple[float, Any]:
        log.info("%.300s;", query)
        return best(lambda: once(lambda: self.value(query)), patience)

    def time_serially(self, query: str) -> tuple[float, Any]:
        with self.connection.transaction():
            self.run("SET LOCAL max_parallel_workers_per_gather = 0")
            return self.time(query)

    def restart(self, shared_buffers: str) -> None:
        """Restart the server, and connect again with the same pgfit.work_mem."""
        budget = self.value("SELECT current_setting('pgfit.work_mem', true)")
        self.connection.close()
        command = ["pg_ctl", "restart", "--silent", "--log=log", "-o", f"-B {shared_buffers}"]
        subprocess.run(["scripts/unprivileged", os.environ["PGHOST"], *command], check=True)
        self.connection = self.connect()
        if budget:
            self.run(f"SET pgfit.work_mem = '{budget}'")

    @contextmanager
    def buffered(self, table: str) -> Iterator[None]:
        """For a while, hold a table and its out-of-line values in shared buffers."""
        stock = self.value("SHOW shared_buffers")
        self.restart("1GB")
        try:
            self.run("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
            self.run(
                "SELECT pg_prewarm(part) FROM pg_class, unnest(ARRAY[oid, reltoastrelid]) part "
                f"WHERE oid = '{table}'::regclass AND part <> 0"
            )
            yield
        finally:
            self.restart(stock)

    def has(self, table: str) -> bool:
        return bool(self.value(f"SELECT to_regclass('{table}') IS NOT NULL"))

    def settle(self, table: str) -> None:
        """Leave no background work to run into the timings."""
        self.run(f"VACUUM (FREEZE, ANALYZE) {table}")
        self.run("CHECKPOINT")

    def derive(self, table: str, query: str) -> str:
        """Make a table from a query, unless a kept server has it."""
        if not self.has(table):
            self.run(f"CREATE TABLE {table} AS {query}")
            self.settle(table)
        return table

    def load(self, table: str, columns: Columns) -> str:
        """Make a table from arrays, unless a kept server has it.  A matrix is an array column."""
        if self.has(table):
            return table
        definitions = ", ".join(f"{name} {sql_type(c)}" for name, c in columns.items())
        with self.connection.transaction():
            self.run(f"CREATE TABLE {table} ({definitions})")
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN BINARY".encode()) as copy:
                copy.write(COPY_HEADER)
                copy.write(copy_rows(columns).view(np.uint8).data)
                copy.write(COPY_TRAILER)
        self.settle(table)
        return table

    def export(self, table: str, label: str) -> tuple[Array, Array]:
        """The features x and a label, by the fastest way out that we know."""
        width = self.value(f"SELECT cardinality(x) FROM {table} LIMIT 1")
        layout = copy_layout({"x": np.empty((0, width)), "y": np.empty(0)})
        data = memoryview(psql("-c", f"COPY (SELECT x, {label} FROM {table}) TO STDOUT BINARY"))
        rows = np.frombuffer(data[len(COPY_HEADER) : -len(COPY_TRAILER)], layout)
        return rows["x"]["cells"]["value"].astype(float), rows["y"]["value"].astype(float)
