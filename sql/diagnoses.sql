-- A result that is useless, or missing, comes with a message whose advice works.
\set ECHO none
\i sql/common.psql
-- A forgotten key is named, with or without a penalty
CREATE TABLE keyed AS SELECT md5(i::text) AS id, i AS number, sin(i) AS x, cos(7 * i) > 0 AS y FROM generate_series(1, 100) i;
SELECT (logreg_train(t.*, 'y ~ id + x')).status FROM keyed t;
SELECT (logreg_train(t.*, 'y ~ id + x', '{"l2": 1}')).status FROM keyed t;
SELECT (linreg_fit(t.*, 'x ~ factor(number)', '{"l2": 1}')).status FROM keyed t;
SELECT (logreg_train(t.*, 'y ~ . - id')).status, (linreg_fit(t.*, 'x ~ factor(number) - factor(number)')).status FROM keyed t;

-- One class
SELECT y, logreg_predict(logreg_train(y, ARRAY[x]), ARRAY[1]) FROM generate_series(0, 1) y, generate_series(1, 6) x GROUP BY y ORDER BY y;
SELECT y, logreg_predict(logreg_train(y, ARRAY[x], '{"positive": 1}'), ARRAY[1])
FROM generate_series(0, 1) y, generate_series(1, 6) x GROUP BY y ORDER BY y;

-- Paired comparisons have one class and no intercept.  R gives 0.434946, with the error 0.506967.
SELECT (m).status, (m).classes, near((m).coef, ARRAY[0.434946 * sign], 1e-5), near((m).std_err, '{0.506967}', 1e-5)
FROM (VALUES ('true', '{}'::jsonb, 1), ('0', '{}', -1), ('1', '{"positive": 1}', 1), ('won', '{"positive": "won"}', 1),
             ('lost', '{"positive": "won"}', -1)) v (label, options, sign),
     LATERAL (SELECT logreg_train(label, ARRAY[x], options || '{"intercept": false}') AS m
              FROM unnest('{2,1,-1,3,-2,1}'::int[]) x) fit;

-- Firth's estimate is finite without events: -log(7) and 0
SELECT (m).status, near((m).coef[1], -1.945910, 1e-6), abs((m).coef[2]) < 1e-7
FROM (SELECT logreg_train(false, ARRAY[x], '{"firth": true}') AS m FROM generate_series(1, 6) x) fit;

-- Standard errors that do not exist, or rest on too little
SELECT (linreg_fit(t.*, 'y ~ x + g', '{"errors": "hc3"}')).std_err
FROM unnest('{1,2,3,4,5,6}'::int[], '{1,3,2,5,4,6}'::int[], '{solo,a,a,a,a,a}'::text[]) t (x, y, g);
SELECT (linreg_fit(y, ARRAY[a, (id = 7)::int], '{"errors": "hc3"}')).std_err FROM d;
SELECT (linear('y ~ a', '{"cluster": "h"}')).std_err[2] > 0;
SELECT (logreg_train(t.*, 'y ~ 1', '{"weights": "w", "errors": "hc1", "cluster": "w"}')).std_err
FROM (VALUES (true, 5), (false, 5)) t (y, w);

-- Advice about separation names only the options that the fit can take
SELECT (logreg_train(i / 4, ARRAY[i], '{"multinomial": true}')).status FROM generate_series(0, 11) i;
SELECT (logreg_train(i / 4, ARRAY[i], '{"errors": "hc0"}')).status FROM generate_series(0, 7) i;

-- The column that is missing most often is named, also when partials are merged
CREATE TABLE gaps AS
SELECT i, nullif(i, 1) AS a, CASE WHEN i % 2 = 0 THEN cos(i) END AS b, sin(i) AS y FROM generate_series(1, 50) i;
SELECT (linreg_fit(t.*, 'y ~ a + b')).n FROM gaps t;
SET client_min_messages = warning;
CREATE TABLE parts AS SELECT linreg_accumulate(t.*, 'y ~ a + b') AS partial FROM gaps t GROUP BY i / 5;
RESET client_min_messages;
SELECT (linreg_merge(partial)).n FROM parts;

SELECT linear('y ~ g', '{"reference": {"g": "red", "G": "blue"}}');

-- An option is suggested only if it is like the one given
SELECT linreg_fit(1, ARRAY[1], '{"kernel": "rbf"}');
SELECT linreg_fit(1, ARRAY[1], '{"Weight": "w"}');

-- Numbers that were loaded as text are refused even beside markers, or when formatted
CREATE TABLE loaded AS
SELECT CASE i WHEN 3 THEN '?' ELSE (i % 40)::text END AS marked, to_char(i % 40 * 500, 'FM$99,990') AS formatted,
       CASE WHEN i % 2 = 0 THEN 'code' ELSE '' END || i % 60 AS codes, i % 40 + sin(i) AS y
FROM generate_series(1, 200) i;
SELECT linreg_fit(t.*, 'y ~ marked') FROM loaded t;
SELECT linreg_fit(t.*, 'y ~ formatted') FROM loaded t;
SELECT cardinality((linreg_fit(t.*, 'y ~ codes')).terms), cardinality((linreg_fit(t.*, 'y ~ factor(marked)')).terms) FROM loaded t;
SELECT (linreg_fit(t.*, 'y ~ marked')).terms FROM (SELECT NULLIF(trim(marked), '?')::float8 AS marked, y FROM loaded) t;

-- Levels that differ only in a no-break space stay apart, with a warning
SELECT cardinality((linreg_fit(t.*, 'y ~ city', options)).terms)
FROM (SELECT y, CASE id WHEN 1 THEN 'Oslo' || chr(160) ELSE (ARRAY['Oslo', 'Tromsø'])[1 + id % 2] END AS city FROM d) t,
     unnest(ARRAY['{}', '{"exact_text": true}']::jsonb[]) options
GROUP BY options;

-- Each message comes once for the outermost statement, however its rows are scored
CREATE TABLE model AS SELECT linear('y ~ g') AS m;
CREATE FUNCTION score(level text) RETURNS float8 LANGUAGE plpgsql AS
$$ DECLARE p float8; BEGIN SELECT linreg_predict(m, jsonb_build_object('g', level)) INTO p FROM model; RETURN p; END $$;
SELECT count(score('new' || i)) FROM generate_series(1, 3) i;
DO $$ DECLARE m linreg_model := (SELECT m FROM model); p float8; BEGIN
    FOR i IN 1..4 LOOP p := linreg_predict(m, '{"g": "new"}'); END LOOP; END $$;

-- A statement that fails leaves no message to the next
BEGIN;
SAVEPOINT before;
SELECT 1 / count(score('new')) FROM d;
ROLLBACK TO before;
SELECT 1 AS quiet;
COMMIT;

-- A message that the client's encoding cannot show is an error, and harms nothing
SET client_encoding = LATIN1;
SELECT score(chr(26085));
SELECT count(*) FROM d;
SELECT score(chr(26085));
RESET client_encoding;
SELECT score('new');

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
