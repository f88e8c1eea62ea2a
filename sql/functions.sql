-- Functions in a formula, through every interface.  test/r/test_functions.R compares them with R.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;
SET jit = off;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

CREATE TABLE t AS
SELECT id, a, b, g, w, site, y + 10 AS y, z, (1 + id * 7 % 31)::numeric / 4 AS p, h = 'u' AS flag,
       nullif(id * 11 % 13, 5) + 1 AS gap, date '2024-01-01' + id * 5 % 41 AS day,
       md5((id % 4)::text)::uuid AS key, inet '10.0.0.8' + id % 3 AS host,
       time '08:00' + id % 5 * interval '90 min' AS clock, (ARRAY['Ann', 'ann', 'Bo', ''])[1 + id / 3 % 4]::name AS who,
       point(id % 2, 0.5) AS place, tstzrange('2024-01-01Z', timestamptz '2024-01-02Z' + id % 2 * interval '1 hour') AS stay
FROM sample(600);

-- A function gives the fit that the server's own gives in a subquery.
SELECT term, same_numbers(m, other), (m).terms[2]
FROM (VALUES ('LOG( p )', 'ln(p::float8)'), ('log1p(a)', 'ln(1 + a)'), ('log2(w)', 'ln(w) / ln(2)'),
             ('log10(gap)', 'log(gap)'), ('sqrt(a)', 'sqrt(a)'), ('exp(-a)', 'exp(-a)'), ('abs(b)', 'abs(b)'),
             ('I(a^2/p-flag)', 'a^2 / p - flag::int'), ('I(-a^2)', '-(a^2)'), ('I(b=1)', 'b = 1'), ('I(b<>1)', 'b <> 1'),
             ('cut(b, c(Inf, -Inf, 1))', 'b > 1'), ('factor(key)', 'key::text'), ('factor(clock)', 'clock::text'),
             ('factor(who)', 'who::text')) v (term, expression),
     LATERAL (SELECT linreg_fit(t.*, 'y ~ ' || term) FROM t) fit (m),
     LATERAL (SELECT (xpath('//m/text()', query_to_xml(format(
         'SELECT linreg_fit(s.*, ''y'')::text AS m FROM (SELECT y, %s AS x FROM t) s', expression),
         false, false, '')))[1]::text::linreg_model) plain (other);

CREATE TABLE formulas AS
SELECT id, formula, options::jsonb, CASE WHEN formula ~ '^(z|I\(y >)' THEN 'logreg' ELSE 'linreg' END AS prefix
FROM unnest(ARRAY[
    'y ~ log(p) + log1p(a) + sqrt(gap) + exp(a/4) + abs(b) + I(b^2/p) + I(flag * a > 2)',
    'log(y) ~ log(p):b + log2(gap) * g + offset(log10(w))',
    'y ~ cut(b, c(-Inf, -3, 1, 100)) * a + cut(log(gap), c(-1, 1, 2, Inf))',
    'y ~ factor(key) + factor(host) + factor(clock):a + factor(abs(w - 2.5)) + factor(gap > 6)',
    'y ~ factor(who) + factor(place) + factor(stay)',
    'y ~ (a + sqrt(p) + flag)^2 + g/b',
    'y ~ poly(a, 3) + poly(log(gap), 2):g + poly(day, 2)',
    'sqrt(y) ~ ns(log(p), 4) + ns(gap, knots = c(4, 8)) * flag + ns(day, 2)',
    'y ~ s(log(p)) + s(sqrt(gap)) + s(cut(a, c(-1, 2, 4, 6))) + (1 | key) + s(who) + I(b^2)',
    'z ~ log(p) + I(b^2) + cut(gap, c(0, 6, 20)) + factor(host) + offset(-log(w))',
    'z ~ ns(a, 3) + poly(gap, 2) + s(log(p))',
    'I(y > 16) ~ sqrt(p) + log(gap)']) WITH ORDINALITY f (formula, id),
     unnest('{"{}", "{\"nulls\": \"impute\"}"}'::text[]) options;

-- A query's one value.  In the query, PREFIX is that of the formula's functions, and FIT its aggregate.
CREATE FUNCTION run(f formulas, query text, scan boolean DEFAULT true, workers int DEFAULT 0) RETURNS text
LANGUAGE plpgsql SET pgfit.enable_scan = on SET max_parallel_workers_per_gather = 0 SET parallel_setup_cost = 0
SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    result text;
BEGIN
    PERFORM set_config('pgfit.enable_scan', scan::text, true),
            set_config('max_parallel_workers_per_gather', workers::text, true);
    query := replace(query, 'FIT', CASE f.prefix WHEN 'linreg' THEN 'linreg_fit' ELSE 'logreg_train' END);
    query := replace(replace(query, 'PREFIX', f.prefix), 'SPEC', format('%L, %L', f.formula, f.options));
    EXECUTE 'CREATE TEMP TABLE result (value) AS SELECT ' || query;
    SELECT value || '' INTO result FROM result; -- a copy, since a long value is stored out of line
    DROP TABLE result;
    RETURN result;
EXCEPTION WHEN feature_not_supported OR invalid_parameter_value THEN
    RETURN SQLERRM;
END $$;

CREATE TABLE models AS SELECT f, run(f, 'FIT(t.*, SPEC) FROM t', false) AS model FROM formulas f;
CREATE FUNCTION holds(m models, query text, scan boolean DEFAULT true, workers int DEFAULT 0) RETURNS text
LANGUAGE sql AS $$SELECT run(m.f, replace(query, 'MODEL', format('(%L::PREFIX_model)', m.model)), scan, workers)$$;

-- Every way to train gives the same model.  The first groups and the later ones keep their rows differently.
SELECT (f).id, (f).options, holds(m, 'MODEL.status'), holds(m, 'MODEL.n'),
       holds(m, 'same_fit(FIT(t.*, SPEC), MODEL) FROM t') AS node,
       holds(m, 'same_fit(FIT(t.*, SPEC), MODEL) FROM t', true, 2) AS node_workers,
       holds(m, 'same_fit(FIT(t.*, SPEC), MODEL) FROM t', false, 2) AS workers,
       holds(m, 'bool_and(same_fit(m, MODEL))
                 FROM (SELECT FIT(t.*, SPEC) AS m FROM t, generate_series(1, 6) copy GROUP BY copy) s') AS groups,
       holds(m, 'same_fit(m, (SELECT FIT(t.*, SPEC) FROM t WHERE site = 6))
                 FROM (SELECT site, FIT(t.*, SPEC) AS m FROM t GROUP BY site OFFSET 0) s WHERE site = 6') AS node_groups,
       holds(m, 'same_fit(m, (SELECT FIT(t.*, SPEC) FROM t WHERE site >= 4))
                 FROM (SELECT site, FIT(t.*, SPEC) OVER (ORDER BY site GROUPS 2 PRECEDING) AS m FROM t) s
                 WHERE site = 6 LIMIT 1') AS sliding
FROM models m ORDER BY 1, 2;

-- Partials and shards take the functions that learn nothing, and name the others.
CREATE TABLE parted (LIKE t) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE t;
SELECT (f).id, holds(m, 'same_fit(FIT_sharded(''parted'', SPEC), MODEL)') AS sharded,
       CASE (f).prefix WHEN 'linreg' THEN holds(m,
           'same_fit(linreg_merge(p), MODEL) FROM (SELECT linreg_accumulate(t.*, SPEC) AS p FROM t GROUP BY site) s')
       END AS partials
FROM models m WHERE (f).options = '{}' ORDER BY 1;

-- The server's partial aggregation is planned for just those functions too.
CREATE FUNCTION is_partial(formula text) RETURNS boolean
LANGUAGE plpgsql SET pgfit.enable_scan = off SET parallel_setup_cost = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT linreg_fit(t.*, %L) FROM t', formula) INTO plan;
    RETURN plan::text LIKE '%"Partial Mode": "Partial"%';
END $$;
SELECT formula, is_partial(formula)
FROM unnest(ARRAY['y ~ log(p) + abs(b) + cut(a, c(-1, 9))', 'y ~ ns(a, 2)', 'y ~ b:POLY (a, 2)', 'y ~ s(a)',
                  'y ~ (1|g)']) formula;

-- Every way to score agrees, on rows beyond the training range too.
CREATE TABLE fresh AS SELECT * FROM t WHERE id <= 60;
UPDATE fresh SET p = p * 3, day = day + 30, gap = gap + 4, b = b * 2 WHERE id % 4 = 0;
UPDATE fresh SET p = p / 9, day = day - 30 WHERE id % 4 = 1;
UPDATE fresh SET a = NULL, key = NULL, who = NULL WHERE id % 11 = 0;
UPDATE fresh SET host = '::1', key = md5('new')::uuid, place = point(3, 3) WHERE id % 13 = 0;
SELECT (f).id, (f).options, holds(m, 'count(PREFIX_predict(MODEL, t.*)) FROM fresh t') AS scored,
       holds(m, 'bool_and(PREFIX_predict(MODEL, t.*) IS NOT DISTINCT FROM PREFIX_predict(MODEL, to_jsonb(t)))
                 FROM fresh t') AS jsonb,
       holds(m, format('near(array_agg(%s), array_agg(PREFIX_predict(MODEL, t.*))) FROM fresh t',
                       holds(m, 'PREFIX_to_sql(MODEL)'))) AS sql,
       holds(m, 'bool_and(low < PREFIX_predict(MODEL, t.*) AND PREFIX_predict(MODEL, t.*) < high)
                 FROM fresh t, PREFIX_interval(MODEL, t.*)') AS interval,
       holds(m, format('near(array_agg(%s), array_agg(PREFIX_predict(MODEL, t.*))) FROM fresh t,
                        LATERAL (SELECT sum(contribution) FROM PREFIX_explain(MODEL, t.*)) e',
                       CASE (f).prefix WHEN 'linreg' THEN 'sum' ELSE '1 / (1 + exp(-sum))' END)) AS explained,
       holds(m, CASE (f).prefix
           WHEN 'linreg' THEN 'near((linreg_evaluate(MODEL, t.*)).rmse ^ 2 * MODEL.n, MODEL.statistics[6]) FROM t'
           ELSE 'near((logreg_evaluate(MODEL, t.*)).log_loss * 2 * MODEL.n, MODEL.statistics[6]) FROM t' END) AS evaluated
FROM models m ORDER BY 1, 2;

-- The levels of any type depend on no setting.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German';
SELECT unnest((linreg_fit(t.*, 'y ~ factor(host) + factor(stay) + factor(place)')).terms) FROM t;
SELECT holds(m, format('near(array_agg(%s), array_agg(linreg_predict(MODEL, t.*))) FROM fresh t',
                       holds(m, 'linreg_to_sql(MODEL)'))) AS sql
FROM models m WHERE (f).id = 5;

-- The fit node computes a page of plain numbers at once, and stops at the same values.
CREATE TABLE numbers AS SELECT y, z, a, b, w, p::float8, CASE id WHEN 321 THEN 0 ELSE id END AS one_zero FROM t;
SELECT formula, run(f, 'same_fit(FIT(t.*, SPEC), (SELECT FIT(s.*, SPEC) FROM (TABLE numbers OFFSET 0) s)) FROM numbers t')
FROM unnest(ARRAY['y ~ a + log(p) + I(b^2) + w', 'log(y) ~ I(a * b/w - 1) + sqrt(w) + I(p > a) + exp(-p) + I(p^w)',
                  'z ~ log1p(a) + b', 'I(y > 16) ~ a + abs(b)']) formula,
     LATERAL (SELECT ROW(0, formula, '{}', CASE WHEN formula ~ '^[zI]' THEN 'logreg' ELSE 'linreg' END)::formulas) r (f);
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM numbers t', formula)
FROM unnest(ARRAY['y ~ log(one_zero)', 'y ~ I(1/one_zero > 0)', 'y ~ exp(log(one_zero))']) formula;

-- A missing number is imputed after log(), and before ns().
SELECT same_numbers(linreg_fit(s.*, 'y ~ log(gap)', '{"nulls": "impute"}'), linreg_fit(s.*, 'y ~ filled_log')),
       same_numbers(linreg_fit(s.*, 'y ~ ns(gap, 3)', '{"nulls": "impute"}'), linreg_fit(s.*, 'y ~ ns(filled, 3)'))
FROM (SELECT y, gap, coalesce(ln(gap), avg(ln(gap)) OVER ()) AS filled_log, coalesce(gap, avg(gap) OVER ()) AS filled FROM t) s;
SELECT linreg_fit(t.*, 'y ~ I(a * gap)', '{"nulls": "error"}') FROM t;

-- A count stands for so many rows in a basis too.
SELECT same_numbers((SELECT linreg_fit(t.*, f, '{"weights": "w", "weight_type": "frequency"}') FROM t),
                    (SELECT linreg_fit(t.*, f) FROM t, generate_series(1, w)))
FROM unnest(ARRAY['y ~ ns(id, 4)', 'y ~ poly(a, 3)']) f;

-- A stored call protects the columns inside a function from being renamed.
SELECT linreg_fit(t.*, 'y ~ I(a * b)') AS model FROM numbers t \gset
CREATE INDEX ON numbers (linreg_predict(:'model', numbers.*));
SELECT name, left(failure('ALTER TABLE numbers RENAME %I TO renamed', name), 60) FROM unnest('{b, w}'::text[]) name;

-- A name is a function only before "(".
SELECT (linreg_fit(t.*, 'exp ~ log + s + log(log) + ns(ns, 2):cut + I("I" * poly) + sqrt("c d")')).terms
FROM (SELECT y AS exp, p AS log, a AS s, b AS ns, w AS cut, site AS "I", id AS poly, gap AS "c d" FROM t) t;

-- "." leaves out the columns of the label and of an offset.
SELECT (linreg_fit(s.*, 'log(y) ~ . + I(a^2) + offset(log(p))')).terms FROM (SELECT y, a, b, p FROM t) s;

-- The reference level of a cut()
SELECT (linreg_fit(t.*, 'y ~ cut(w, c(0, 1, 2, 9)) + factor(w > 3)', '{"reference": {"w": "(1,2]"}}')).terms FROM t;

-- Too few distinct values leave terms aliased.
SELECT formula, (m).status, array_positions((m).coef, NULL) AS aliased
FROM unnest(ARRAY['y ~ poly(flag, 3)', 'y ~ ns(w, 6)', 'y ~ poly(0 * a, 2) + ns(0 * a, 2)']) formula,
     LATERAL (SELECT linreg_fit(t.*, formula) FROM t) fit (m);

-- Values outside a function's domain
SELECT linreg_fit(t.*, 'y ~ log(a)') FROM t;
SELECT linreg_predict(model::linreg_model, to_jsonb(t) || '{"b": 101}') FROM models, t WHERE (f).id = 3;
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM t', formula)
FROM unnest(ARRAY['log(b) ~ a', 'y ~ offset(log(a))', 'y ~ log1p(b)', 'y ~ sqrt(b)', 'y ~ I(b^0.5)', 'y ~ I(p/a)',
                  'y ~ I(a^-1)', 'y ~ exp(1000 * w)', 'y ~ exp(100 * w)', 'y ~ ns(log(a), 2)', 'y ~ s(log(a))',
                  'y ~ cut(a, c(0, 9))']) formula;
SELECT failure('SELECT linreg_fit(t.*, ''y ~ I(x > 0)'') FROM (SELECT 1 AS y, %L::float8 AS x) t', x)
FROM unnest('{NaN, Infinity}'::text[]) x;
SELECT failure('SELECT %s FROM (SELECT 0 AS a) t', linreg_to_sql(m))
FROM unnest(ARRAY['y ~ log(a)', 'y ~ cut(a, c(0, 3, 9))']) formula,
     LATERAL (SELECT linreg_fit(t.*, formula) FROM t WHERE a > 0) fit (m);

-- Formulas that are refused
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM t', formula)
FROM unnest(ARRAY['y ~ log(g)', 'y ~ log(day)', 'y ~ log(p, 2)', 'y ~ log()', 'y ~ log(2)', 'y ~ log(ns(a, 2))', 'y ~ log(y)',
                  'y ~ I(a > 0 & b > 0)', 'y ~ I(a +)', 'y ~ I(1e999 * a)', 'y ~ cut(a, 3)', 'y ~ cut(a, c(1, 1))',
                  'y ~ cut(a, c(-1, 9), right = FALSE)', 'cut(y, c(0, 99)) ~ a', 'y ~ poly(a, 0)', 'y ~ poly(a, 99)',
                  'y ~ poly(g, 2)', 'y ~ poly(a, 2, raw = TRUE)', 'y ~ ns(a, 2.5)', 'y ~ ns(a, knots = Inf)',
                  'y ~ ns(cut(a, c(-1, 9)), 2)', 'ns(y, 2) ~ a', 'y ~ offset(ns(a, 2))', 'y ~ s(ns(a, 2))', 'y ~ key',
                  'y ~ (a + b)^0']) formula;
SELECT failure('SELECT linreg_fit(t.*, %L) FROM t', formula)
FROM unnest(ARRAY['y ~ I(a' || repeat(' + a', 200) || ')', 'y ~ ' || repeat('abs(', 99) || 'a' || repeat(')', 99),
                  'y ~ I(' || repeat('-', 9999) || 'a)']) formula;

DROP SCHEMA checks CASCADE;
