"""Inputs unlike the headline's, where the goal is only not to lose once the table is cached."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..inputs import MIXED_TERMS, Data, Inputs, Shape, from_frame
from ..problem import Problem
from ..race import race_twice
from ..workload import ROOMY, Rows, Workloads


def many_levels(inputs: Inputs) -> Data:
    return from_frame(*inputs.mixed(300_000, 3000), MIXED_TERMS)


def interactions(inputs: Inputs) -> Data:
    table, frame, labels = inputs.mixed(300_000, 30)
    frame["g:h"] = pd.Categorical(frame.g.astype(int) * 100 + frame.h.astype(int))
    frame["x1:x2"] = frame.x1 * frame.x2
    for level in frame.h.cat.categories:
        frame[f"x3:h={level}"] = frame.x3 * (frame.h == level)
    return from_frame(table, frame, labels, "x1*x2 + x3*h + x4 + x5 + g*h")


def three_columns(inputs: Inputs) -> Data:
    data = inputs.columns(Shape(200_000, 200, seed=2))
    return replace(data, x=np.ascontiguousarray(data.x[:, [0, 99, 199]]), terms="x1 + x100 + x200")


def both_families(source: Callable[[Inputs], Data], inputs: Inputs) -> Rows:
    inputs.db.run(ROOMY)
    data = source(inputs)
    # The peers keep every level of a category, and so need a penalty.
    l2 = 0 if data.categorical is None else 1
    yield from race_twice(inputs.db, Problem(data, "logistic", l2), None, 1)
    yield from race_twice(inputs.db, Problem(data, "linear", l2), None, 1)


SOURCES: dict[str, Callable[[Inputs], Data]] = {
    "tiny": lambda inputs: inputs.array(Shape(1000, 10, seed=2)),
    "medium": lambda inputs: inputs.array(Shape(20_000, 50, seed=3)),
    "narrow": lambda inputs: inputs.array(Shape(5_000_000, 3, seed=4)),
    "broad": lambda inputs: inputs.array(Shape(100_000, 300, seed=5)),
    "embeddings": lambda inputs: inputs.array(Shape(30_000, 1536, seed=6), "float32"),
    "independent": lambda inputs: inputs.array(Shape(500_000, 100, seed=7, independent=True)),
    "sorted": lambda inputs: inputs.array(Shape(500_000, 40, seed=8, ordered=True)),
    "rare": lambda inputs: inputs.array(Shape(500_000, 40, seed=9, rare=True)),
    "real-array": lambda inputs: inputs.array(Shape(500_000, 40, seed=10), "float32"),
    "float8-columns": lambda inputs: inputs.columns(Shape(500_000, 20, seed=11)),
    "integer-columns": lambda inputs: inputs.columns(Shape(500_000, 20, seed=12), "int"),
    "numeric-columns": lambda inputs: inputs.columns(Shape(500_000, 20, seed=13), "numeric"),
    "many-levels": many_levels,
    "interactions": interactions,
    "three-columns": three_columns,
}

WORKLOADS: Workloads = {name: partial(both_families, source) for name, source in SOURCES.items()}
