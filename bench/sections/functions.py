"""Every function that reads a model, on every kind of model that it takes."""

from functools import partial

from ..assorted import Fit, assorted, assorted_arrays, by_size, glm, scaled, sizes_row, time_each
from ..inputs import Inputs
from ..report import Row
from ..timing import BASELINE, BRIEF
from ..workload import Rows, Workloads
from .options import CURVES

ROW_SIZES = (100, 5000, 50_000)
LEVEL_SIZES = (5, 50, 500)
MODEL_SIZES = (2, 20, 200)

# Each kind of model, and the functions that refuse it.
MODELS: list[tuple[Fit, tuple[str, ...]]] = [
    (Fit().linear(), ()),
    (Fit(), ()),
    (Fit("X + h + g + factor(year)"), ()),
    (Fit("X + price + clock + log(size) + I(x1^2 / size) + cut(w, c(0, 2, 9))"), ()),
    (Fit("(X + h)^2"), ()),
    (Fit("poly(x1, 3) + ns(x2, 4) + ns(x3, 4)"), ()),
    (Fit(f"{CURVES} + s(g)"), ("vif",)),
    (Fit(CURVES, {"pairs": "auto"}), ("vif", "margins")),
    (Fit("X + tags", {"covariance": True}), ("margins",)),
    (Fit("X | g + year").linear(), ("interval", "influence")),
    (Fit(label="cbind(wins, losses)"), ()),
    (glm("visits", "poisson", "X + offset(log(size))"), ()),
    (glm("visits", "negative_binomial"), ()),
    (glm("visits", "tweedie"), ()),
    (glm("amount", "gamma"), ()),
    (glm("share", "binomial", link="probit"), ()),
]

# Queries over the rows.  {p} is the prefix, {x} the features, and {xy} those with the label.
ON_ROWS = {
    "interval": "SELECT count({p}_interval({m}, {x})) FROM {t}",
    "explain": "SELECT sum((SELECT sum(contribution) FROM {p}_explain({m}, {x}))) FROM {t}",
    "evaluate": "SELECT ({p}_evaluate({m}, {xy})).n FROM {t}",
    "margins": "SELECT cardinality({p}_margins({m}, {x})) FROM {t}",
    "influence": "SELECT sum(({p}_influence({m}, {xy})).leverage) FROM {t}",
}
IN_GROUPS = {
    f"{name} in groups of 20": f"SELECT count(g) FROM ({ON_ROWS[name]} GROUP BY id / 20) g"
    for name in ("evaluate", "margins")
}
WITH_OPTIONS = {
    "evaluate with weights": """SELECT ({p}_evaluate({m}, {x}, '{{"weights": "w"}}')).n FROM {t}""",
}
OF_CLASSES = {
    "classify": "SELECT count(logreg_classify({m}, {x})) FROM {t}",
    "evaluate at a threshold": (
        """SELECT (logreg_evaluate({m}, {xy}, '{{"threshold": 0.3}}')).n FROM {t}"""
    ),
    "evaluate scores": "SELECT (logreg_evaluate(label, logreg_predict({m}, {x}))).n FROM {t}",
}
OF_NUMBERS = {
    "evaluate scores": "SELECT (linreg_evaluate(target, linreg_predict({m}, {x}))).n FROM {t}",
}

# Calls on a model and its evaluation.  "smaller" lacks a term, and "named" has the coefficients.
ON_MODELS = [
    *(f"{name}(model)" for name in ("statistics", "summary", "to_sql", "effects", "importance")),
    *(f"{name}(model)" for name in ("anova", "vcov", "vif")),
    *(f"plot(model, '{kind}')" for kind in ("loss", "coefficients", "effects", "importance")),
    "compare(smaller, model)",
    """contrast(model, '{"x1": 1, "x2": -1}')""",
    """set(model, '{"unseen": "average", "nulls": "impute"}')""",
    "from_coefficients(named)",
]
ON_EVALUATIONS = {
    "logreg": [
        "curve(evaluation)",
        "metrics(evaluation)",
        *(f"plot(evaluation, '{kind}')" for kind in ("roc", "calibration", "lift")),
    ],
    "linreg": [f"plot(evaluation, '{kind}')" for kind in ("fit", "residuals")],
    "glm": ["deciles(evaluation)"],
}


def documents(inputs: Inputs, rows: int, form: str) -> str:
    """Each row as a json or jsonb object, as an application would send it."""
    query = f"SELECT id, label, target, to_{form}(t.*) AS x FROM {assorted(inputs, rows)} t"
    return inputs.db.derive(f"assorted_{form}_{rows}", query)


def source(inputs: Inputs, rows: int, form: str) -> str:
    if form == "row":
        return assorted(inputs, rows)
    return assorted_arrays(inputs, rows) if form == "array" else documents(inputs, rows, form)


def read_rows(form: str, fit: Fit, queries: dict[str, str], inputs: Inputs) -> Rows:
    """Scoring is compared with fetching its argument, and all else with scoring."""
    db, sizes = inputs.db, scaled(inputs, ROW_SIZES)
    tables = {size: source(inputs, size, form) for size in sizes}
    training = source(inputs, sizes[1], "array" if form == "array" else "row")
    db.run("DROP TABLE IF EXISTS fit")
    db.run(f"CREATE TEMP TABLE fit AS SELECT {fit.call(form == 'array')} model FROM {training} t")
    x = "t.*" if form == "row" else "x"
    names = {"p": fit.prefix, "m": "(SELECT model FROM fit)", "x": x}
    names["xy"] = f"{fit.label}, x" if form == "array" else x

    def seconds(query: str, patience: float = BRIEF) -> list[float]:
        return time_each(
            inputs, lambda n: query.format(t=f"{tables[n]} t", **names), sizes, patience
        )

    fetching = seconds("SELECT count({x}) FROM {t}")
    scoring = seconds("SELECT sum({p}_predict({m}, {x})) FROM {t}", BASELINE)
    yield by_size(f"predict, {fit.describe()}", scoring, "fetching", fetching)
    for name, query in queries.items():
        yield by_size(name, seconds(query), "scoring", scoring)
    if form in ("row", "array"):
        names["sql"] = db.value(f"SELECT {fit.prefix}_to_sql(model) FROM fit")
        yield by_size("exported SQL", seconds("SELECT sum({sql}) FROM {t}"), "scoring", scoring)


def on_rows(form: str, models: list[tuple[Fit, tuple[str, ...]]], inputs: Inputs) -> Rows:
    """In one process, and with room for the server's own sort into groups."""
    inputs.db.run("SET max_parallel_workers_per_gather = 0")
    inputs.db.run("SET work_mem = '64MB'")
    yield sizes_row(scaled(inputs, ROW_SIZES), "rows")
    for fit, refused in models:
        queries = ON_ROWS | (IN_GROUPS if form in ("row", "array") else {})
        if fit.terms == "X" and fit.label in ("label", "target"):
            queries |= OF_CLASSES if fit.prefix == "logreg" else OF_NUMBERS
            queries |= WITH_OPTIONS if form != "array" else {}
        taken = {name: query for name, query in queries.items() if not name.startswith(refused)}
        yield from read_rows(form, fit, taken, inputs)


def store_models(inputs: Inputs, name: str, fit: Fit, rows: str) -> None:
    """A table with the columns that ON_MODELS needs, and a row for each `part` of some rows."""
    larger = fit._replace(
        terms=f"{fit.terms} + x5", options=(fit.options or {}) | {"covariance": True}
    )
    inputs.db.run(
        f"""CREATE TEMP TABLE {name} AS
            WITH fits AS (SELECT part, {fit.call()} smaller, {larger.call()} model
                          FROM {rows} t GROUP BY part),
                 measures AS (SELECT part, {fit.prefix}_evaluate(model, t.*) evaluation
                              FROM {rows} t JOIN fits USING (part) GROUP BY part)
            SELECT *, (SELECT jsonb_object_agg(term, estimate)
                       FROM {fit.prefix}_coefficients(model)) named
            FROM fits JOIN measures USING (part)"""
    )


def read_models(fit: Fit, sources: dict[int, str], inputs: Inputs) -> Rows:
    """Each call is compared with listing the coefficients."""
    for size, rows in sources.items():
        inputs.db.run(f"DROP TABLE IF EXISTS fits_{size}")
        store_models(inputs, f"fits_{size}", fit, rows)

    def seconds(call: str) -> list[float]:
        query = f"SELECT count(r) FROM fits_{{}}, {fit.prefix}_"
        return time_each(inputs, lambda n: f"{query.format(n)}{call} r", list(sources))

    yield Row(fit.describe())
    base = seconds("coefficients(model)")
    refused = ("vif", "from_coefficients") if "s(" in fit.terms else ()
    for call in ON_MODELS + ON_EVALUATIONS[fit.prefix]:
        if call.startswith("from_coefficients") and fit.prefix == "glm":
            call = """from_coefficients(named, '{"family": "poisson"}')"""
        if not call.startswith(refused):
            yield by_size(f"`{call}`", seconds(call), "`coefficients`", base)


READ = [
    Fit("x1 + x2 + c"),
    Fit("x1 + x2 + c").linear(),
    glm("visits", "poisson", "x1 + x2 + c"),
    Fit("x1 + x2 + s(x3, x4) + s(c)"),
]


def on_terms(inputs: Inputs) -> Rows:
    """One model, with ever more levels in the category c."""
    table = assorted(inputs, 30_000)
    sources = {n: f"(SELECT *, 1 AS part, 'c' || id % {n} AS c FROM {table})" for n in LEVEL_SIZES}
    yield sizes_row(LEVEL_SIZES, "levels")
    for fit in READ:
        yield from read_models(fit, sources, inputs)


def on_models(inputs: Inputs) -> Rows:
    """Ever more small models, as GROUP BY makes them."""
    rows = f"SELECT *, id / 150 AS part, 'c' || id % 3 AS c FROM {assorted(inputs, 30_000)}"
    sources = {n: f"({rows} WHERE id < 150 * {n})" for n in MODEL_SIZES}
    yield sizes_row(MODEL_SIZES, "models")
    for fit in READ:
        yield from read_models(fit, sources, inputs)


WORKLOADS: Workloads = {
    "row": partial(on_rows, "row", MODELS),
    "array": partial(on_rows, "array", MODELS[:2] + MODELS[-4:]),
    "jsonb": partial(on_rows, "jsonb", MODELS[1:4] + MODELS[6:9]),
    "json": partial(on_rows, "json", MODELS[1:3]),
    "terms": on_terms,
    "models": on_models,
}
