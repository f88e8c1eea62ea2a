"""Terms that tune themselves, against boosting and mgcv: held-out accuracy, and time."""

import io
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn import metrics

from ..database import Array, Database, psql
from ..inputs import CODES, Inputs
from ..peers import run_r
from ..report import Row, costs, faster, verdict
from ..timing import Timing, best, once
from ..workload import Rows, Workloads

PAIRS = '{"pairs": "auto"}'


@dataclass(frozen=True)
class Split:
    """Two tables with the label y, and the goals for the loss without pairs and with them."""

    train: str
    test: str
    logistic: bool
    loss_goals: tuple[float, float]
    accuracy_goal: float | None = None

    def fit(self, options: str = "{}", table: str | None = None) -> str:
        function = "logreg_train" if self.logistic else "linreg_fit"
        return f"SELECT {function}(t.*, 'y ~ s(.)', '{options}') AS m FROM {table or self.train} t"


def derive(inputs: Inputs, name: str, source: str, label: str, omit: str, where: str) -> str:
    """A share of some rows of a table, with the label y in place of `omit`, and with no id."""
    names = inputs.db.value(
        "SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute "
        f"WHERE attrelid = '{source}'::regclass AND attnum > 0 AND attname NOT IN ('id', '{omit}')"
    )
    columns = ", ".join(f'"{n}"::text' if n in CODES else f'"{n}"' for n in names)
    rows = inputs.rows(inputs.db.value(f"SELECT count(*) FROM {source} WHERE {where}"))
    query = f"SELECT {columns}, {label} AS y FROM {source} WHERE {where} LIMIT {rows}"
    return inputs.db.derive(f"{name}_{rows}", query)


def by_fifths(inputs: Inputs, source: str, label: str, omit: str) -> tuple[str, str]:
    return (
        derive(inputs, f"{source}_train", source, label, omit, "id % 5 <> 0"),
        derive(inputs, f"{source}_test", source, label, omit, "id % 5 = 0"),
    )


def adult(inputs: Inputs) -> Split:
    inputs.load_example("adult", "adult")
    train, test = (
        derive(inputs, table, table, "income = '>50K'", "income", "true")
        for table in ("adult", "adult_test")
    )
    return Split(train, test, True, (0.2730, 0.2710), accuracy_goal=0.875)


def census(inputs: Inputs) -> Split:
    inputs.load_example("census_raw", "census")
    return Split(*by_fifths(inputs, "census_raw", "y = '50000+.'", "y"), True, (0.2485, 0.2465))


def california(inputs: Inputs) -> Split:
    inputs.load_example("california", "classic")
    tables = by_fifths(inputs, "california", "median_house_value / 1e5", "median_house_value")
    return Split(*tables, False, (0.555, 0.495))


def frames(db: Database, split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both tables, with plain names: x0, x1, ... for numbers, and g0, g1, ... for categories."""
    both = f"TABLE {split.train} UNION ALL TABLE {split.test}"
    texts = db.value(
        "SELECT array_agg(attname::text) FROM pg_attribute "
        f"WHERE attrelid = '{split.train}'::regclass AND atttypid = 'text'::regtype"
    )
    frame = pd.read_csv(
        io.BytesIO(psql("-c", f"COPY ({both}) TO STDOUT (FORMAT csv, HEADER)")),
        dtype=dict.fromkeys(texts, "category"),
        true_values=["t"],
        false_values=["f"],
        keep_default_na=False,
        na_values=[""],
    )
    label = frame.pop("y").astype(float)
    frame.columns = [f"{'g' if name in texts else 'x'}{j}" for j, name in enumerate(frame)]
    frame["y"] = label
    rows = db.value(f"SELECT count(*) FROM {split.train}")
    return frame[:rows], frame[rows:]


def boost(split: Split, train: pd.DataFrame, test: pd.DataFrame) -> tuple[Timing, Array]:
    kind = lightgbm.LGBMClassifier if split.logistic else lightgbm.LGBMRegressor
    x = train.drop(columns="y")
    seconds, model = best(lambda: once(lambda: kind(verbose=-1).fit(x, train.y)))
    return Timing("LightGBM", seconds), np.asarray(model.booster_.predict(test.drop(columns="y")))


def bam(family: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[Timing, Array]:
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        test.to_csv(Path(folder, "test.csv"), index=False)
        run_r("bench/bam.R", folder, family, str(len(os.sched_getaffinity(0))))
        result = np.fromfile(Path(folder, "result"))
    return Timing("mgcv bam", result[0]), result[1:]


def measures(split: Split, y: Array, predicted: Array) -> dict[str, float]:
    """The loss comes first."""
    if not split.logistic:
        return {"RMSE": metrics.root_mean_squared_error(y, predicted)}
    accuracy = metrics.accuracy_score(y, predicted >= 0.5)
    return {"log loss": metrics.log_loss(y, predicted), "accuracy": accuracy}


def our_measures(db: Database, split: Split, options: str) -> dict[str, float]:
    """Our predictions are judged by the same code as the peers'."""
    predict = "logreg_predict" if split.logistic else "linreg_predict"
    scores = db.value(
        f"SELECT array_agg(ARRAY[y{'::int' if split.logistic else ''}, {predict}(m, t.*)]) "
        f"FROM {split.test} t, ({split.fit(options)}) fit"
    )
    return measures(split, *np.transpose(scores))


def compare(source: Callable[[Inputs], Split], inputs: Inputs) -> Rows:
    db, split = inputs.db, source(inputs)
    train, test = frames(db, split)
    family = "binomial" if split.logistic else "gaussian"
    peers = [boost(split, train, test), bam(family, train, test)]

    def time(options: str = "{}", table: str | None = None) -> float:
        return db.time(f"SELECT (m).loss FROM ({split.fit(options, table)}) fit")[0]

    for case, options, most in zip(
        ("`s(.)`", "with pairs"), ("{}", PAIRS), split.loss_goals, strict=True
    ):
        for name, ours in our_measures(db, split, options).items():
            goal = verdict(f"at most {most:g}", ours <= most)
            if name == "accuracy":
                least = None if options == PAIRS else split.accuracy_goal
                goal = verdict(f"at least {least:g}", ours >= least) if least else ""
            theirs = (f"{p.name} {measures(split, test.y, z)[name]:.4f}" for p, z in peers)
            yield Row(f"{case}, held-out {name}", f"{ours:.4f}", "", ", ".join(theirs), goal=goal)

    # Only the classifiers have goals against the peers' times, and for the time with pairs.
    plain = Timing("`s(.)`", time())
    for (peer, _), at_least in zip(peers, (1, 8), strict=True):
        case = f"`s(.)`, {len(train):,} rows"
        yield faster(case, plain.seconds, peer, at_least if split.logistic else None)
    yield costs("with pairs", time(PAIRS), plain, 4 if split.logistic else None)

    copies = f"SELECT t.* FROM generate_series(1, 10), {split.train} t"
    tenfold = db.derive(f"{split.train}_tenfold", copies)
    yield costs("each row ten times", time(table=tenfold), plain, at_most=10)


WORKLOADS: Workloads = {
    source.__name__: partial(compare, source) for source in (adult, census, california)
}
