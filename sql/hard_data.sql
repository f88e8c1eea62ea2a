-- Data that is hard to fit gets a status and aborts nothing.  Expected numbers are from R.
\set ECHO none
\i sql/common.psql

-- The later of dependent terms is aliased, and changes nothing else
CREATE TABLE redundant AS SELECT *, 7 AS seven, 0 AS zero, a AS twin, 0.1 * a - 0.3 * b AS mix FROM d;
SELECT (m).status,
       near((m).coef, '{1.1436938914, NULL, 2.0555940832, NULL, NULL, -0.52657220203, NULL}') AS coef,
       near((m).std_err, '{0.30037209584, NULL, 0.093530787521, NULL, NULL, 0.02727131676, NULL}') AS std_err,
       near(linreg_predict(m, '{"a": 2, "b": 3, "seven": 9, "zero": 9, "twin": 9, "mix": 9}'), 3.6751654517) AS score
FROM (SELECT linreg_fit(t.*, 'y ~ seven + a + zero + twin + b + mix') AS m FROM redundant t) fit;
SELECT (m).status,
       near((m).coef, '{-2.4538925521, NULL, 0.70839799212, NULL, NULL, 0.11873746949, NULL}') AS coef,
       near((m).std_err, '{0.73984665418, NULL, 0.21980920081, NULL, NULL, 0.056420834547, NULL}') AS std_err
FROM (SELECT logreg_train(t.*, 'z ~ seven + a + zero + twin + b + mix') AS m FROM redundant t) fit;

-- A term that is only badly scaled stays
SELECT near((linreg_fit(y, ARRAY[a + 1e10, b * 1e-20])).coef[2:], '{2.0555940832, -0.52657220203e20}') AS linear,
       near((logreg_train(z, ARRAY[a + 1e10, b * 1e-20])).coef[2:], '{0.70839799212, 0.11873746949e20}') AS logistic
FROM d;

-- Penalised and gradient fits alias nothing: twins share, and a constant gets 0
SELECT options, (m).coef[4] AS constant, near((m).coef[2], (m).coef[3], 1e-7) AS twins,
       (l).coef[4] AS constant, near((l).coef[2], (l).coef[3], 1e-7) AS twins
FROM unnest(ARRAY['{"l2": 1}', '{"l2": 1, "standardize": false}', '{"l1": 1, "l2": 1}', '{"solver": "gd", "tol": 0}']) options,
     LATERAL (SELECT logreg_train(z, ARRAY[a, a, 0.1], options::jsonb) AS m,
                     linreg_fit(y, ARRAY[a, a, 0.1], options::jsonb) AS l FROM d) fits;

-- A category of one level has no terms
SELECT (linreg_fit(d.*, 'y ~ a*g')).terms FROM d WHERE g = 'red';

-- No residual degrees of freedom
SELECT count, (m).status, (m).std_err, near(linreg_predict(m, ARRAY[a, b]), y) AS interpolates
FROM generate_series(1, 3) count, LATERAL (SELECT linreg_fit(y, ARRAY[a, b]) AS m FROM d WHERE id <= count) fit, d
WHERE id = 1;

-- A perfect fit, and a constant label
SELECT (m).status, near((m).coef || (m).std_err, '{1, 2, 0, 0}') AS perfect, (c).status, near((c).coef, '{5, 0}') AS constant
FROM (SELECT linreg_fit(1 + 2 * a, ARRAY[a]) AS m, linreg_fit(5, ARRAY[a]) AS c FROM d) fits;

-- Every row skipped
SELECT options, (m).status, (m).n, (m).n_skipped, m IS NOT NULL AS whole, logreg_predict(m, '{"a": 1, "g": "red"}', true),
       logreg_classify(m, '{"a": 1, "g": "red"}')
FROM unnest(ARRAY[NULL, '{"multinomial": true}', '{"nulls": "impute"}', '{"l1": "cv"}']) options,
     LATERAL (SELECT logreg_train(t.*, 'z', options::jsonb) AS m FROM (SELECT NULL::boolean AS z, a, g FROM d) t) fit;
SELECT (m).status, linreg_predict(m, '{1}') FROM (SELECT linreg_fit(y, ARRAY[a], '{}', 0) AS m FROM d) fit;

-- Separation: the other terms have R's values, and scoring works
SELECT (m).status, near((m).coef[:3], '{-1.8774863902, 0.52217758833, 0.0383759665}', 1e-6) AS coef,
       near((m).std_err, '{0.83568140171, 0.22749203475, 0.69938498883, NULL}', 1e-6) AS std_err,
       logreg_predict(m, '{"a": 0, "g": "red"}') > 0.9999 AS score
FROM (SELECT logreg_train(t.*, 'z') AS m FROM (SELECT z OR g = 'red' AS z, a, g FROM d) t) fit;
SELECT (m).status, (m).std_err, bool_and(logreg_classify(m, ARRAY[a, b])::boolean = (a + b > 2)) AS all_right
FROM d, (SELECT logreg_train(a + b > 2, ARRAY[a, b]) AS m FROM d) fit GROUP BY m;
SELECT (logreg_train(a > 2, ARRAY[a], '{"l2": 1}')).status, (logreg_train(a > 2, ARRAY[a], '{"firth": true}')).status FROM d;
SELECT (logreg_train(least(floor(a / 2), 2), ARRAY[a], '{"multinomial": true}')).status FROM d;

-- Extreme probabilities alone are not separation
SELECT (logreg_train((i > 0) <> (abs(i) = 1), ARRAY[i])).status FROM generate_series(-1000, 1000) i;

-- One class: a probability only where the positive class is known
SELECT label, options, (m).status, logreg_predict(m, '{1}'), logreg_classify(m, '{1}')
FROM (VALUES ('yes', NULL), ('No', NULL), ('cat', NULL), ('cat', '{"positive": "cat"}'), ('cat', '{"positive": "dog"}'))
         v (label, options),
     LATERAL (SELECT logreg_train(label, ARRAY[a], options::jsonb) AS m FROM d) fit;
SELECT logreg_predict(logreg_train(true, ARRAY[a]), '{1}') AS true, logreg_predict(logreg_train(false, ARRAY[a]), '{1}') AS false,
       logreg_predict(logreg_train(0, ARRAY[a]), '{1}') AS zero, logreg_predict(logreg_train(1, ARRAY[a]), '{1}') AS one
FROM d;

-- Solvers that do not get there
SELECT status FROM logistic('z ~ a + b', '{"max_iter": 1}');
SELECT status, iterations FROM logistic('z ~ a + b', '{"solver": "adagrad", "max_iter": 5}');
SELECT status FROM logistic('z ~ a + b', '{"solver": "gd", "learning_rate": 1e-7}');
SELECT status, m IS NOT NULL AS whole, linreg_predict(m, '{"a": 1}')
FROM linear('y ~ a', '{"solver": "gd", "learning_rate": 1e300}') m;

-- Each kind of message comes once for a statement, with a count over all its groups and aggregates
SELECT count(m), count(l)
FROM (SELECT logreg_train(t.*, 'word ~ x') AS m, linreg_fit(t.*, 'y ~ x') AS l
      FROM (SELECT h, y, CASE WHEN id > 5 THEN a END AS x, CASE WHEN a > 2 THEN 'dear' ELSE 'cheap' END AS word FROM d) t
      GROUP BY h) fits;

-- A statement that fails reports nothing, then or later
SELECT 1 / ((linreg_fit(y, ARRAY[nullif(id, 1)])).n - 59) FROM d;
SELECT n FROM linear('y ~ a');

-- A caught error does not swallow what the statement around it has counted
SELECT (linreg_fit(y, ARRAY[nullif(id, 1)])).n_skipped, failure('SELECT %s / 0', count(*)::text) FROM d;

-- A function that runs a query for each group does not multiply the messages of its caller
SELECT g, (linreg_fit(y, ARRAY[CASE WHEN id > 3 THEN a END])).n_skipped, failure('SELECT linear(''y ~ a'') -- %s', g)
FROM d GROUP BY g ORDER BY g;

-- An open cursor holds back its own messages only
BEGIN;
DECLARE pending CURSOR FOR SELECT (linreg_fit(y, ARRAY[nullif(id, 1)])).n FROM d;
FETCH pending;
SELECT (logreg_train(a > 2, ARRAY[a])).status FROM d;
CLOSE pending;
COMMIT;

-- Penalised and Firth fits converge on groups of a few rows, many of them separated
SET client_min_messages = error;
SELECT options, status
FROM (SELECT options, (logreg_train(z, ARRAY[a, b], options::jsonb)).status
      FROM sample(1500), generate_series(5, 9) size,
           unnest(ARRAY['{"firth": true}', '{"l1": 0.001}', '{"l2": 0.001}']) options
      GROUP BY options, size, (id - 1) / size HAVING count(*) = size AND count(DISTINCT z) = 2) fits
GROUP BY options, status ORDER BY options, status;

-- A code for a missing value, where it agrees with the slope, leaves R's estimates as they were
SELECT code, (m).status, near((m).coef, '{-2.4538925521, 0.70839799212, 0.11873746949}') AS coef
FROM unnest('{9999, 1e14, 1e40}'::float8[]) code,
     LATERAL (SELECT logreg_train(z, ARRAY[a, b]) AS m FROM (SELECT z, a, b FROM d UNION ALL SELECT true, code, 0) t) fit;

-- Cross-validation treats a count as that many rows, even with fewer rows than folds
CREATE TABLE counts (x int, z boolean, w int);
INSERT INTO counts VALUES (0, true, 13), (0, false, 91), (1, true, 77), (1, false, 9);
SELECT key, near(counted.coef, repeated.coef, 1e-7) AS coef,
       counted.extra #> '{cv, chosen}' = repeated.extra #> '{cv, chosen}' AS chosen
FROM unnest('{l1, l2}'::text[]) key,
     LATERAL (SELECT (logreg_train(t.*, 'z ~ x', jsonb_build_object(key, 'cv', 'weights', 'w'))).* FROM counts t) counted,
     LATERAL (SELECT (logreg_train(t.*, 'z ~ x', jsonb_build_object(key, 'cv'))).*
              FROM counts t, generate_series(1, w)) repeated;

-- The intercept makes up for any offset
SELECT o, near((logreg_train(t.*, 'z ~ a + b + offset(o)')).coef, ARRAY[-2.4538925521 - o, 0.70839799212, 0.11873746949])
FROM (SELECT z, a, b, o FROM d, unnest('{-1000, 100}'::int[]) o) t GROUP BY o ORDER BY o;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
