-- Each row of a window gets the model that the plain aggregate gives for its frame.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;

-- "era" and "brief" have levels that come and go.  "spelt" changes its commonest spelling.
CREATE TABLE series AS
SELECT *, id / 150 AS part, id / 9 AS day, id * id / 400 AS clock, 'era ' || id / 70 AS era,
       CASE WHEN id % 97 < 3 THEN 'rare' ELSE h END AS brief,
       CASE WHEN id % 4 = 0 THEN 'other' WHEN id % 100 < 50 THEN 'Same' ELSE ' same' END AS spelt,
       CASE WHEN id % 11 > 0 AND id NOT BETWEEN 200 AND 290 THEN b END AS holes,
       CASE WHEN id = 120 THEN 1e40 ELSE b END AS spike,
       CASE WHEN id = 250 THEN -1e40 ELSE y END AS y_spike,
       CASE WHEN id % 13 > 0 THEN ARRAY[a, NULLIF(b, 0)] END AS pair,
       CASE WHEN id BETWEEN 150 AND 260 THEN a > 3 ELSE z END AS z_parted,
       z OR id BETWEEN 100 AND 200 AS z_stuck, id % 5 / 3::float8 AS share
FROM sample(400);
CREATE INDEX ON series (id);

-- An underdetermined fit's likelihood is that of its rounding errors.
CREATE FUNCTION same_model(m anyelement, other anyelement) RETURNS boolean
LANGUAGE sql AS $$
    SELECT m::text IS NOT DISTINCT FROM other::text OR
           ((m).status, (m).terms, (m).n, (m).n_skipped, (m).design) =
           ((other).status, (other).terms, (other).n, (other).n_skipped, (other).design) AND
           near((m).coef, (other).coef, 1e-7) AND near((m).std_err, (other).std_err, 1e-7) AND
           ((m).status = 'underdetermined' OR near((m).statistics, (other).statistics, 1e-7))
$$;

-- How many frames there are, and how many of them differ from the plain aggregate.
CREATE FUNCTION compare(call text, frame text, result text DEFAULT '%s', source text DEFAULT 'series',
                        OUT frames bigint, OUT wrong bigint)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*), count(*) FILTER (WHERE same_model(%3$s, %4$s) IS NOT TRUE)
                    FROM (SELECT %1$s OVER w AS got, array_agg(id) OVER w AS ids FROM %5$s t WINDOW w AS (%2$s)) frames,
                         LATERAL (SELECT %1$s AS expected FROM %5$s t WHERE id = ANY (ids)) plain',
                   call, frame, format(result, 'got'), format(result, 'expected'), source)
    INTO frames, wrong;
END $$;

-- Every kind of frame
SELECT frame, c.*
FROM unnest(ARRAY['ORDER BY id', 'ORDER BY id ROWS 1 PRECEDING', 'ORDER BY id ROWS 11 PRECEDING',
                  'ORDER BY id ROWS 130 PRECEDING', 'ORDER BY id ROWS BETWEEN 90 PRECEDING AND 10 PRECEDING',
                  'ORDER BY id ROWS BETWEEN 5 FOLLOWING AND 80 FOLLOWING',
                  'ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING',
                  'ORDER BY id ROWS BETWEEN 40 PRECEDING AND 40 FOLLOWING EXCLUDE CURRENT ROW',
                  'ORDER BY clock RANGE 60 PRECEDING', 'ORDER BY clock DESC RANGE 60 PRECEDING',
                  'ORDER BY day GROUPS 8 PRECEDING', 'ORDER BY id / 60 GROUPS 2 PRECEDING',
                  'PARTITION BY part ORDER BY id ROWS 59 PRECEDING']) frame,
     compare($$linreg_fit(t.*, 'y ~ a + holes + era + brief')$$, frame) c;

-- Every kind of linear fit, sliding and growing.  An outlier leaves no trace when it has passed.
SELECT call, sliding.*, growing.wrong
FROM unnest(ARRAY[$$linreg_fit(t.*, 'y_spike ~ a + spike')$$,
                  $$linreg_fit(t.*, 'y ~ a * era + brief:g + factor(site) + spelt')$$,
                  $$linreg_fit(t.*, 'y ~ pair * h + offset(w) - 1', '{"weights": "share"}')$$,
                  $$linreg_fit(t.*, 'y ~ a + brief', '{"missing": ["rare"], "reference": {"brief": "v"}}')$$,
                  $$linreg_fit(t.*, 'y ~ a + era', '{"l2": 2, "unseen": "average"}')$$,
                  $$linreg_fit(t.*, 'y ~ a + b') FILTER (WHERE id % 3 > 0 AND id NOT BETWEEN 100 AND 190)$$,
                  $$linreg_fit(CASE WHEN holes IS NOT NULL THEN t END, 'y ~ a + g')$$,
                  $$linreg_fit(CASE WHEN holes IS NOT NULL THEN ROW(y, a) END, 'f1 ~ f2')$$,
                  $$linreg_fit(y, pair)$$,
                  $$linreg_fit(y, ARRAY[w, site], '{"weight_type": "frequency"}', w)$$,
                  $$linreg_fit(t.*, 'y ~ a + holes', '{"nulls": "impute"}')$$,
                  $$linreg_fit(t.*, 'y ~ a + era', '{"errors": "hc1"}')$$,
                  $$linreg_fit(y, pair, '{"l2": "cv"}')$$,
                  $$linreg_fit(t.*, 'y ~ a', '{"cluster": "era"}')$$]) call,
     compare(call, 'ORDER BY id ROWS 79 PRECEDING') sliding, compare(call, 'ORDER BY id') growing;

-- A NULL array leaves no trace either, not even in the folds of the rows that are read after it.
SELECT same_model((SELECT linreg_fit(y, pair, '{"l2": "cv"}' ORDER BY id) FROM series WHERE id < 26),
                  (SELECT linreg_fit(y, pair, '{"l2": "cv"}' ORDER BY id DESC) FROM series WHERE id < 26));

-- Each partition may have its own formula and options, but one frame may not have two.
SELECT * FROM compare($$linreg_fit(t.*, CASE part WHEN 0 THEN 'y ~ a' ELSE 'y ~ b + g' END,
                                   CASE part WHEN 1 THEN jsonb '{"errors": "hc0"}' END)$$,
                      'PARTITION BY part ORDER BY id ROWS 59 PRECEDING');
SELECT failure('SELECT count(m) FROM (SELECT %s OVER (ORDER BY id ROWS 59 PRECEDING) AS m FROM series t) w', call)
FROM unnest(ARRAY[$$linreg_fit(t.*, CASE WHEN id < 300 THEN 'y ~ a' ELSE 'y ~ b' END)$$,
                  $$linreg_fit(y, CASE WHEN id < 300 THEN ARRAY[a] ELSE ARRAY[a, b] END)$$,
                  $$linreg_fit(y, ARRAY[CASE WHEN id < 300 THEN a ELSE 'NaN' END])$$,
                  $$linreg_fit(y, ARRAY[a], NULL, 299 - id)$$,
                  $$linreg_fit(y, ARRAY[NULLIF(id, 300)], '{"nulls": "error"}')$$]) call;

-- Limits apply to a frame, and not to all the rows that have passed through it.
SET pgfit.max_terms = 12;
SELECT * FROM compare($$linreg_fit(t.*, 'y ~ a + factor(day)')$$, 'ORDER BY id ROWS 79 PRECEDING');
RESET pgfit.max_terms;
SELECT * FROM compare('linreg_fit(y, CASE WHEN id < 150 THEN ARRAY[a] WHEN id > 230 THEN ARRAY[a, b] END)',
                      'ORDER BY id ROWS 79 PRECEDING');

-- Partials, made in a window and merged in one
CREATE FUNCTION merged(linreg_partial) RETURNS linreg_model LANGUAGE sql AS 'SELECT linreg_merge($1)';
SELECT * FROM compare($$linreg_accumulate(t.*, 'y ~ holes + era')$$, 'ORDER BY id ROWS 79 PRECEDING', 'merged(%s)');
CREATE TABLE parts AS
SELECT id / 3 AS id, linreg_accumulate(t.*, 'y_spike ~ holes + era') FILTER (WHERE id NOT BETWEEN 30 AND 130) AS partial
FROM series t GROUP BY 1;
SELECT * FROM compare('linreg_merge(partial)', 'ORDER BY id ROWS 27 PRECEDING', source => 'parts');

-- Many growing fits share one budget, in which the later ones would put their rows off.
SELECT count(*) FILTER (WHERE same_model(m[1], m[6])) AS same
FROM (SELECT ARRAY[linreg_fit(t.*, 'y ~ a + era') OVER w, linreg_fit(t.*, 'y ~ g') OVER w,
                   linreg_fit(t.*, 'y ~ h') OVER w, linreg_fit(t.*, 'a ~ g') OVER w, linreg_fit(t.*, 'b ~ g') OVER w,
                   linreg_fit(t.*, 'y ~ a + era', '{}') OVER w] AS m
      FROM series t WINDOW w AS (ORDER BY id)) w;

-- A frame that passes the budget, with rows that are longer than a page
SET pgfit.work_mem = 64;
CREATE TABLE long_series AS
SELECT id, a, y, CASE WHEN id % 500 = 0 THEN repeat('long', 5000) ELSE g END AS g FROM sample(9000);
SELECT count(*) AS frames, count(*) FILTER (WHERE same_model(got, expected) IS NOT TRUE) AS wrong
FROM (SELECT id, linreg_fit(t.*, 'y ~ a + g') OVER (ORDER BY id ROWS 2999 PRECEDING) AS got FROM long_series t) w,
     LATERAL (SELECT linreg_fit(t.*, 'y ~ a + g') AS expected FROM long_series t WHERE t.id BETWEEN w.id - 2999 AND w.id) p
WHERE id % 97 = 0;
RESET pgfit.work_mem;

-- A logistic fit that starts from the row before ends where a fresh one does, or fails as that does.
SELECT call, sliding.*, growing.wrong
FROM unnest(ARRAY[$$logreg_train(t.*, 'z ~ a + holes + g')$$,
                  $$logreg_train(t.*, 'z_parted ~ a + b')$$,
                  $$logreg_train(t.*, 'z_stuck ~ a + offset(share) - 1', '{"weights": "w"}')$$,
                  $$logreg_train(t.*, 'z_stuck ~ a + spike')$$,
                  $$logreg_train(t.*, 'z ~ a + id + era + brief', '{"errors": "hc1"}')$$,
                  $$logreg_train(t.*, 'z_parted ~ a + era', '{"l2": 0.1}')$$,
                  $$logreg_train(t.*, 'k ~ a + b', '{"multinomial": true}')$$,
                  $$logreg_train(t.*, 'k ~ a + id + g', '{"multinomial": true, "l2": 1}')$$,
                  $$logreg_train(z_parted, ARRAY[a, b], '{"firth": true}')$$,
                  $$logreg_train(z, ARRAY[a, b], '{"max_iter": 3}')$$,
                  $$logreg_train(z, ARRAY[a, b], '{"tol": 0.01}')$$]) call,
     compare(call, 'ORDER BY id ROWS 79 PRECEDING') sliding, compare(call, 'ORDER BY id') growing;

-- It takes fewer steps, but not from another partition's model.
SELECT sum((got).iterations) < 0.75 * sum((expected).iterations) AS fewer_steps
FROM (SELECT id, logreg_train(z, ARRAY[a, b]) OVER (ORDER BY id ROWS 199 PRECEDING) AS got FROM series) w,
     LATERAL (SELECT logreg_train(z, ARRAY[a, b]) AS expected FROM series t WHERE t.id BETWEEN w.id - 199 AND w.id) p;
SELECT bool_and((got).loss_history = (expected).loss_history) AS same_steps
FROM (SELECT part, logreg_train(z, ARRAY[a, b]) OVER (PARTITION BY part ORDER BY id
                                                      ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS got,
             row_number() OVER (PARTITION BY part ORDER BY id) AS place
      FROM series) w,
     LATERAL (SELECT logreg_train(z, ARRAY[a, b] ORDER BY id) AS expected FROM series t WHERE t.part = w.part) p
WHERE place = 1;

-- The notices count each frame's skipped rows, and no level is taken for two spellings of itself.
RESET client_min_messages;
SELECT sum((m).n_skipped)
FROM (SELECT linreg_fit(t.*, 'y ~ holes + g + factor(site)') OVER (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 40 FOLLOWING) AS m
      FROM series t WHERE id < 200) w;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
