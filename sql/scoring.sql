-- Scoring.  Expected numbers are from R.
\set ECHO none
\i sql/common.psql

CREATE TABLE fits AS
SELECT logistic('z ~ a + b') AS m, linear('y ~ a + b') AS l, logistic('k ~ a', '{"multinomial": true}') AS multi,
       logreg_train(z, ARRAY[a, b]) AS of_arrays
FROM d;

SELECT DISTINCT provolatile, proparallel FROM pg_proc WHERE proname ~ '^l..reg_(predict|classify)$';

-- Columns are matched by name, in rows, objects and literals
SELECT near(ARRAY[logreg_predict(m, t.*), logreg_predict(m, to_jsonb(t.*)), logreg_predict(m, '{"a": 2, "b": 3}'),
                  logreg_predict(m, '{"a": "2", "b": " 3e0"}'::jsonb)], array_fill(0.33606399596, '{4}')) AS logistic,
       near(ARRAY[linreg_predict(l, t.*), linreg_predict(l, to_jsonb(t.*)), linreg_predict(l, '{"a": 2, "b": 3}')],
            array_fill(3.6751654517, '{3}')) AS linear
FROM fits, (SELECT 3::int2 AS "B", point(0, 0), 2.0 AS a) t;
SELECT near(ARRAY[logreg_predict(of_arrays, ARRAY[2, 3]), logreg_predict(of_arrays, ARRAY[2.0, 3.0]),
                  logreg_predict(of_arrays, '{2, 3}'::real[]), logreg_predict(of_arrays, '[0:1]={2, 3}'::float8[]),
                  logreg_predict(of_arrays, '{2, 3}'), logreg_predict(of_arrays, '[2, 3]'::jsonb)],
            array_fill(0.33606399596, '{6}'))
FROM fits;

-- Parameters that have no type
PREPARE score AS
SELECT near(logreg_predict(m, $1), 0.33606399596), near(logreg_predict(of_arrays, $2), 0.33606399596) FROM fits;
EXECUTE score('{"a": 2, "b": 3}', '{2, 3}');
PREPARE score_class AS SELECT near(logreg_predict(multi, $1, $2), 0.41422235257, 1e-6) FROM fits;
EXECUTE score_class('{"a": 2}', 'mid');

-- A missing value gives NULL
SELECT logreg_predict(m, '{"a": null, "b": 3}'), logreg_predict(m, '{"a": "", "b": 3}'), linreg_predict(l, t.*),
       logreg_classify(of_arrays, '{NULL, 3}'), logreg_predict(m, NULL), logreg_predict(NULL, '{1}')
FROM fits, (SELECT 1 AS a, NULL::int AS b) t;

SELECT call, failure('SELECT %s FROM fits, (SELECT 1 AS a) short, (SELECT 1 AS a, 2 AS b, 3 AS b) twice', call)
FROM unnest(ARRAY['linreg_predict(l, short.*)', 'linreg_predict(l, twice.*)', 'linreg_predict(l, ROW(1, 2))',
                  $$linreg_predict(l, '{"a": 1}')$$, $$linreg_predict(l, '{"a": 1, "b": "x"}')$$,
                  $$linreg_predict(l, '{"a": 1, "b": [1]}')$$, $$linreg_predict(l, '{"a": 1, "b": 1e400}')$$,
                  $$linreg_predict(l, '{"a": 1e308, "b": 0}')$$, $$linreg_predict(l, '[1, 2]')$$,
                  $$linreg_predict(l, 'a=1')$$, 'linreg_predict(l, ARRAY[1, 2])', 'logreg_predict(of_arrays, short.*)',
                  $$logreg_predict(of_arrays, '{1}')$$, $$logreg_predict(of_arrays, '{}')$$,
                  $$logreg_predict(of_arrays, '{{1, 2}}')$$, $$logreg_predict(of_arrays, '{1, NaN}')$$,
                  $$logreg_predict(of_arrays, ARRAY['1', '2'])$$, $$logreg_predict(multi, short.*)$$,
                  $$logreg_predict(multi, short.*, 'other')$$, 'logreg_classify(multi, short.*, 0.5)',
                  $$logreg_classify(of_arrays, '{1, 2}', 1.5)$$, $$logreg_classify(of_arrays, '{1, 2}', 'NaN')$$]) call;

-- Extreme rows
SELECT logreg_predict(of_arrays, '{1e300, 0}'), logreg_predict(of_arrays, '{-1e300, 0}') < 1e-300,
       logreg_predict(of_arrays, '{1e-300, 0}') = logreg_predict(of_arrays, '{0, 0}'),
       logreg_predict(multi, '{"a": 1e300}', 'top'), logreg_predict(of_arrays, '{100, 0}', false) > 0 AS no_cancellation
FROM fits;

-- A class, in any label type
SELECT near(ARRAY[logreg_predict(m, x, true), logreg_predict(m, x, 1), logreg_predict(m, x, 'TRUE'),
                  1 - logreg_predict(m, x, false), 1 - logreg_predict(m, x, 0.0)], array_fill(0.33606399596, '{5}')) AS binary,
       near(ARRAY[logreg_predict(multi, x, 'low'), logreg_predict(multi, x, ' Mid'), logreg_predict(multi, x, 'top'::varchar)],
            '{0.40207273514, 0.41422235257, 0.18370491229}', 1e-6) AS multinomial,
       logreg_classify(multi, x)
FROM fits, (VALUES ('{"a": 2, "b": 3}'::jsonb)) v (x);

-- Positive from the threshold on
SELECT logreg_classify(of_arrays, x), logreg_classify(of_arrays, x, p), logreg_classify(of_arrays, x, p + 1e-15),
       logreg_classify(edited(of_arrays, '{"coef": [0, 0, 0]}'), x)
FROM fits, (VALUES (ARRAY[2, 3])) v (x), logreg_predict(of_arrays, x) p;

-- Scoring expands a row as training does: residuals are orthogonal to fitted values
SELECT formula, abs(sum((y - p) * p)) < 1e-9 AS orthogonal, bool_and(p = linreg_predict(l, to_jsonb(t.*))) AS same_from_json
FROM unnest(ARRAY['y ~ a*g*h', 'y ~ g:h + a:b', 'y ~ factor(w):a + z - 1', 'y ~ x*h + x:b']) formula,
     (SELECT *, ARRAY[a, site] AS x FROM d) t,
     LATERAL (SELECT linreg_fit(s.*, formula) AS l FROM (SELECT *, ARRAY[a, site] AS x FROM d) s) fit,
     linreg_predict(l, t.*) p
GROUP BY formula ORDER BY formula;
SELECT near(linreg_predict(linear('y ~ a + offset(b)'), '{"a": 1, "b": 10}'), 2.3795745403 + 1.5269204667 + 10) AS offset;

-- Times are converted or refused, under any settings
CREATE TABLE times AS
SELECT edited(linreg_fit(t.*, 'y ~ day - 1'), '{"coef": [1]}') AS by_day,
       edited(linreg_fit(t.*, 'y ~ instant - 1'), '{"coef": [1]}') AS by_instant
FROM (SELECT y, current_date AS day, now() AS instant FROM d) t;
SET datestyle = 'SQL, DMY';
SET timezone = 'Asia/Kathmandu';
SELECT linreg_predict(by_day, '{"day": "1970-02-01"}'), linreg_predict(by_instant, '{"instant": "1970-01-01T01:01:00+01:00"}'),
       linreg_predict(by_instant, jsonb_build_object('instant', to_timestamp(1.5)))
FROM times;
SELECT x, failure('SELECT linreg_predict(by_day, t.*) FROM times, (SELECT %s AS day) t', x)
FROM unnest(ARRAY['localtimestamp', '31', $$'01/02/1970'$$, $$'today'$$]) x;
SELECT x, failure('SELECT linreg_predict(by_instant, %L) FROM times', x)
FROM unnest(ARRAY['{"instant": "1970-01-01T00:00:00"}', '{"instant": 60}', '{"instant": "1970-02-30T00:00Z"}']) x;

-- Levels: other spellings, and ones that training never saw
SELECT linreg_predict(l, '{"g": " RED", "w": 2.0}') = linreg_predict(l, '{"g": "red", "w": 2}')
FROM linear('y ~ g + factor(w)') l;
SELECT count(linreg_predict(l, t.*)) FROM linear('y ~ g') l, (SELECT replace(g, 'red', 'pink') AS g FROM d) t;
SELECT linreg_predict(linear('y ~ g', '{"exact_text": true}'), '{"g": "Red"}');
SELECT linreg_predict(linear('y ~ g', '{"unseen": "error"}'), '{"g": "pink"}');
SELECT near(linreg_predict(l, '{"a": 2, "h": "new"}'),
            0.4 * linreg_predict(l, '{"a": 2, "h": "u"}') + 0.6 * linreg_predict(l, '{"a": 2, "h": "v"}')) AS average
FROM linear('y ~ a*h', '{"unseen": "average"}') l;

-- Missing values follow the rule of training
SELECT linreg_predict(linear('y ~ g', '{"missing": ["?"]}'), '{"g": "?"}');
SELECT failure($$SELECT linreg_predict(linear('y ~ a', '{"nulls": "error"}'), '{"a": null}')$$);
SELECT near(linreg_predict(linreg_fit(d.*, 'y ~ a + g', '{"nulls": "impute"}'), '{"a": null, "g": null}'), avg(y)) AS means,
       near(linreg_predict(linreg_fit(y, ARRAY[a, b], '{"nulls": "impute"}'), '{NULL, NULL}'), avg(y)) AS elements
FROM d;
SELECT near(linreg_predict(linreg_fit(t.*, 'y', '{"nulls": "impute"}'), '{"g": null}'), avg(y) FILTER (WHERE g IS NULL)) AS own_level
FROM (SELECT y, nullif(g, 'red') AS g FROM d) t;

-- Generated columns and indexes
SELECT m, of_arrays FROM fits \gset
CREATE TABLE scored (a float8, b float8, p float8 GENERATED ALWAYS AS (logreg_predict(:'of_arrays', ARRAY[a, b])) STORED);
CREATE INDEX ON scored (logreg_predict(:'m', scored.*));
INSERT INTO scored VALUES (2, 3);
SELECT near(p, 0.33606399596) FROM scored;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
