-- Evaluations that are split among processes or partitions equal those made in one piece.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;
SET jit = off;

-- "a" and "b" have many ties, and "u" has none.  Each part's scores are too many for one parcel.
CREATE TABLE t (id int, a float8, b float8, u float8, g text, site int, w float8, v float8, y float8, z boolean, k text)
PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (20000);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (20000) TO (40000);
CREATE TABLE t3 PARTITION OF t FOR VALUES FROM (40000) TO (70000);
CREATE TABLE t4 PARTITION OF t DEFAULT;
INSERT INTO t
SELECT id, nullif(a, 1), b, sin(id), g, site, CASE WHEN id < 30000 THEN 1 ELSE id % 5 END,
       exp(5 * cos(id)), 1e9 + y, CASE WHEN id % 50 > 0 THEN z END, k
FROM sample(60000);
ANALYZE t;

CREATE TABLE logistic AS
SELECT name, logreg_train(t.*, formula, options::jsonb) AS model
FROM t1 t, (VALUES ('ties', 'z ~ a + g', '{}'), ('no ties', 'z ~ a + b + u', '{}'),
                   ('counts', 'z ~ a + u', '{"weights": "w"}'), ('fractions', 'z ~ a + g', '{"weights": "v"}'),
                   ('multinomial', 'k ~ a + b', '{"multinomial": true}'),
                   ('multinomial fractions', 'k ~ a + b', '{"multinomial": true, "weights": "v"}'))
           m (name, formula, options)
GROUP BY name;
CREATE TABLE linear AS
SELECT name, linreg_fit(t.*, formula, options::jsonb) AS model
FROM t1 t, (VALUES ('line', 'y ~ u', '{}'), ('plane', 'y ~ a + u + g', '{}'),
                   ('counts', 'y ~ a + u', '{"weights": "w", "weight_type": "frequency"}'),
                   ('fractions', 'y ~ a + u', '{"weights": "v"}')) m (name, formula, options)
GROUP BY name;

-- The evaluations of a model for each group, and whether the plan was split.
CREATE FUNCTION evaluations(family text, model text, groups text, OUT split boolean, OUT results jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT jsonb_agg(e ORDER BY key) FROM (SELECT %s AS key, %s_evaluate(%L, t.*) AS e FROM t %s) s',
                         coalesce(groups, '1'), family, model, 'GROUP BY ' || groups);
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    split := plan LIKE '%"Partial Mode": "Partial"%';
    EXECUTE query INTO results;
END $$;
CREATE VIEW everything AS
SELECT family, name, groups, (e).*
FROM (SELECT 'logreg', name, model::text FROM logistic UNION ALL SELECT 'linreg', name, model::text FROM linear)
         m (family, name, model),
     unnest(ARRAY[NULL, 'site % 2', 'site']) groups, evaluations(family, model, groups) e;

SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial AS TABLE everything;
SELECT count(*), count(*) FILTER (WHERE split) AS split FROM serial;

-- Only means of sums may differ, by rounding.  Counts, the AUC, the curve and the sample may not.
CREATE VIEW comparison AS
SELECT count(DISTINCT (family, name, groups)) FILTER (WHERE e.split) AS split, count(*) AS fields,
       string_agg(DISTINCT name || ': ' || key, ', ') FILTER (WHERE NOT CASE
           WHEN value = expected THEN true
           WHEN key IN ('log_loss', 'brier', 'rmse', 'mae', 'r2') OR name = 'multinomial fractions'
           THEN near(value::float8, expected::float8, 1e-14) ELSE false END) AS different
FROM everything e JOIN (SELECT family, name, coalesce(groups, '') AS grouping, results FROM serial) s
         USING (family, name),
     generate_series(0, jsonb_array_length(s.results) - 1) i, jsonb_each(s.results -> i) f (key, expected),
     LATERAL (SELECT e.results -> i -> key) v (value)
WHERE coalesce(e.groups, '') = s.grouping;

SET enable_partitionwise_aggregate = on;
TABLE comparison;
RESET enable_partitionwise_aggregate;

SET max_parallel_workers_per_gather = 3;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
TABLE comparison;

SET parallel_leader_participation = off;
SET enable_hashagg = off;
SET pgfit.work_mem = '64kB';
TABLE comparison;
RESET enable_hashagg;
RESET pgfit.work_mem;

SELECT model AS two FROM logistic WHERE name = 'ties' \gset
SELECT model AS weighted FROM logistic WHERE name = 'counts' \gset
SELECT model AS three FROM logistic WHERE name = 'multinomial' \gset
SELECT model AS line FROM linear WHERE name = 'line' \gset
SELECT edited(model, '{"coef": [0, 1]}') AS other_line FROM linear WHERE name = 'line' \gset

-- Processes that have no rows, or only rows that are skipped.
SELECT logreg_evaluate(:'two', t.*) IS NULL AS logistic, linreg_evaluate(:'line', t.*) IS NULL AS linear
FROM t WHERE u > 2;
SELECT (logreg_evaluate(:'two', t.*)).n, (logreg_evaluate(:'two', t.*)).n_skipped,
       (linreg_evaluate(NULL, t.*)).n_skipped
FROM t WHERE z IS NULL;

-- One warning for all the workers, and for a group that is read although others are not.
RESET client_min_messages;
CREATE TABLE unseen AS SELECT id, site, a, CASE WHEN id % 10 = 0 THEN 'pink' ELSE g END AS g, z FROM t WHERE a > 0;
ANALYZE unseen;
SELECT count(*) AS pink, count(*) FILTER (WHERE site = 0) AS in_first_site FROM unseen WHERE g = 'pink';
SELECT (logreg_evaluate(:'two', t.*)).n_skipped > 0 AS skipped FROM unseen t;
SELECT count(e) FROM (SELECT logreg_evaluate(:'two', t.*) AS e FROM unseen t GROUP BY site) s;
SELECT (logreg_evaluate(:'two', t.*)).n_skipped > 0 AS skipped FROM unseen t GROUP BY site ORDER BY site LIMIT 1;
RESET parallel_leader_participation;
SELECT (logreg_evaluate(:'two', t.*)).n_skipped > 0 AS skipped FROM unseen t;

-- A table that holds the model is scanned once by each process, and not once for each row.
CREATE TABLE fit AS SELECT :'two'::logreg_model AS model;
ANALYZE fit;
CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT json) ' || query INTO plan;
    RETURN plan;
END $$;
SELECT plan @? '$.** ? (@."Partial Mode" == "Partial")' AS split,
       jsonb_path_query_first(plan, '$.** ? (@."Relation Name" == "fit")."Actual Loops"')::int <= 4 AS once
FROM plan_of('SELECT logreg_evaluate(model, t.*) FROM t1 t, fit') plan;

-- What rows must agree on is also checked when each part agrees with itself.
SET max_parallel_workers_per_gather = 0;
SET enable_partitionwise_aggregate = on;
SELECT logreg_evaluate(CASE WHEN id < 20000 THEN :'two'::logreg_model ELSE :'three' END, t.*) FROM t;
SELECT logreg_evaluate(:'weighted', to_jsonb(t.*) - CASE WHEN id < 20000 THEN 'w' ELSE '' END) FROM t;
SELECT (linreg_evaluate(:'line', t.*)).predictor AS one_line,
       (linreg_evaluate(CASE WHEN id < 20000 THEN :'line'::linreg_model ELSE :'other_line' END, t.*)).predictor AS two
FROM t;

-- A rescan combines the same parts again.
SET enable_hashagg = off;
SELECT least_rows, (SELECT sum(n) FROM (SELECT (logreg_evaluate(:'two', t.*)).n FROM t GROUP BY site % 2
                                        HAVING count(*) > least_rows) s) =
                   (SELECT count(*) FROM t WHERE (a, z) IS NOT NULL) AS whole
FROM generate_series(1, 2) least_rows;
RESET enable_hashagg;

-- The sort, against the server's.  The scores span every magnitude, and are too many to sort at once.
SET pgfit.work_mem = '64kB';
SELECT edited(logreg_train(i % 2 = 0, ARRAY[i], '{"l2": 1}'), '{"coef": [0, 1]}') AS identity
FROM generate_series(1, 4) i \gset
CREATE TABLE scores AS
SELECT hashint4(-i) % 3 = 0 AS z,
       CASE WHEN i % 10 < 8 THEN 0.5 WHEN i % 20 = 8 THEN 1 + i * 2 ^ -52::float8
            ELSE sin(i) * 2::float8 ^ (hashint4(i) % 200) END AS x
FROM generate_series(1, 1000000) i;
SELECT (SELECT (logreg_evaluate(:'identity', z, ARRAY[x])).auc FROM scores) =
       sum(positives * (below + negatives / 2)) / (sum(positives) * sum(negatives)) AS same
FROM (SELECT *, sum(negatives) OVER (ORDER BY x) - negatives AS below
      FROM (SELECT x, sum(z::int)::float8 AS positives, sum((NOT z)::int)::float8 AS negatives
            FROM scores GROUP BY x) tied) ranked;

-- The loss of scores that lie close together comes from a series.
SELECT near((logreg_evaluate(:'identity', x > 0, ARRAY[x])).log_loss, avg(ln(1 + exp(-abs(x)))::numeric)::float8, 1e-15)
FROM (SELECT i / 1e5::float8 AS x FROM generate_series(-200000, 200000) i) s;

SET client_min_messages = error;
DROP SCHEMA checks CASCADE;
