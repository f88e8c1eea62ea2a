-- Absorbed effects: their syntax, their models and what they refuse.  test/r/test_absorb.R has the numbers.
\set ECHO none
\i sql/common.psql

CREATE TYPE shift AS ENUM ('day', 'night');
CREATE TABLE panel AS
SELECT id, a, b, g, h, w, site, y + site AS y, z, k, (id * id % 11 * (id % 7))::int AS visits,
       date '2024-01-01' + id % 4 AS day, md5((id % 5)::text)::uuid AS firm, (enum_range(NULL::shift))[1 + id / 9 % 2] AS shift
FROM sample(300);
CREATE FUNCTION fitted(formula text, options jsonb DEFAULT NULL) RETURNS linreg_model
LANGUAGE sql AS 'SELECT linreg_fit(t.*, formula, options) FROM panel t';

-- Any type is a category there.  The estimates, errors and scores are those of dummies.
SELECT absorbed, near((m).coef[:3], (plain).coef[2:4]) AS coef, near((m).std_err[:3], (plain).std_err[2:4]) AS std_err,
       (SELECT bool_and(near(linreg_predict(m, t.*) + 9, linreg_predict(plain, t.*) + 9)) FROM panel t) AS scores,
       (SELECT bool_and(linreg_predict(m, t.*) = linreg_predict(m, to_jsonb(t))) FROM panel t) AS from_json
FROM (VALUES ('site', 'factor(site)'), ('factor(site) + site', 'factor(site)'), ('firm + day', 'factor(firm) + factor(day)'),
             ('shift + z', 'shift + factor(z)'), ('site:day', 'factor(site) * factor(day)'),
             ('h:shift:day + site', 'h * shift * factor(day) + factor(site)'), ('firm:z', 'factor(firm) * factor(z)'),
             ('cut(b, c(-9, 0, 9)) + I(b > -5)', 'cut(b, c(-9, 0, 9)) + I(b > -5)')) f (absorbed, dummies),
     fitted('y ~ a + g | ' || absorbed) m, fitted('y ~ a + g + ' || dummies) plain;

-- There is no intercept, but categories are coded as if there were.  "." leaves absorbed columns out.
SELECT formula, (SELECT linreg_fit(t.*, formula) FROM (SELECT y, a, g, h, z FROM panel) t).terms
FROM unnest(ARRAY['y ~ g | h', 'y ~ 0 + g | h', 'y ~ . | h:z', 'y ~ 1 | h', 'y ~ a:h|h', 'y ~ g + (1 | h) - (1 | h)']) formula;
SELECT (fitted('y ~ g | h', '{"l2": 1}')).terms;
SELECT near((fitted('y ~ 1 | h', '{"cluster": "site"}')).coef, ARRAY(SELECT avg(y) FROM panel GROUP BY h ORDER BY h));

-- A combination follows the rules for text in each of its columns, and no two are spelled alike.
CREATE TABLE messy (p text, q text, y float8);
INSERT INTO messy VALUES ('a:b', 'c', 1), ('a:b ', ' C', 3), ('a:b', 'c', 2), ('a', 'b:c', 5), ('a', 'b:c', 7), ('a\', 'b', 10),
                         ('a\', 'b', 12), ('a', ' ', 20), (NULL, 'c', 30), ('a', 'NA', 40);
SELECT nulls, (m).n, (m).terms, (m).coef::real[]
FROM unnest('{skip, impute}'::text[]) nulls,
     LATERAL (SELECT linreg_fit(t.*, 'y ~ 1 | p:q', jsonb_build_object('nulls', nulls, 'missing', '["NA"]'::jsonb)) AS m FROM messy t) f;

-- Numbers as text, and a level for nearly every row, are no mistake there.  The levels need no square matrix.
SET pgfit.max_terms = 10;
SELECT (linreg_fit(t.*, 'y ~ a | pair')).status FROM (SELECT y, a, (id % 150)::text AS pair FROM panel) t;
SELECT failure($$SELECT fitted('y ~ factor(a) | id')$$);
SELECT failure($$SELECT fitted('y ~ factor(a) | site', '{"l2": 1}')$$);
SET pgfit.max_sparse_terms = 100;
SELECT failure($$SELECT fitted('y ~ a | id:h')$$);
RESET pgfit.max_terms;
RESET pgfit.max_sparse_terms;

-- Singletons and levels without a finite effect are dropped, and are then as unseen as any other.
INSERT INTO panel (id, a, g, h, site, y, z, visits) VALUES (301, 1, 'red', 'u', 99, 0, true, 2);
CREATE TABLE fit AS SELECT glm_fit(t.*, 'visits ~ a + g | site + h', '{"family": "poisson"}') AS model FROM panel t;
SELECT (model).n, (model).n_skipped, (model).terms, (model).extra - 'pearson' AS extra FROM fit;
SELECT site, count(glm_predict(model, t.*)) FROM panel t, fit WHERE site IN (0, 1, 99) GROUP BY site ORDER BY site;
SELECT (glm_evaluate(model, t.*)).n FROM panel t, fit;
SET client_min_messages = error;
SELECT failure($$SELECT linreg_predict(fitted('y ~ a | site', '{"unseen": "error"}'), '{"a": 1, "site": 99}'::jsonb)$$);
SELECT near(linreg_predict(fitted('y ~ 1 | site', '{"unseen": "average"}'), '{"site": 99}'::jsonb), avg(y)) FROM panel WHERE site < 99;
RESET client_min_messages;
SELECT (m).status, (m).n, (m).n_skipped, linreg_predict(m, '{"a": 1, "id": 1}'::jsonb) FROM fitted('y ~ a | id') m;
SET client_min_messages = error;
SELECT (logreg_train(t.*, 'z ~ a | site')).status FROM panel t WHERE z;

SELECT (m).n, log_likelihood
FROM (SELECT logreg_train(t.*, 'cbind(visits, w) ~ a | site', '{"weights": "w"}') AS m
      FROM (SELECT visits, a, site, 2 AS w FROM panel) t) f, logreg_statistics(m);

-- Reading the model.
SELECT glm_summary(model) FROM fit;
SELECT linreg_summary(fitted('y ~ a + w | site + day:h'));
SELECT array_agg(term) FROM fit, glm_coefficients(model);
SELECT penalty, array_agg(term) AS terms, bool_and(odds_ratio > 0) AS ratios
FROM unnest('{0, 1}'::int[]) penalty,
     logreg_coefficients((SELECT logreg_train(t.*, 'z ~ b + h | site', jsonb_build_object('l2', penalty)) FROM panel t))
GROUP BY penalty ORDER BY penalty;
SELECT variable, level, round(effect::numeric, 4) AS effect, std_err FROM linreg_effects(fitted('y ~ a | shift + h:z'));
SELECT variable, round(importance::numeric, 4) AS importance, df FROM linreg_importance(fitted('y ~ a | site + h')) i (variable, importance, df);
SELECT term, near(sum(amount) OVER (), linreg_predict(m, t.*)) AS adds_up
FROM fitted('y ~ a | site + h:z') m, panel t, linreg_explain(m, t.*) e (term, value, amount) WHERE id = 1;
SELECT kind, strpos(glm_plot(model, kind), 'site') > 0 AS shows_levels FROM fit, unnest('{coefficients, effects, importance}'::text[]) kind;
SELECT format('SELECT bool_and(near(ARRAY[%s], ARRAY[glm_predict(model, t.*)])) AS same, count(%1$s) FROM panel t, fit',
              glm_to_sql(model)) AS query
FROM fit \gset
\set ECHO none
:query;
\set ECHO all
SELECT failure($$SELECT linreg_interval(fitted('y ~ a | site'), t.*) FROM panel t$$);

-- The covariance covers the constant and the plain terms.  Its last element is the last term's error.
SELECT cardinality((m).covariance), near(abs((m).covariance[9]), (m).std_err[2]) FROM fitted('y ~ a + b | site') m;

-- Groups, windows, the fit node's workers and the plain aggregate agree.
DELETE FROM panel WHERE id > 300;
SELECT count(*), bool_and(same_fit(m, (SELECT linreg_fit(t.*, 'y ~ a | day:h') FROM panel t WHERE site = groups.site)))
FROM (SELECT site, linreg_fit(t.*, 'y ~ a | day:h') AS m FROM panel t GROUP BY site) groups;
SELECT bool_and(same_fit(m, (SELECT linreg_fit(t.*, 'y ~ ns(a, 2) | day:h') FROM panel t WHERE id BETWEEN frames.id - 50 AND frames.id)))
FROM (SELECT id, linreg_fit(t.*, 'y ~ ns(a, 2) | day:h') OVER (ORDER BY id ROWS 50 PRECEDING) AS m FROM panel t) frames WHERE id % 60 = 0;
CREATE TABLE long AS SELECT id % 997 AS worker, h, a, y, z FROM sample(40000);
ANALYZE long;
SET max_parallel_workers_per_gather = 0;
SET pgfit.enable_scan = off;
CREATE TABLE serial AS SELECT linreg_fit(t.*, 'y ~ a | worker:h') AS linear, logreg_train(t.*, 'z ~ a | worker + h') AS logistic FROM long t;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT same_fit(linreg_fit(t.*, 'y ~ a | worker:h'), (SELECT linear FROM serial)) FROM long t;
RESET pgfit.enable_scan;
SET pgfit.work_mem = '1MB';
SELECT same_fit(linreg_fit(t.*, 'y ~ a | worker:h'), (SELECT linear FROM serial)),
       same_fit(logreg_train(t.*, 'z ~ a | worker + h'), (SELECT logistic FROM serial))
FROM long t;
RESET pgfit.work_mem;

-- A label of an enum in a combination cannot be renamed under a stored score.
SELECT format('CREATE INDEX scored ON panel (linreg_predict(%L::linreg_model, panel.*))', fitted('y ~ a | shift:h')) AS query \gset
\set ECHO none
:query;
\set ECHO all
SELECT failure($$ALTER TYPE shift RENAME VALUE 'day' TO 'early'$$);
DROP INDEX scored;

-- What is refused.
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM (SELECT *, ARRAY[a] AS v FROM panel) t', formula)
FROM unnest(ARRAY['y ~ a |', 'y ~ | site', 'y | site', 'y ~ a | site | h', 'y ~ a | site^h', 'y ~ a | site[b]', 'y ~ a | site * h', 'y ~ a | .',
                  'y ~ a | site - h', 'y ~ a | site + offset(b)', 'y ~ a | s(site)', 'y ~ a | ns(b, 2)', 'y ~ a | site:log(w)', 'y ~ a | v',
                  'y ~ a | y', 'y ~ a | h:y', 'y ~ a | nothing', 'y ~ s(a) | site', 'y ~ a + (1 | h) | site',
                  'y ~ a | h:h:h:h:h:h:h:h:h']) formula;
SELECT failure('SELECT fitted(%L)', 'y ~ a | ' || string_agg(format('I(b > %s)', i), ' + ')) FROM generate_series(1, 33) i;
SELECT options, failure($$SELECT logreg_train(t.*, 'z ~ a | site', %L) FROM panel t$$, options)
FROM unnest(ARRAY['{"multinomial": true}', '{"l1": "cv"}', '{"solver": "gd"}', '{"firth": true}', '{"errors": "hc3"}']) options;
SELECT failure($$SELECT linreg_accumulate(t.*, 'y ~ a | site') FROM panel t$$);
SELECT failure($$SELECT logreg_train_sharded('panel', 'z ~ a | site')$$);

-- Edited models.
SELECT path, failure('SELECT linreg_summary(%L)', edited(m, jsonb_build_object('design', jsonb_set((m).design, path::text[], value::jsonb)))::text)
FROM fitted('y ~ a + g | site:h') m,
     (VALUES ('{intercept}', 'true'), ('{effects}', '[[1], [-3], [2]]'), ('{effects, 2}', '[3]'), ('{effects, 2}', '[1, -3]'),
             ('{predictors, 0, absorbed}', 'true'), ('{predictors, 1, absorbed}', 'true'), ('{predictors, 2, absorbed}', 'false'),
             ('{predictors, 2, operands, 0, kind}', '"array"')) e (path, value);

-- The summary calls weights counts only if they are, and the plot promises only intervals that it has.
SELECT formula, options, substring(logreg_summary(m) FROM 'Weights: [^\n]*') AS weights,
       logreg_plot(m, 'effects') LIKE '%intervals%' AS has_intervals
FROM (VALUES ('z ~ b + g', '{"weights": "w"}'::jsonb), ('z ~ b | g', '{"weights": "w"}'),
             ('z ~ b + h | g', '{"weights": "w", "weight_type": "frequency"}')) v (formula, options),
     LATERAL (SELECT logistic(formula, options) AS m) fit;

DROP SCHEMA checks CASCADE;
