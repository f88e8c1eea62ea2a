-- cbind(successes, failures), and labels that do not suit their family.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;

CREATE TABLE games AS
SELECT id, a, b, g, w, site, id % 9 AS played, least(id % 9, greatest(round(id % 9 * (y + 2) / 16), 0))::int AS won
FROM sample(300);
CREATE TABLE trials AS SELECT id, a, b, g, w, site, i <= won AS z FROM games, generate_series(1, played) i;
CREATE FUNCTION grouped(terms text, options jsonb DEFAULT NULL) RETURNS logreg_model
LANGUAGE sql AS $$SELECT logreg_train(t.*, 'cbind(won, played - won) ~ ' || terms, options) FROM games t$$;

-- The estimates are those of the single trials.
SELECT sum AS terms, options, (m).status, near((m).coef, (single).coef, 1e-6) AS coef,
       near((m).std_err, (single).std_err, 1e-6) AS std_err
FROM (VALUES ('a + g', '{}'::jsonb), ('a * g + offset(b / 9)', '{"weights": "w"}'), ('a - 1', '{}'),
             ('a + g', '{"firth": true}'), ('a + b + g', '{"l2": 3}'), ('a + b + g', '{"l1": 3}'),
             ('a + g', '{"cluster": "site"}'), ('a + (1 | site)', '{}'),
             ('a', '{"solver": "gd", "max_iter": 5, "tol": 0}')) f (sum, options),
     grouped(sum, options) m, LATERAL (SELECT logreg_train(t.*, 'z ~ ' || sum, options) AS single FROM trials t) s;

-- Both aggregates fit the same model, also with curves.
SELECT sum AS terms, options, (m).status, near((m).coef, (other).coef, 1e-4) AS coef, near((m).loss, (other).loss, 1e-6) AS loss
FROM (VALUES ('a + g', '{}'::jsonb), ('s(a) + g', '{}'), ('ns(a, 3)', '{}')) f (sum, options),
     grouped(sum, options) m,
     LATERAL (SELECT glm_fit(t.*, 'cbind(won, played - won) ~ ' || sum, options || '{"family": "binomial"}') AS other
              FROM games t) s;

-- Cross-validation ends with the single trials' fit at the penalty that it chose.
SELECT near((m).coef, (logreg_train(t.*, 'z ~ a + b + g', jsonb_build_object('l2', (m).extra #> '{cv, chosen}'))).coef, 1e-6)
FROM (SELECT grouped('a + b + g', '{"l2": "cv"}') AS m OFFSET 0) s, trials t GROUP BY m;

-- The arguments name the classes, "." leaves their columns out, and a row without trials is not counted.
CREATE TABLE fit AS SELECT grouped('. - id - w - site') AS m, (SELECT logreg_train(t.*, 'z ~ a + b + g') FROM trials t) AS single;
SELECT (m).classes, (m).terms, (m).n = (SELECT count(*) FROM games WHERE played > 0) AS n, (m).n_skipped FROM fit;
SELECT near(logreg_predict(m, x), logreg_predict(single, x)) AS positive,
       near(logreg_predict(m, x, 'played - won'), logreg_predict(single, x, false)) AS negative, logreg_classify(m, x)
FROM fit, (VALUES ('{"a": 0, "b": 5, "g": "red"}'::jsonb), ('{"a": 5, "b": -5, "g": "red"}')) v (x);
SELECT strpos(logreg_summary(m), 'cbind(won, played - won)') > 0 AS summarized FROM fit;

-- Evaluation counts the trials.
SELECT options, (e).n = (s).n AND (e).confusion = (s).confusion AND (e).n_skipped = (s).n_skipped AS counts,
       near(ARRAY[(e).auc, (e).log_loss, (e).brier], ARRAY[(s).auc, (s).log_loss, (s).brier]) AS measures
FROM (VALUES ('{}'::jsonb), ('{"weights": "w"}')) o (options), grouped('a + g', options) m,
     LATERAL (SELECT logreg_train(t.*, 'z ~ a + g', options) AS single FROM trials t) f,
     LATERAL (SELECT logreg_evaluate(m, t.*) AS e FROM (SELECT nullif(a, 1) AS a, g, w, won, played FROM games) t) e,
     LATERAL (SELECT logreg_evaluate(single, t.*) AS s FROM (SELECT nullif(a, 1) AS a, g, w, z FROM trials) t) s;
SELECT (e).n, (e).n_skipped
FROM (SELECT logreg_evaluate(m, '{"a": 1, "b": 1, "g": "red"}'::jsonb || x::jsonb) AS e
      FROM fit, unnest(ARRAY['{"won": 2, "played": 5}', '{"won": 2, "played": null}', '{"won": 0, "played": 0}']) x) e;

SELECT (e).n = (m).n AS n, near((e).mean_deviance * (SELECT sum(w * played) FROM games), deviance) AS deviance
FROM (SELECT glm_fit(t.*, 'cbind(won, played - won) ~ a', '{"family": "binomial", "weights": "w"}') AS m FROM games t) s,
     glm_statistics(m), LATERAL (SELECT glm_evaluate(m, t.*) AS e FROM games t) e;

-- Many groups, and windows that grow and slide.
SELECT count(*), bool_and(same_fit(m, (SELECT logreg_train(t.*, 'cbind(won, played - won) ~ a + g') FROM games t WHERE t.site = s.site)))
FROM (SELECT site, logreg_train(t.*, 'cbind(won, played - won) ~ a + g') AS m FROM games t GROUP BY site) s;
SELECT count(*), bool_and(near((growing).statistics[:7], (SELECT (logreg_train(t.*, 'cbind(won, played - won) ~ a', '{"weights": "w"}')).statistics[:7] FROM games t WHERE t.id <= s.id), 1e-7)) AS growing,
       bool_and(near((sliding).coef, (SELECT (logreg_train(t.*, 'cbind(won, played - won) ~ a')).coef FROM games t WHERE t.id BETWEEN s.id - 50 AND s.id), 1e-6)) AS sliding
FROM (SELECT id, logreg_train(t.*, 'cbind(won, played - won) ~ a', '{"weights": "w"}') OVER (ORDER BY id) AS growing,
             logreg_train(t.*, 'cbind(won, played - won) ~ a') OVER (ORDER BY id ROWS 50 PRECEDING) AS sliding FROM games t) s
WHERE id % 60 = 0;

-- Where the fit node cannot run, the row node supplies the columns of both arguments.
EXPLAIN (COSTS OFF)
SELECT glm_fit(t.*, 'cbind(won, played - won) ~ a', '{"family": "binomial"}') FROM games t JOIN d USING (id);
SELECT same_fit(glm_fit(t.*, 'cbind(won, played - won) ~ a', '{"family": "binomial"}'),
                (SELECT glm_fit(t.*, 'cbind(won, played - won) ~ a', '{"family": "binomial"}') FROM games t WHERE id <= 60))
FROM games t JOIN d USING (id);

-- No successes, no failures, no trials, a missing count, and separation.
SELECT name, (m).status, (m).n, (m).n_skipped, round(logreg_predict(m, '{"x": 1}'::jsonb)::numeric, 3) AS p
FROM (SELECT name, logreg_train(t.*, 'cbind(s, f) ~ x') AS m
      FROM (VALUES ('none', 0, 0, 3), ('none', 1, 0, 2), ('all', 0, 3, 0), ('all', 1, 1, 0), ('empty', 0, 0, 0),
                   ('missing', 0, 1, 1), ('missing', 1, 1, 3), ('missing', 1, 1, 3), ('missing', 1, NULL, 3), ('missing', 1, 3, NULL),
                   ('separated', 0, 1, 1), ('separated', 0, 2, 1), ('separated', 1, 4, 0)) t (name, x, s, f)
      GROUP BY name) s ORDER BY name;

-- Bad counts, and fits that take none.
SELECT logreg_train(t.*, 'cbind(won, b) ~ a') FROM games t;
SELECT glm_fit(t.*, 'cbind(played, won - played) ~ a', '{"family": "binomial"}') FROM games t;
SELECT logreg_train(t.*, 'cbind(s, f) ~ 1') FROM (VALUES (1, 'NaN'::float8)) t (s, f);
SELECT logreg_evaluate(m, '{"a": 1, "b": 1, "g": "red", "won": -1, "played": 2}'::jsonb) FROM fit;
SELECT linreg_fit(t.*, 'cbind(won, played) ~ a') FROM games t;
SELECT glm_fit(t.*, 'cbind(won, played) ~ a', '{"family": "negative_binomial"}') FROM games t;
SELECT failure('SELECT grouped(''a'', %L)', options)
FROM unnest(ARRAY['{"multinomial": true}', '{"positive": "won"}', '{"weight_type": "frequency"}']) options;
SELECT failure('SELECT logreg_train(t.*, %L) FROM games t', formula)
FROM unnest(ARRAY['cbind(won) ~ a', 'cbind(won, w, played) ~ a', 'cbind(won, g) ~ a', 'cbind(won, won) ~ a',
                  'cbind(won, w) ~ w', 'won ~ cbind(a, b)']) formula;

-- A label out of range names the family that would take it.
SELECT glm_fit(t.*, 'won ~ a', '{"family": "binomial"}') FROM games t;
SELECT glm_fit(won, ARRAY[a], '{"family": "quasibinomial"}') FROM games;
SELECT glm_fit(t.*, 'won ~ a', '{"family": "gamma"}') FROM games t;
SELECT glm_fit(t.*, 'b ~ a', '{"family": "negative_binomial"}') FROM games t;
SELECT glm_fit(t.*, 'g ~ a', '{"family": "binomial"}') FROM games t;
SELECT logreg_train(t.*, 'won ~ a') FROM games t;
SELECT logreg_train(y, ARRAY[1]) FROM (VALUES (0.25)) t (y);
SELECT logreg_train(y, ARRAY[1]) FROM (VALUES (120.5)) t (y);

-- A boolean is a proportion.
SELECT same.* FROM (SELECT glm_fit(d.*, 'z ~ a + g', '{"family": "binomial"}') AS m FROM d) s, logistic('z ~ a + g') other,
     LATERAL (SELECT near((m).coef, other.coef, 1e-7) AS coef, near((m).std_err, other.std_err, 1e-7) AS std_err) same;

DROP SCHEMA checks CASCADE;
