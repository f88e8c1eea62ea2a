-- The two forms of the aggregates, and the ways of calling them.  Expected numbers are from R.
\set ECHO none
\i sql/common.psql

-- The defaults are those of lm and glm
SELECT status, n, n_skipped, terms,
       near(coef, '{1.1436938914, 2.0555940832, -0.52657220203}') AS coef,
       near(std_err, '{0.30037209584, 0.093530787521, 0.02727131676}') AS std_err,
       near(loss, 0.66284661531) AS loss
FROM linear('y ~ a + b');
SELECT status, n, n_skipped, terms, classes,
       near(coef, '{-2.4538925521, 0.70839799212, 0.11873746949}') AS coef,
       near(std_err, '{0.73984665418, 0.21980920081, 0.056420834547}') AS std_err,
       near(loss, 0.52305597443) AS loss
FROM logistic('z ~ a + b');

-- The array form gives the same, from any kind of array
SELECT (linreg_fit(y, ARRAY[a, b])).terms,
       same_numbers(linreg_fit(y, ARRAY[a, b]), linear('y ~ a + b')) AS float8,
       same_numbers(linreg_fit(y, ARRAY[a, b]::real[]), linear('y ~ a + b')) AS real,
       same_numbers(logreg_train(z, ARRAY[a, b]::numeric[]), logistic('z ~ a + b')) AS numeric,
       same_numbers(logreg_train(z::int, ARRAY[w, site]), logistic('z ~ w + site')) AS integer,
       same_numbers(linreg_fit(y, ARRAY[z]), linear('y ~ z')) AS boolean
FROM d;

-- No rows gives NULL
SELECT linreg_fit(d.*, 'y'), logreg_train(d.*, 'z'), linreg_fit(y, ARRAY[a]), logreg_train(z, ARRAY[a])
FROM d WHERE false;

-- WHERE, FILTER and GROUP BY see the same rows
SELECT same_fit(filtered, selected) AS filter, same_fit(grouped, selected) AS group_by
FROM (SELECT logreg_train(d.*, 'z ~ a') AS selected FROM d WHERE h = 'v') s,
     (SELECT logreg_train(d.*, 'z ~ a') FILTER (WHERE h = 'v') AS filtered FROM d) f,
     (SELECT h, logreg_train(d.*, 'z ~ a') AS grouped FROM d GROUP BY h) g
WHERE h = 'v';

-- The rows that an outer join makes up are skipped
SELECT (m).n_skipped, same_fit(m, linear('y ~ a'))
FROM (SELECT linreg_fit(d.*, 'y ~ a') AS m FROM generate_series(-1, 62) i LEFT JOIN d ON id = i) fit;
SELECT (m).n_skipped, same_fit(m, linear('y ~ a'))
FROM (SELECT linreg_fit(s.*, 'y ~ a') AS m
      FROM generate_series(-1, 62) i LEFT JOIN (SELECT id, a, y FROM d) s ON id = i) fit;

-- A group whose rows are all made up has had every row skipped
SELECT (m).status, (m).n_skipped
FROM (SELECT linreg_fit(d.*, 'y ~ a') AS m FROM generate_series(61, 62) i LEFT JOIN d ON id = i) fit;

-- Groups may differ in formula and options, but the rows of one may not
SELECT f, l2, same_fit(linreg_fit(d.*, f, jsonb_build_object('l2', l2)),
                       linear(f, jsonb_build_object('l2', l2)))
FROM d, unnest('{y ~ a, y ~ g}'::text[]) f, generate_series(0, 1) l2 GROUP BY f, l2 ORDER BY f, l2;
SELECT failure('SELECT %s FROM d', call)
FROM (VALUES ($$linreg_fit(d.*, CASE WHEN id < 60 THEN 'y ~ a' ELSE 'y ~ b' END)$$),
             ($$linreg_fit(y, ARRAY[a], jsonb_build_object('l2', w))$$),
             ($$linreg_fit(y, ARRAY[a], CASE WHEN id = 60 THEN '{"l2": 1}'::jsonb END)$$),
             ($$linreg_fit(d.*, CASE WHEN id < 9 THEN 'y ~ a' ELSE 'y ~ b' END) OVER ()$$),
             ($$linreg_fit(d.*, NULL)$$),
             ($$linreg_fit(y, a)$$),
             ($$linreg_fit(ARRAY[a], y)$$)) v (call);

-- Empty options, where they are not a constant
SELECT DISTINCT same_fit(linreg_fit(d.*, 'y ~ a', '{}') OVER (), linear('y ~ a', '{}')) FROM d;

-- A PL/pgSQL variable is not a constant
DO $$
DECLARE
    f text;
BEGIN
    FOREACH f IN ARRAY array_fill('y ~ a'::text, '{7}') || '{y ~ b}'::text[] LOOP
        ASSERT (SELECT same_fit(linreg_fit(d.*, f), linear(f)) FROM d);
    END LOOP;
END $$;

-- ROW() loses its names
SELECT linreg_fit(ROW(y, a), 'y ~ a') FROM d;

-- Dropped columns, and ones added with a default that old rows do not store
CREATE TABLE altered AS SELECT id, g, a, y FROM d;
ALTER TABLE altered DROP id, DROP g, ADD seven int DEFAULT 7;
SELECT (linreg_fit(t.*, 'y')).terms,
       near((linreg_fit(t.*, 'y ~ a + offset(seven)')).coef[1], (linear('y ~ a')).coef[1] - 7)
FROM altered t;

-- A read-only transaction, and an ordinary user
BEGIN;
CREATE ROLE regress_pgfit_analyst;
GRANT USAGE ON SCHEMA checks TO regress_pgfit_analyst;
GRANT SELECT ON d TO regress_pgfit_analyst;
SET LOCAL ROLE regress_pgfit_analyst;
SET TRANSACTION READ ONLY;
SELECT near(logreg_predict(logistic('z ~ a + b'), '{"a": 2, "b": 3}'), 0.33606399596);
SET LOCAL pgfit.work_mem = '64kB';
SELECT (logreg_train(t.*, 'z ~ a + g')).n FROM sample(5000) t;
SET LOCAL pgfit.max_terms = 6000;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
