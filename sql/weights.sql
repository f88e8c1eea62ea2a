-- The kinds of weights, and the ids of clusters.  Expected numbers are from R and its package sandwich.
\set ECHO none
\i sql/common.psql
CREATE TABLE t (x int, y bool, w int);
INSERT INTO t VALUES (0, true, 100), (0, false, 900), (1, true, 900), (1, false, 100), (2, true, 990), (2, false, 10);

-- Robust errors take a weighted row as one unit, unless the weights are said to be frequencies
SELECT options, near((SELECT (logreg_train(t.*, 'y ~ x', options || '{"weights": "w"}')).std_err FROM t),
                     '{1.347529, 1.775312}', 1e-6) AS as_units
FROM unnest(ARRAY['{"errors": "hc0"}', '{"weight_type": "sampling"}']::jsonb[]) options;
SELECT same_numbers(logreg_train(t.*, 'y ~ x', '{"errors": "hc0"}'),
                    (SELECT logreg_train(t.*, 'y ~ x', '{"errors": "hc0", "weights": "w", "weight_type": "frequency"}') FROM t))
FROM t, generate_series(1, w);

-- Weights that are not whole numbers are sampling weights, whose scale does not matter
SELECT near((m).std_err, '{1.347529, 1.775312}', 1e-6), (m).design -> 'options' AS options,
       (logreg_statistics(m)).df_residual, substring(logreg_summary(m) FROM 'Weights.*\)(?=\nStatus)')
FROM (SELECT logreg_train(s.*, 'y ~ x', '{"weights": "w"}') m FROM (SELECT x, y, w / 7e4 AS w FROM t) s) fit;
SELECT near((logreg_train(y, ARRAY[x], '{}', w / 7.0)).std_err, '{1.347529, 1.775312}', 1e-6) AS array_form FROM t;
SELECT (logreg_train(k, ARRAY[a], '{"multinomial": true}', w / 7.0)).std_err FROM d;
SELECT (logreg_train(k, ARRAY[a], '{"multinomial": true, "weight_type": "frequency"}', w / 7.0)).std_err[2][2] > 0 FROM d;
SELECT (logreg_train(z, ARRAY[a], '{"l2": 1}', w / 7.0)).status AS penalized FROM d;

-- Linear sampling weights give HC1 errors, and prediction intervals that ignore their scale
SELECT same_numbers(small, linear('y ~ a', '{"weights": "w", "errors": "hc1"}')),
       near((linreg_interval(small, ARRAY[1])).high, (linreg_interval(large, ARRAY[1])).high)
FROM (SELECT linreg_fit(y, ARRAY[a], '{"weight_type": "sampling"}', w) AS small,
             linreg_fit(y, ARRAY[a], '{"weight_type": "sampling"}', w * 1e6) AS large FROM d) fits;
SELECT failure($$SELECT linreg_accumulate(y, ARRAY[a], '{"weight_type": "sampling"}', w) FROM d$$);

-- The summary's F test uses the robust covariance: with vcovCL, R gives 1022.411 and the p-value 2.504208e-08
SET client_min_messages = error;
SELECT substring(linreg_summary(linear('y ~ a + b', '{"cluster": "site"}')) FROM 'Robust F[^\n]*');
SELECT (linreg_statistics(linear('y ~ a + b', '{"cluster": "h"}'))).f_statistic AS too_few_clusters;

-- Cluster ids that differ only in case or padding are ambiguous
CREATE TABLE c AS
SELECT * FROM unnest('{1,2,3,4,5,6,7,8}'::int[], '{1,3,2,5,4,6,9,7}'::int[], '{aB,aB,Ab,Ab,cd,cd,ef,ef}'::text[]) t (x, y, id);
SELECT linreg_fit(c.*, 'y ~ x', '{"cluster": "id"}') FROM c;
SELECT linreg_fit(s.*, 'y ~ x', '{"cluster": "id"}')
FROM (SELECT i AS x, sin(i) AS y, CASE i WHEN 400000 THEN ' C7' ELSE 'C' || i END AS id FROM generate_series(1, 400000) i) s;
SELECT near((linreg_fit(c.*, 'y ~ x', '{"cluster": "id", "exact_text": true}')).std_err, '{0.388477, 0.069249}', 1e-5) AS apart,
       near((linreg_fit(c.*, 'y ~ x', '{"cluster": "id", "exact_text": false}')).std_err, '{0.143588, 0.038865}', 1e-4) AS merged
FROM c;

-- Ids of other types are never merged, even where a double or their text could not tell them apart
SELECT near((linreg_fit(s.*, 'y ~ x', '{"cluster": "long"}')).std_err, '{0.388477, 0.069249}', 1e-5) AS numeric,
       near((linreg_fit(s.*, 'y ~ x', '{"cluster": "document"}')).std_err, '{0.388477, 0.069249}', 1e-5) AS jsonb
FROM (SELECT x, y, 1e25 + (x + 1) / 2 AS long, to_jsonb(id) AS document FROM c) s;

DROP SCHEMA checks CASCADE;
