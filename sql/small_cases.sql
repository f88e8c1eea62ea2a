-- Small inputs that trip other tools.  The right results, in the comments, are those of R, converged
-- tightly.
\set VERBOSITY terse
SET client_min_messages = warning;

CREATE TEMP TABLE l AS
SELECT * FROM unnest('{1,2,3,4,5,6}'::float8[], '{1,3,2,5,4,6}'::float8[]) t (x, y);
CREATE TEMP TABLE b AS
SELECT * FROM unnest('{1,2,3,4,5,6}'::float8[], '{0,0,1,0,1,1}'::int[]) t (x, y);

CREATE FUNCTION pg_temp.rounded(numbers float8[]) RETURNS numeric[]
LANGUAGE sql AS 'SELECT ARRAY(SELECT round(n::numeric, 6) FROM unnest(numbers) n)';

-- 0.4 + 0.885714 x; slope error 0.232115
SELECT (m).status, pg_temp.rounded((m).coef) AS coef, pg_temp.rounded((m).std_err[2:]) AS std_err
FROM (SELECT linreg_fit(l.*, 'y ~ x') AS m FROM l) fit;

-- -4.249097 + 1.214028 x; slope error 0.912586; however the label is written
SELECT label, pg_temp.rounded((m).coef) AS coef, pg_temp.rounded((m).std_err[2:]) AS std_err
FROM (SELECT logreg_train(t.*, 'y ~ x') AS number,
             logreg_train(t.*, 'truth ~ x') AS truth,
             logreg_train(t.*, 'sign ~ x') AS sign,
             logreg_train(t.*, 'word ~ x') AS word
      FROM (SELECT x, y, y = 1 AS truth, 2 * y - 1 AS sign,
                   CASE WHEN y = 0 THEN 'no' WHEN x = 3 THEN 'Yes' ELSE 'yes ' END AS word
            FROM b) t) fits,
     LATERAL (VALUES ('0/1', number), ('boolean', truth), ('-1/+1', sign), ('text', word)) v (label, m);

-- A missing x: n 5, skipped 1; 0.744186 + 0.848837 x
SELECT (m).n, (m).n_skipped, pg_temp.rounded((m).coef) AS coef
FROM (SELECT linreg_fit(t.*, 'y ~ x') AS m FROM (SELECT nullif(x, 3) AS x, y FROM l) t) fit;

-- A NaN: an error that names the column
SELECT linreg_fit(t.*, 'y ~ x') FROM (SELECT coalesce(nullif(x, 3), 'NaN') AS x, y FROM l) t;

-- A copy of x, or a constant: the first fit, with the extra term aliased
SELECT pg_temp.rounded((linreg_fit(t.*, 'y ~ x + twin')).coef) AS twin,
       pg_temp.rounded((linreg_fit(t.*, 'y ~ x + constant')).coef) AS constant
FROM (SELECT x, y, x AS twin, 7 AS constant FROM l) t;

-- Two dummies that add up to one: intercept 5, a -3, b aliased
SELECT pg_temp.rounded((linreg_fit(t.*, 'y ~ a + b')).coef) AS coef
FROM (SELECT y, (x <= 3)::int AS a, (x > 3)::int AS b FROM l) t;

-- x + 1.7e9: slope 0.885714 as before, where R drops the term
SELECT pg_temp.rounded((linreg_fit(y, ARRAY[x + 1.7e9])).coef[2:]) AS slope FROM l;

-- A year of epoch seconds: slope -1.157407e-6
SELECT to_char((linreg_fit(100 - 0.1 * d, ARRAY[1.7e9 + 86400 * d])).coef[2], '9.999999EEEE') AS slope
FROM generate_series(0, 364) d;

\set VERBOSITY default

-- Complete separation: the warning names x
SELECT (logreg_train(t.*, 'y ~ x')).status FROM (SELECT x, x > 3 AS y FROM b) t;

-- Quasi-complete separation, on which R is silent: the warning names g=b; intercept 0
SELECT (m).status, pg_temp.rounded((m).coef[:1]) AS intercept
FROM (SELECT logreg_train(t.*, 'y ~ g') AS m
      FROM unnest('{a,a,a,a,b,b}'::text[], '{0,1,0,1,1,1}'::int[]) t (g, y)) fit;

\set VERBOSITY terse

-- Hard groups abort nothing: each gets a status
SELECT part, (logreg_train(t.*, 'y ~ x')).status
FROM (SELECT 'all rows' AS part, x, y FROM b
      UNION ALL SELECT 'one row', 1, 1
      UNION ALL SELECT 'zeros', x, 0 FROM b) t
GROUP BY part
ORDER BY part;

-- One positive in ten under a huge penalty: the intercept, -2.197225, is never shrunk
SELECT pg_temp.rounded((logreg_train(x = 4, ARRAY[x], '{"l2": 1e12}')).coef[:1]) AS intercept
FROM generate_series(1, 10) x;

-- l2 1 on raw values: slope 0.767054
SELECT pg_temp.rounded((logreg_train(b.*, 'y ~ x', '{"l2": 1, "standardize": false}')).coef[2:]) AS slope
FROM b;

-- Every weight 10: slope error 0.232115 as precisions, 0.060956 as frequencies
SELECT pg_temp.rounded((linreg_fit(y, ARRAY[x], '{}', 10)).std_err[2:]) AS precisions,
       pg_temp.rounded((linreg_fit(y, ARRAY[x], '{"weight_type": "frequency"}', 10)).std_err[2:])
           AS frequencies
FROM l;

-- Counts of 10: slope error 0.288585.  Counts of 1e9: the same slope, and 1e-4 times that error.
SELECT w, pg_temp.rounded((m).coef[2:]) AS slope, to_char((m).std_err[2], '9.99999EEEE') AS std_err
FROM (SELECT w, logreg_train(y, ARRAY[x], '{}', w) AS m FROM b, unnest('{10, 1e9}'::float8[]) w
      GROUP BY w) fits
ORDER BY w;

-- Scoring matches columns by name
WITH fit AS (SELECT linreg_fit(t.*, 'y ~ a + b') AS m FROM (SELECT y, x AS a, x * x AS b FROM l) t)
SELECT linreg_predict(m, trained.*) = linreg_predict(m, shuffled.*) AS same
FROM fit, (SELECT 2 AS a, 5 AS b) trained, (SELECT 5 AS b, 2 AS a, 'extra' AS c) shuffled;

-- A unique text id among the features: an error that names the column
\set VERBOSITY default
SELECT logreg_train(t.*, 'y')
FROM (SELECT 'person ' || i AS id, i % 7 AS x, i % 2 AS y FROM generate_series(1, 100000) i) t;
