-- The terms of s(), from a table's rows to scores and SQL.  test/r/ checks their estimates.
\set ECHO none
\i sql/common.psql
CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE TABLE t AS
SELECT id, nullif(a, 0) AS a, b, sin(id) AS x, CASE WHEN id % 11 > 0 THEN g END AS g, h, w, site,
       date '2020-01-01' + id % 200 AS day, timestamptz '2020-01-01 00:00Z' + id * interval '7 h' AS at,
       id % 5 = 0 AS flag, (enum_range(NULL::size))[1 + id / 7 % 3] AS size,
       y + 4 * sin(3 * sin(id)) + 3 * sin(id % 200 / 30.0) + CASE h WHEN 'u' THEN b ELSE -b END
         + 5 * (id % 11 = 0)::int AS y,
       z, k
FROM sample(1500);
ANALYZE t;

CREATE FUNCTION fit(formula text, options jsonb DEFAULT NULL) RETURNS linreg_model
LANGUAGE sql AS 'SELECT linreg_fit(t.*, formula, options) FROM t';

-- The same terms and knots, and scores that differ only by rounding and the solver's tolerance.
CREATE FUNCTION same_curves(m linreg_model, other linreg_model) RETURNS boolean LANGUAGE sql AS $$
    SELECT (m).terms = (other).terms AND (m).n = (other).n AND
           max(abs(linreg_predict(m, t.*) - linreg_predict(other, t.*))) < 1e-6
    FROM t $$;

-- A missing value skips no row, and has an effect of its own.  That of g was made to be 5.
SELECT (m).status, (m).n, (m).n_skipped FROM fit('y ~ s(a) + s(g)') m;
SELECT level, round(effect - avg(effect) FILTER (WHERE level IN ('blue', 'green')) OVER ()) + 0 AS effect
FROM linreg_effects(fit('y ~ s(a) + s(g) + s(x) + s(day) + b * h'), 'g');
SELECT linreg_predict(m, '{"g": null}') = linreg_predict(m, '{"g": " "}') AS blank,
       linreg_predict(m, '{"g": null}') = linreg_predict(m, '{"g": "N/A"}') AS listed
FROM fit('y ~ s(g)', '{"missing": ["n/a"]}') m;

-- A plain term's missing value still skips its row, and the option "nulls" can refuse any.
SELECT (m).n, (m).n_skipped FROM fit('y ~ a + s(g)') m;
SELECT failure($$SELECT fit('y ~ s(a)', '{"nulls": "error"}')$$);

-- A level or a missing value that training never met has no effect, and gives no warning.
SELECT linreg_predict(m, '{"h": "new", "b": null}') = (m).coef[1] AS unseen,
       linreg_predict(m, '{"h": null, "b": null}') = (m).coef[1] AS missing,
       linreg_predict(m, '{"h": " U", "b": 1}') = linreg_predict(m, '{"h": "u", "b": 1}') AS respelled
FROM fit('y ~ s(b, h)') m;
SELECT failure($$SELECT linreg_predict(fit('y ~ s(h)', '{"unseen": "error"}'), '{"h": "new"}')$$);

-- A curve is straight between its knots, and flat beyond them.  b has the values -8, -7, -6, -4 ... 8.
SELECT p[1] = p[2] AND p[2] = p[3] AS below, p[7] = p[8] AND p[8] = p[9] AS above,
       near(p[5], (3 * p[4] + p[6]) / 4) AS between
FROM (SELECT array_agg(linreg_predict(m, jsonb_build_object('b', b)) ORDER BY b) AS p
      FROM fit('y ~ s(b)') m, unnest('{-1e300, -9, -8, -6, -5.5, -4, 8, 8.5, 1e300}'::float8[]) b) s;
SELECT failure($$SELECT linreg_predict(fit('y ~ s(b)'), s.*) FROM (SELECT 'NaN'::float8 AS b) s$$);
SELECT failure($$SELECT linreg_fit(s.*, 'y ~ s(day)') FROM (SELECT y, date 'infinity' AS day FROM t) s$$);

-- A curve of a time is that of its number, and its terms are named in the column's own terms.
SELECT (m).terms[2], (m).terms[cardinality((m).terms)],
       near((m).coef, (SELECT (linreg_fit(s.*, 'y ~ s(day)')).coef FROM (SELECT y, id % 200 AS day FROM t) s), 1e-6)
FROM fit('y ~ s(day)') m;
SELECT (m).terms[2], linreg_predict(m, '{"at": "1900-01-01T00:00Z"}') = linreg_predict(m, '{"at": "2020-01-01T09:00+02"}') AS flat
FROM fit('y ~ s(at)') m;

-- s(.) takes the columns that "." would, and leaves to a plain term the one that it names.
CREATE FUNCTION variables(m linreg_model) RETURNS text
LANGUAGE sql AS $$ SELECT string_agg(variable, ' ' ORDER BY variable) FROM linreg_importance(m) $$;
SELECT variables(fit('y ~ s(.) - id - k'));
SELECT variables(fit('y ~ b + s(.) - id - k - s(at) + (1 | site) + offset(x)', '{"weights": "w"}'));

-- Keys and free text are left out, however many, long or often missing, and scoring does not need them.
SELECT same_curves(linreg_fit(s.*, 'y ~ s(.)'), fit('y ~ s(b)'))
FROM (SELECT y, b, 'k' || id AS key, md5(id::text)::uuid AS uuid, repeat(md5(id::text), 1000) AS essay,
             CASE WHEN id % 2 = 0 THEN id || '@example.org' END AS email FROM t) s;
SET pgfit.max_terms = 100;
SET pgfit.max_sparse_terms = 100;
SELECT same_curves(linreg_fit(s.*, 'y ~ s(.)'), fit('y ~ s(b)'))
FROM (SELECT y, b, CASE WHEN id % 2 = 0 THEN 'k' || id END AS key FROM t) s;
SELECT linreg_fit(s.*, 'y ~ s(.)') FROM (SELECT y, b, 'k' || id % 500 AS town FROM t) s;
RESET pgfit.max_terms;
RESET pgfit.max_sparse_terms;
SELECT linreg_fit(s.*, 'y ~ s(.)') FROM (SELECT y, repeat(md5((id % 100)::text), 1000) AS essay FROM t) s;
SELECT (m).terms, near((m).coef[1], (SELECT avg(y) FROM t)) FROM fit('y ~ (1 | id)') m;

-- Numbers in a text column are levels.  Many of them get a notice, unless factor() asks for that.
SELECT cardinality((linreg_fit(s.*, 'y ~ s(.)')).terms) FROM (SELECT y, (id % 50)::text AS code FROM t) s;
SELECT cardinality((linreg_fit(s.*, 'y ~ s(factor(code))')).terms) FROM (SELECT y, (id % 50)::text AS code FROM t) s;
SELECT cardinality((linreg_fit(s.*, 'y ~ s(.)')).terms) FROM (SELECT y, x::text AS price FROM t) s;

-- Columns that tell nothing change nothing.
SELECT max(abs(linreg_predict(m, s.*) - linreg_predict(alone, s.*))) < 1e-3 AS same, min((m).status) AS status
FROM (SELECT y, b, 7 AS seven, NULL::float8 AS no_number, 'same' AS same, NULL::text AS no_text FROM t) s,
     (SELECT linreg_fit(s.*, 'y ~ s(.) + s(seven, no_number) + s(no_text, b)') AS m, fit('y ~ s(b)') AS alone
      FROM (SELECT y, b, 7 AS seven, NULL::float8 AS no_number, 'same' AS same, NULL::text AS no_text FROM t) s) f;

-- Few rows, and none.
SET client_min_messages = error;
SELECT count, (m).status, (two).status, linreg_predict(m, t.*) IS NOT NULL AS scores
FROM unnest('{20, 3, 2, 1, 0}'::int[]) count, t,
     LATERAL (SELECT linreg_fit(s.*, 'y ~ s(.) - z - k', '{"pairs": "auto"}') AS m,
                     logreg_train(s.*, 'z ~ s(.) - y - k') AS two
              FROM t s WHERE id <= count) f
WHERE id = 100;
RESET client_min_messages;

-- A sentinel code, common or rare, gets its own effect and does not bend the curve of the other rows.
SELECT code, one_in, max(abs(linreg_predict(m, jsonb_build_object('x', x)) - sin(3 * x))) < 0.15 AS curve,
       abs(min(linreg_predict(m, jsonb_build_object('x', code))) - 3) < 0.5 AS own_effect
FROM unnest('{99999, -1e9}'::float8[]) code, unnest('{10, 200}'::int[]) one_in,
     LATERAL (SELECT linreg_fit(s.*, 'y ~ s(x)') AS m
              FROM (SELECT CASE WHEN id % one_in = 0 THEN code ELSE x END AS x,
                           CASE WHEN id % one_in = 0 THEN 3 ELSE sin(3 * x) END + hashint4(id) / 2 ^ 33 AS y FROM t) s) f,
     generate_series(-0.9, 0.9, 0.1) x
GROUP BY code, one_in ORDER BY code, one_in;

-- A count is its repetitions, a weight of 0 leaves a row out, and an offset is taken from the label.
SELECT same_curves(linreg_fit(t.*, 'y ~ s(x, at) + s(g)', '{"weights": "w", "weight_type": "frequency"}'),
                   edited((SELECT linreg_fit(t.*, 'y ~ s(x, at) + s(g)') FROM t, generate_series(1, w)), '{"n": 1500}'))
FROM t;
SELECT same_curves(linreg_fit(s.*, 'y ~ s(x)', '{"weights": "kept"}'), (SELECT linreg_fit(t.*, 'y ~ s(x)') FROM t WHERE x < 0))
FROM (SELECT *, (x < 0)::int AS kept FROM t) s;
SELECT near((fit('y ~ s(x) + offset(b)')).coef, (linreg_fit(s.*, 'y ~ s(x)')).coef, 1e-6) FROM (SELECT y - b AS y, x FROM t) s;

-- Neither the order of the rows, nor the plan, nor spilling changes the model.
\set formula '''y ~ w + s(.) - id - k - z'', ''{"pairs": 2}'''
CREATE TABLE usual AS SELECT linreg_fit(t.*, :formula) AS m FROM t;
SELECT variable FROM usual, linreg_importance(m) WHERE variable LIKE '%,%' ORDER BY importance DESC LIMIT 1;
SELECT same_curves(linreg_fit(t.*, :formula ORDER BY x), (TABLE usual)) FROM t;
SET pgfit.work_mem = '64kB';
SELECT same_curves(linreg_fit(t.*, :formula), (TABLE usual)) FROM t;
SET pgfit.enable_scan = off;
SELECT same_curves(linreg_fit(t.*, :formula), (TABLE usual)) FROM t;
RESET pgfit.enable_scan;
RESET pgfit.work_mem;

-- Each group and each frame has the model of its own rows.
CREATE FUNCTION fit_between(first int, last int) RETURNS linreg_model LANGUAGE sql
AS $$ SELECT linreg_fit(t.*, 'y ~ h + s(x) + s(g) + s(b, size)') FROM t WHERE id BETWEEN first AND last $$;
SET enable_sort = off;
SELECT count(*), bool_and(same_curves(m, fit_between(first, last)))
FROM (SELECT linreg_fit(t.*, 'y ~ h + s(x) + s(g) + s(b, size)') AS m, min(id) AS first, max(id) AS last
      FROM t GROUP BY (id - 1) / 150) groups;
RESET enable_sort;
SELECT count(*), bool_and(same_curves(growing, fit_between(1, last))) AS growing,
       bool_and(same_curves(sliding, fit_between(last - 399, last))) AS sliding
FROM (SELECT id AS last, linreg_fit(t.*, 'y ~ h + s(x) + s(g) + s(b, size)') OVER blocks AS growing,
             linreg_fit(t.*, 'y ~ h + s(x) + s(g) + s(b, size)') OVER (blocks GROUPS 1 PRECEDING) AS sliding
      FROM t WHERE id <= 800 WINDOW blocks AS (ORDER BY (id - 1) / 200)) frames
WHERE last % 200 = 0;

-- The knots of a logistic frame differ from those of the frame before, from which it starts.
SELECT count(*), bool_and((m).terms = (own).terms AND abs(logreg_predict(m, t.*) - logreg_predict(own, t.*)) < 1e-6)
FROM (SELECT id, logreg_train(t.*, 'z ~ s(x) + s(a)') OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND 299 FOLLOWING) AS m
      FROM t LIMIT 10) frames JOIN t USING (id),
     LATERAL (SELECT logreg_train(s.*, 'z ~ s(x) + s(a)') AS own FROM t s WHERE s.id BETWEEN t.id AND t.id + 299) f;

-- A row, its jsonb and the exported SQL give the same bits, also for values that training never met.
CREATE TABLE unmet AS SELECT * FROM t;
INSERT INTO unmet SELECT -id, a * 1.37 - 1, b * 1.1 + 0.5, x * 1.5, upper(g) || ' ', nullif('w', h), w, site + 3, day + 90,
                         at + interval '100 days', nullif(flag, true), nullif(size, 'small') FROM t;
INSERT INTO unmet (id, w) VALUES (0, 1);
CREATE FUNCTION differences(m linreg_model, OUT scored bigint, OUT from_jsonb bigint, OUT from_sql bigint)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(p), count(*) FILTER (WHERE p IS DISTINCT FROM linreg_predict($1, to_jsonb(u))),
                           count(*) FILTER (WHERE p IS DISTINCT FROM %s)
                    FROM unmet u, linreg_predict($1, u.*) p', linreg_to_sql(m))
    INTO scored, from_jsonb, from_sql USING m;
END $$;
SELECT formula, differences.*
FROM (VALUES ('y ~ w + s(.) - id - k - z', '{"pairs": "auto"}'::jsonb),
             ('y ~ s(a, x) + s(g, h) + s(day, size) + s(flag, at)', NULL),
             ('y ~ (1 | site) + s(factor(day)) + s(factor(a), b) + offset(w)', NULL),
             ('y ~ s(g) + s(a) + x * h', '{"nulls": "impute", "unseen": "average", "exact_text": true}'),
             ('y ~ s(log(w), cut(b, c(-Inf, 0, Inf))) + s(I(x * b)) + sqrt(w)', NULL)) v (formula, options),
     differences(fit(formula, options));
SELECT differences.*
FROM (SELECT linreg_fit(s.*, 'y ~ s(a, b) + s(g, h) + s(a, g) + s(x)') AS m
      FROM (SELECT y, x, NULL::float8 AS a, 1 AS b, NULL::text AS g, 'u' AS h FROM t) s) f, differences(m);

-- In that SQL, levels and names stay text.
CREATE TABLE odd AS
SELECT y, b AS "b""; --", (ARRAY['''); SELECT 1; --', '\', '"', '{a,b}', 'NULL', '%s $1', E'é\n/*'])[1 + site] AS "g'" FROM t;
SELECT linreg_to_sql(m) AS exported, m FROM (SELECT linreg_fit(odd.*, 'y ~ s("g''", "b""; --")') AS m FROM odd) f \gset
SELECT bool_and(:exported = linreg_predict(:'m', odd.*)), count(DISTINCT "g'") FROM odd;
SET standard_conforming_strings = off;
SELECT bool_and(:exported = linreg_predict(:'m', odd.*)) FROM odd;
RESET standard_conforming_strings;

-- The size of the SQL, apart from its tables, does not grow with the knots or the levels.
SELECT count(DISTINCT regexp_replace(linreg_to_sql(m), $$'[^']*'|\d+$$, '', 'g')) AS shapes
FROM (SELECT linreg_fit(s.*, 'y ~ s(x, g)') AS m
      FROM (SELECT count, y, id % count AS x, 'g' || id / 3 % count AS g FROM t, unnest('{5, 300}'::int[]) count) s GROUP BY count) f;

-- What is not built is refused by name.  Robust errors are built.
SELECT options, failure($$SELECT logreg_train(t.*, 'z ~ b + s(x)', %L) FROM t$$, options)
FROM unnest(ARRAY['{"l1": 1}', '{"l2": "cv"}', '{"firth": true}', '{"solver": "gd"}', '{"multinomial": true}', '{"pairs": 1}',
                  '{"errors": "hc3"}', '{"cluster": "day"}', '{"weights": "w", "weight_type": "sampling"}']) options;
SELECT failure($$SELECT linreg_accumulate(t.*, 'y ~ s(x)') FROM t$$);
SELECT failure($$SELECT linreg_fit_sharded('t', 'y ~ s(x)')$$);
SELECT formula, failure('SELECT fit(%L)', formula) FROM unnest(ARRAY['y ~ s(x) - 1', 'y ~ s(x):h', 'y ~ s(ns(x, 3))']) formula;

SET client_min_messages = error;
DROP SCHEMA checks CASCADE;
