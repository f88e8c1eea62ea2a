"""The families of glm_fit, mostly on the French motor claims."""

import io
from functools import partial

import numpy as np
import pandas as pd

from ..database import psql
from ..inputs import Data, Inputs, Shape, draw, from_frame
from ..problem import Problem, half_deviances
from ..race import race
from ..report import Row, faster
from ..workload import ROOMY, Rows, Workloads
from .flexible import bam

NUMBERS = ["vehpower", "vehage", "drivage", "bonusmalus", "density"]
CATEGORIES = ["vehgas", "area", "vehbrand", "region"]
TERMS = " + ".join(NUMBERS + CATEGORIES).replace("density", "log(density)")

AT_LEAST = 5


def policies(inputs: Inputs, name: str, label: str, source: str) -> tuple[str, pd.DataFrame]:
    """A share of the rows of a query over freq, with the label y."""
    inputs.load_example("claims", "claims", "freq")
    rows = inputs.rows(inputs.db.value(f"SELECT count(*) FROM {source}"))
    columns = ", ".join(["exposure", *NUMBERS, *CATEGORIES])
    query = f"SELECT {label} AS y, {columns} FROM {source} LIMIT {rows}"
    table = inputs.db.derive(f"{name}_{rows}", query)
    text = psql("-c", f"COPY {table} TO STDOUT (FORMAT csv, HEADER)")
    return table, pd.read_csv(io.BytesIO(text), dtype=dict.fromkeys(CATEGORIES, "category"))


def claims(inputs: Inputs, name: str, label: str, source: str) -> Data:
    table, frame = policies(inputs, name, label, source)
    labels = {column: frame.pop(column).to_numpy(float) for column in ("y", "exposure")}
    frame = frame.astype(dict.fromkeys(NUMBERS, float)).assign(density=np.log(frame.density))
    return from_frame(table, frame, labels, TERMS, drop_first=True)


def frequency(inputs: Inputs) -> Rows:
    data = claims(inputs, "frequency", "claimnb", "freq")
    yield race(inputs.db, Problem(data, "poisson", exposure="exposure"), AT_LEAST)


def severity(inputs: Inputs) -> Rows:
    data = claims(inputs, "severity", "claimamount", "sev JOIN freq USING (idpol)")
    yield race(inputs.db, Problem(data, "gamma"), AT_LEAST)


def premium(inputs: Inputs) -> Rows:
    totals = "SELECT idpol, sum(claimamount) AS total FROM sev GROUP BY idpol"
    source = f"freq LEFT JOIN ({totals}) totals USING (idpol)"
    data = claims(inputs, "premium", "(coalesce(total, 0) / exposure)::float8", source)
    yield race(inputs.db, Problem(data, "tweedie", weights="exposure"), AT_LEAST)


def dense(shape: Shape, inputs: Inputs) -> Rows:
    shape = inputs.scaled(shape)
    x, labels = draw(shape)
    counts = {"y": np.random.default_rng(1).poisson(np.exp(labels["target"] / 2)).astype(float)}
    table = inputs.load("counts", shape, {**counts, "x": x})
    inputs.db.run(ROOMY)
    yield race(inputs.db, Problem(Data(table, x, counts), "poisson"), AT_LEAST)


def curves(inputs: Inputs) -> Rows:
    table, frame = policies(inputs, "frequency", "claimnb", "freq")
    names = {"vehage": "x1", "drivage": "x2", "bonusmalus": "x3", "vehbrand": "g1", "region": "g2"}
    frame = frame[["y", "exposure", *names]].rename(columns=names)
    formula = " + ".join([*(f"s({name})" for name in names), "offset(log(exposure))"])
    call = f"""glm_fit(t.*, 'y ~ {formula}', '{{"family": "poisson"}}')"""
    seconds, _ = inputs.db.time(f"SELECT ({call}).loss FROM {table} t")
    peer, means = bam("poisson", frame, frame)
    yield faster(f"3 curves and 2 shrunk categories, {len(frame):,} rows", seconds, peer, AT_LEAST)
    ours = inputs.db.value(f"SELECT (glm_statistics({call})).deviance FROM {table} t")
    theirs = 2 * half_deviances(frame.y.to_numpy(float), means, 1).sum()
    yield Row("its deviance", f"{ours:,.0f}", "", f"{peer.name} {theirs:,.0f}")


WORKLOADS: Workloads = {
    "frequency": frequency,
    "severity": severity,
    "premium": premium,
    "dense": partial(dense, Shape(1_000_000, 20)),
    "curves": curves,
}
