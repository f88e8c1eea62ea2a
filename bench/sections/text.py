"""Penalised fits with too many terms for a square matrix: sets of words, and large categories."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

from ..database import psql
from ..inputs import Data, Inputs
from ..peers import FOLDS, Peer, glmnet, logistic_regression
from ..problem import Problem
from ..race import PEER_LIMIT, race
from ..report import faster
from ..timing import Timing, best, limited
from ..workload import Rows, Workloads

AT_LEAST = 3

WORDS = "array_remove(regexp_split_to_array(lower(text COLLATE \"C\"), '[^a-z0-9]+'), '')"
PAIRS = "SELECT a || '_' || b FROM unnest(w, w[2:]) u (a, b) WHERE b IS NOT NULL"


def tokens(bigrams: bool, text: str) -> list[str]:
    words = re.findall("[a-z0-9]+", text.lower())
    return words + [f"{a}_{b}" for a, b in pairwise(words)] if bigrams else words


def newsgroups(inputs: Inputs, bigrams: bool) -> Data:
    """The training posts, each with the set of its words, and perhaps of its pairs of words."""
    inputs.load_example("newsgroups", "text", "news")
    rows = inputs.rows(inputs.db.value("SELECT count(*) FROM news WHERE split = 'train'"))
    posts = f"(SELECT * FROM news WHERE split = 'train' ORDER BY md5(id::text) LIMIT {rows}) posts"
    terms = f"ARRAY(SELECT unnest(w) UNION {PAIRS})" if bigrams else "words"
    table = inputs.db.derive(
        f"{'bigrams' if bigrams else 'words'}_{rows}",
        f"SELECT is_comp AS label, {terms} AS words FROM {posts}, {WORDS} w",
    )
    text = psql("-c", f"COPY (SELECT is_comp::int, text FROM {posts}) TO STDOUT (FORMAT csv)")
    frame = pd.read_csv(io.BytesIO(text), names=["label", "text"])
    vectorizer = CountVectorizer(analyzer=partial(tokens, bigrams), binary=True, dtype=float)
    x = vectorizer.fit_transform(frame.text).sorted_indices()
    return Data(table, x, {"label": frame.label.to_numpy()}, "words")


def ridge_peers(problem: Problem) -> Iterator[Peer]:
    for solver in ("newton-cg", "liblinear", "lbfgs"):
        yield logistic_regression(problem, solver)


def ridge(bigrams: bool, inputs: Inputs) -> Rows:
    problem = Problem(newsgroups(inputs, bigrams), "logistic", l2=1)
    yield race(inputs.db, problem, AT_LEAST, ridge_peers(problem))


def lasso(inputs: Inputs) -> Rows:
    """glmnet searches our range at its default tolerance, which is far looser than ours."""
    problem = Problem(newsgroups(inputs, False), "logistic", l1=1)
    fit = f"SELECT {problem.call(l1='cv', folds=FOLDS)} AS m FROM {problem.data.table} t"
    seconds, cv = inputs.db.time(f"SELECT (m).extra -> 'cv' FROM ({fit}) fit")
    problem = replace(problem, l1=cv["chosen"])
    grid = sorted(cv["values"], reverse=True)
    # By steps as long as ours, glmnet does not converge on these rows.  Half steps cost it no more.
    halved = list(np.geomspace(grid[0], grid[-1], 2 * len(grid) - 1))
    search = glmnet(problem, steps=0)
    peer = Timing(
        search.name, best(partial(limited, PEER_LIMIT, partial(search.fit, 1e-7, halved)))[0]
    )
    case = f"{problem.describe()}, chosen from {len(grid)} by {FOLDS} folds"
    yield faster(case, seconds, peer, AT_LEAST)


def categories(inputs: Inputs) -> Rows:
    """Three numbers, and two categories whose levels are of very unequal sizes."""
    rng = np.random.default_rng(1)
    rows = inputs.rows(1_000_000)
    nlevels = rows // 10
    numbers = rng.normal(size=(rows, 3))
    codes = (nlevels * rng.random((rows, 2)) ** 3).astype(np.int32)
    effects = rng.normal(size=nlevels)[codes].sum(axis=1)
    labels = {"label": rng.random(rows) < expit(numbers @ [1, -0.5, 0.25] + effects)}
    columns = {f"x{j}": numbers[:, j] for j in range(3)} | {f"g{j}": codes[:, j] for j in range(2)}
    table = inputs.db.load(f"categories_{rows}", labels | columns)
    levels = [np.unique(column, return_inverse=True)[1] for column in codes.T]
    dummies = [sparse.csr_matrix((np.ones(rows), (np.arange(rows), level))) for level in levels]
    x = sparse.hstack([sparse.csr_matrix(numbers), *dummies], "csr")
    data = Data(table, x, labels, "x0 + x1 + x2 + factor(g0) + factor(g1)")
    problem = Problem(data, "logistic", l2=1)
    yield race(inputs.db, problem, AT_LEAST, ridge_peers(problem))


WORKLOADS: Workloads = {
    "words": partial(ridge, False),
    "bigrams": partial(ridge, True),
    "lasso": lasso,
    "categories": categories,
}
