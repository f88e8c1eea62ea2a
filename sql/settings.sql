-- The settings.
\set ECHO none
\i sql/common.psql

LOAD 'pgfit';
SELECT name, current_setting(name), context FROM pg_settings WHERE name LIKE 'pgfit.%' ORDER BY name;
SELECT left(failure('SET pgfit.work_mem = 0'), 5), left(failure('SET pgfit.max_threads = -1'), 5);

-- pgfit.max_terms counts terms times classes, and names the column with the most levels
SET pgfit.max_terms = 10;
SELECT cardinality(terms) FROM linear('y ~ a + g + factor(site)');
SELECT linear('y ~ a + g + factor(site) + h');
\echo :LAST_ERROR_SQLSTATE
SELECT call, failure('SELECT %s FROM d', call)
FROM unnest(ARRAY[$$linreg_fit(y, array_fill(a, '{9}'))$$, $$linreg_fit(y, array_fill(a, '{10}'))$$,
                  $$linreg_fit(d.*, 'y ~ g*factor(w)')$$, $$linreg_fit(d.*, 'y ~ a*b*w*site')$$,
                  $$logreg_train(k, ARRAY[a, b], '{"multinomial": true}')$$,
                  $$logreg_train(k, ARRAY[a, b, w], '{"multinomial": true}')$$,
                  $$logreg_train(id, ARRAY[a], '{"multinomial": true}')$$]) call;

-- The error comes during the scan, before the row that would fail
SELECT failure($$SELECT linreg_fit(t.*, 'y') FROM (SELECT 'level ' || id AS x, 1 / (id - 20) AS y FROM d) t$$);

-- A model that has more terms than the limit still scores
RESET pgfit.max_terms;
CREATE TABLE wide AS SELECT linear('y ~ g*factor(site)') AS m;
SET pgfit.max_terms = 10;
SELECT near(avg(linreg_predict(m, d.*)), avg(y)) FROM wide, d;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
