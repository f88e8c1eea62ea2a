-- Partials, and the parallel plans that use the same bytes.
CREATE FUNCTION same_model(a linreg_model, b linreg_model) RETURNS boolean LANGUAGE sql
RETURN (a.status, a.n, a.n_skipped, a.terms, a.design) = (b.status, b.n, b.n_skipped, b.terms, b.design)
   AND NOT EXISTS (
       SELECT FROM unnest(a.coef || a.std_err || a.statistics, b.coef || b.std_err || b.statistics) u (x, y)
       WHERE (x IS NULL) <> (y IS NULL) OR abs(x - y) > 1e-10 * abs(y));

CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE TABLE sales AS
SELECT i % 10 AS day, sin(i) AS x, 2 * sin(i) AS twice_x, 1.7e9 + i AS at,
       CASE WHEN i % 10 = 7 THEN 'Only day 7' WHEN i % 3 = 0 THEN 'North' WHEN i % 31 = 0 THEN ' north'
            WHEN i % 97 > 0 THEN 'South' END AS region,
       (enum_range(NULL::size))[1 + i / 7 % 3] AS size, ARRAY[cos(i), cos(3 * i)] AS v,
       1 + i % 4 AS w, sin(i) + i % 3 + cos(7 * i) + i / 1e3 AS y
FROM generate_series(1, 3000) i;

SET client_min_messages = warning;
CREATE TABLE daily AS
SELECT day, linreg_accumulate(t.*, 'y ~ . - day + x:region', '{"weights": "w"}') AS partial,
       linreg_accumulate(y, v) AS of_arrays
FROM sales t GROUP BY day;

-- Any range of days, merged in any order, gives the model of those rows.
SELECT first, last,
       same_model((SELECT linreg_merge(partial ORDER BY sin(day)) FROM daily WHERE day BETWEEN first AND last),
                  (SELECT linreg_fit(t.*, 'y ~ . - day + x:region', '{"weights": "w"}')
                   FROM sales t WHERE day BETWEEN first AND last))
FROM (VALUES (0, 9), (0, 6), (7, 7), (6, 8)) r (first, last);
SELECT same_model(linreg_merge(of_arrays), (SELECT linreg_fit(y, v) FROM sales)) FROM daily;

-- A window over partials.
SELECT bool_and(same_model(m, (SELECT linreg_fit(y, v) FROM sales WHERE day <= s.day)))
FROM (SELECT day, linreg_merge(of_arrays) OVER (ORDER BY day) AS m FROM daily) s;

-- Penalties and gradient solvers need only the sums.
SELECT o, same_model((SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(y, v, o) AS p FROM sales GROUP BY day) s),
                     (SELECT linreg_fit(y, v, o) FROM sales))
FROM (VALUES ('{"l2": 5}'::jsonb), ('{"l1": 0.1}'), ('{"solver": "gd", "tol": 0}')) v (o);

-- No partials, NULL ones, and ones without rows.
SELECT linreg_merge(partial) IS NULL AS is_null FROM daily WHERE false;
SELECT linreg_merge(NULL) IS NULL AS is_null;
SELECT (m).status, (m).n, (m).n_skipped
FROM (SELECT linreg_merge(p) AS m FROM (SELECT linreg_accumulate(NULL::float8, v) AS p FROM sales GROUP BY day) s) s;

-- Parallel and partition-wise plans.
CREATE TABLE serial AS
SELECT linreg_fit(t.*, 'y ~ . - day + x:region') AS by_row, linreg_fit(y, v) AS by_array FROM sales t;
SET pgfit.enable_scan = off;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) SELECT linreg_fit(t.*, 'y ~ . - day + x:region') FROM sales t;
CREATE TABLE parallel AS
SELECT linreg_fit(t.*, 'y ~ . - day + x:region') AS by_row, linreg_fit(y, v) AS by_array FROM sales t;
SELECT same_model(p.by_row, s.by_row), same_model(p.by_array, s.by_array) FROM parallel p, serial s;

SET max_parallel_workers_per_gather = 0;
SET enable_partitionwise_aggregate = on;
CREATE TABLE parted (LIKE sales) PARTITION BY RANGE (day);
CREATE TABLE parted_early PARTITION OF parted FOR VALUES FROM (0) TO (7);
CREATE TABLE parted_late PARTITION OF parted FOR VALUES FROM (7) TO (10);
CREATE TABLE parted_empty PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT * FROM sales;
ANALYZE parted;
EXPLAIN (COSTS OFF) SELECT linreg_fit(t.*, 'y ~ . - day + x:region') FROM parted t;
SELECT same_model(linreg_fit(t.*, 'y ~ . - day + x:region'), (SELECT by_row FROM serial)) FROM parted t;
RESET ALL;

-- The sharded functions work on ordinary and partitioned tables too.
SET client_min_messages = warning;
SELECT same_model(linreg_fit_sharded('parted', 'y ~ . - day + x:region'), by_row) FROM serial;
SELECT linreg_fit_sharded('parted_empty', 'y ~ x') IS NULL AS is_null;
CREATE VIEW six AS SELECT * FROM unnest('{1,2,3,4,5,6}'::int[], '{0,0,1,0,1,1}'::int[]) u (x, y);
-- R: -4.249097, 1.214028
SELECT status, round(coef[1]::numeric, 6) AS intercept, round(coef[2]::numeric, 6) AS slope
FROM logreg_train_sharded('six', 'y ~ x');

-- What cannot be merged.
SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(t.*, f) AS p FROM sales t, unnest('{y ~ x, y ~ at}'::text[]) f GROUP BY f ORDER BY f) s;
\set VERBOSITY terse
SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(y, v, jsonb_build_object('l2', day)) AS p FROM sales GROUP BY day) s;
SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(y, v[1:1 + day]) AS p FROM sales GROUP BY day ORDER BY day) s;
SELECT linreg_accumulate(t.*, 'y ~ x', '{"errors": "hc3"}') FROM sales t;
SELECT linreg_accumulate(t.*, 'y ~ x', '{"cluster": "day"}') FROM sales t;
SELECT linreg_accumulate(t.*, 'y ~ x', '{"l2": "cv"}') FROM sales t;
SELECT linreg_fit_sharded('sales', 'y ~ x', '{"nulls": "impute"}');
SELECT logreg_train_sharded('sales', 'size ~ x', '{"firth": true}');

-- Damaged partials.
\set VERBOSITY default
SELECT linreg_merge(set_byte(of_arrays, 200, get_byte(of_arrays, 200) # 1)) FROM daily;
SELECT linreg_merge(substr(of_arrays, 1, 8)) FROM daily;
SELECT linreg_merge(set_byte(of_arrays, 9, 3)) FROM daily;
SELECT linreg_merge('hello, world');

DROP TABLE sales, daily, serial, parallel, parted;
DROP VIEW six;
DROP TYPE size;
DROP FUNCTION same_model;
