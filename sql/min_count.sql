-- The option "min_count".  test/r/test_min_count.R compares its numbers with R's.
\set ECHO none
\i sql/common.psql

-- Shops p, q and r are common, and "merged" is what the option should make of the rest.
CREATE TABLE t AS
SELECT s.*, shop, CASE WHEN id % 4 = 0 THEN 'z' ELSE shop END AS merged,
       CASE WHEN id % 4 = 0 THEN 100 + id / 8 ELSE id % 4 END AS code,
       ARRAY[g, h, 'n' || id / 3] AS tags, ARRAY[g, h] AS common_tags
FROM sample(200) s, LATERAL (SELECT CASE WHEN id % 4 = 0 THEN 'a' || id / 8 ELSE chr(111 + id % 4) END AS shop) v;
CREATE FUNCTION fit(formula text, options jsonb DEFAULT '{"min_count": 5}') RETURNS linreg_model
LANGUAGE sql AS 'SELECT linreg_fit(t.*, formula, options) FROM t';
CREATE TABLE new AS
SELECT * FROM t UNION ALL
SELECT (jsonb_populate_record(t.*, change)).*
FROM t, unnest('{"{\"shop\": \"unseen\", \"code\": 7}", "{\"shop\": null, \"code\": null}"}'::jsonb[]) change WHERE id = 4;

-- The rows in which exported SQL, or the sum of an explanation, is not the score.
CREATE FUNCTION differences(m linreg_model, OUT in_sql bigint, OUT explained bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*) FILTER (WHERE score IS DISTINCT FROM (%s)),
                           count(*) FILTER (WHERE NOT near(score, (SELECT sum(contribution) FROM linreg_explain($1, new.*)))
                                            AND score IS NOT NULL)
                    FROM new, linreg_predict($1, new.*) score', linreg_to_sql(m))
    INTO in_sql, explained USING m;
END $$;

SELECT formula, same_numbers(fit(formula, options || '{"min_count": 5}'), fit(plain, options)) AS same,
       (differences(fit(formula, options || '{"min_count": 5}'))).*
FROM (VALUES ('y ~ a + shop', 'y ~ a + merged', '{}'::jsonb), ('y ~ factor(code)', 'y ~ merged', '{"unseen": "error"}'),
             ('y ~ shop * a + shop:h', 'y ~ merged * a + merged:h', '{"nulls": "impute"}'),
             ('y ~ shop', 'y ~ merged', '{"unseen": "average", "nulls": "impute", "l2": 1}'),
             ('y ~ a + s(shop)', 'y ~ a + s(merged)', '{}'), ('y ~ s(shop, a)', 'y ~ s(merged, a)', '{}'),
             ('y ~ a + tags', 'y ~ a + common_tags', '{"l2": 1}')) f (formula, plain, options);
SELECT (fit('y ~ shop + factor(code) + tags', '{"min_count": 5, "l2": 1}')).terms;
SELECT variable, level FROM linreg_effects(fit('y ~ shop + s(factor(code))'));
SELECT term FROM linreg_explain(fit('y ~ shop'), '{"shop": "unseen"}');

-- An unseen level scores as a rare one does.  If none was rare, the option "unseen" decides.
SELECT linreg_predict(m, '{"shop": "unseen"}') = linreg_predict(m, '{"shop": "a1"}') AS unseen,
       linreg_predict(m, '{"shop": null}') AS missing
FROM fit('y ~ shop') m;
SELECT linreg_predict(fit('y ~ g'), '{"g": "unseen"}');

-- The count is inclusive, covers all spellings, and takes frequency weights as rows.
SELECT options, (linreg_fit(s.*, 'y ~ x - 1', options)).terms
FROM (VALUES (1, 'a', 1), (2, 'A ', 1), (4, 'a', 1), (3, 'b', 1), (5, 'b', 1), (7, 'c', 3), (9, NULL, 1)) s (y, x, w),
     unnest(ARRAY['{"min_count": 1}', '{"min_count": 2}', '{"min_count": 3}', '{"min_count": 4}',
                  '{"min_count": 3, "nulls": "impute"}', '{"min_count": 3, "weights": "w"}',
                  '{"min_count": 3, "weights": "w", "weight_type": "frequency"}']::jsonb[]) options
GROUP BY options ORDER BY options::text;

-- A level that is spelled so joins the rare ones.
SELECT (linreg_fit(s.*, 'y ~ x', '{"min_count": 5}')).terms,
       same_numbers(linreg_fit(s.*, 'y ~ x', '{"min_count": 5}'), linreg_fit(s.*, 'y ~ merged')) AS same
FROM (SELECT y, replace(shop, 'q', '(Other)') AS x, replace(merged, 'q', 'z') AS merged FROM t) s;
SELECT (fit('y ~ shop', '{"min_count": 5, "reference": {"shop": "(other)"}}')).terms;

-- It leaves the label and absorbed effects alone.
SELECT same_numbers(fit('y ~ a + shop | site', '{"min_count": 40}'), fit('y ~ a + merged | site', NULL)) AS absorbed;
SELECT (logreg_train(t.*, 'k ~ a', '{"multinomial": true, "min_count": 1000, "l2": 1}')).classes FROM t;

-- The order of the rows, groups and windows
SELECT same_fit(linreg_fit(t.*, 'y ~ shop * a', '{"min_count": 5}' ORDER BY id DESC), fit('y ~ shop * a')) FROM t;
SELECT bool_and(same_numbers(m, other)) AS groups
FROM (SELECT linreg_fit(t.*, 'y ~ a + shop', '{"min_count": 3}') AS m, linreg_fit(t.*, 'y ~ a + merged') AS other
      FROM t GROUP BY site) s;
SELECT id, (m).terms
FROM (SELECT id, linreg_fit(t.*, 'y ~ shop - 1', '{"min_count": 2}') OVER (ORDER BY id) AS m FROM t WHERE id <= 7) s;

-- Parallel workers' rows are counted together.
CREATE TABLE many WITH (parallel_workers = 2) AS
SELECT y, z, a, shop || copy AS shop, CASE WHEN merged = 'z' THEN merged ELSE shop || copy END AS merged
FROM t, generate_series(10, 40) copy ORDER BY id;
ANALYZE many;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT same_numbers(linreg_fit(m.*, 'y ~ a + shop', '{"min_count": 50}'), linreg_fit(m.*, 'y ~ a + merged')) AS linear FROM many m;
SELECT near((SELECT (logreg_train(m.*, 'z ~ shop', '{"min_count": 50}')).coef FROM many m),
            (SELECT (logreg_train(m.*, 'z ~ merged')).coef FROM many m), 1e-7) AS logistic;
RESET parallel_setup_cost;
RESET parallel_tuple_cost;

-- 100,000 rare levels fit once they are merged, but no more can wait than pgfit.max_sparse_terms.
CREATE VIEW long_tail AS
SELECT CASE WHEN i % 11 = 0 THEN 'common' ELSE 'u' || i END AS x, (i % 11 = 0)::int + i % 2 AS y FROM generate_series(1, 110000) i;
SELECT formula, (m).terms, round(linreg_predict(m, '{"x": "common"}')::numeric, 2) AS common
FROM (SELECT formula, linreg_fit(l.*, formula, '{"min_count": 20}') AS m
      FROM long_tail l, unnest('{y ~ x, y ~ s(x)}'::text[]) formula GROUP BY formula) s ORDER BY formula;
SET pgfit.max_sparse_terms = 50000;
SELECT linreg_fit(l.*, 'y ~ x', '{"min_count": 20}') FROM long_tail l;
RESET pgfit.max_sparse_terms;
SET pgfit.max_terms = 10;
SELECT failure($$SELECT fit('y ~ shop', '{"min_count": 2}')$$);
RESET pgfit.max_terms;

-- Refusals
SELECT failure($$SELECT fit('y ~ shop', '{"min_count": %s}')$$, value) FROM unnest('{0, 2.5, true}'::text[]) value;
SELECT linreg_accumulate(t.*, 'y ~ shop', '{"min_count": 5}') FROM t;
SELECT linreg_fit(y, ARRAY[a], '{"min_count": 5}') FROM t;

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
