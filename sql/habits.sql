-- What a user of R is likely to write either works, or gets a message that leads to what does.
\set ECHO none
\i sql/common.psql
-- A column of messages is pointed to to_tsvector(), and that advice works.
CREATE TABLE messages AS
SELECT id, z AS spam, format('%s offer number %s', CASE WHEN z THEN 'free' ELSE 'fair' END, id) AS body FROM d;
SELECT (logreg_train(t.*, 'spam ~ body')).status FROM messages t;
SELECT (logreg_train(t.*, 'spam ~ s(body)')).status FROM messages t;
SET pgfit.max_terms = 20;
SELECT (logreg_train(t.*, 'spam ~ body')).status FROM messages t;
SELECT logreg_classify(logreg_train(t.*, 'spam ~ words', '{"l2": 1}'), jsonb_build_object('words', to_tsvector('simple', 'Free!')))
FROM (SELECT spam, to_tsvector('simple', body) AS words FROM messages) t;
RESET pgfit.max_terms;

-- factor() around a label of classes changes nothing, and as.factor() is factor().
SELECT formula, same_fit(logistic(formula), logistic(plain))
FROM (VALUES ('factor(z) ~ a', 'z ~ a'), ('as.factor(z) ~ as.factor(site)', 'z ~ factor(site)'),
             ('factor(y > 5) ~ b', 'I(y > 5) ~ b')) v (formula, plain);
SELECT same_fit(m, logreg_train(t.*, 'late ~ .')), logreg_evaluate(m, t.*) = logreg_evaluate(plain, t.*) AS same_evaluation
FROM (SELECT a, b, z::int AS late FROM d) t,
     (SELECT logreg_train(t.*, 'factor(late)') AS m, logreg_train(t.*, 'late') AS plain FROM (SELECT a, b, z::int AS late FROM d) t) fit
GROUP BY m;
SELECT same_fit(logistic('factor(g) ~ a', '{"multinomial": true}'), logistic('g ~ a', '{"multinomial": true}'));
SELECT linear('factor(w) ~ a');
SELECT logistic('ns(w, 2) ~ a');

-- A column that is missing for all of one class is named in the warning that follows.
CREATE TABLE workers AS SELECT z::int AS works, b, CASE WHEN z THEN a END AS wage FROM d;
SET client_min_messages = warning;
SELECT (logreg_train(t.*, 'works ~ .')).status FROM workers t;
SELECT (glm_fit(t.*, 'works ~ .', '{"family": "binomial"}')).status FROM workers t;
SELECT (logreg_train(t.*, 'works ~ . - wage')).status FROM workers t;
SELECT (logreg_train(t.*, 'z ~ a')).status FROM (SELECT nullif(z, false) AS z, a FROM d) t;
RESET client_min_messages;

-- The argument after the row is a class, and not R's "type" or a threshold, unless a class has that name.
CREATE TABLE fit AS SELECT logreg_train(t.*, 'works ~ b') AS model FROM workers t;
SELECT logreg_predict(model, t.*, 'response') FROM workers t, fit;
SELECT logreg_predict(logistic('z ~ a'), d.*, 'link') FROM d;
SELECT logreg_predict(logistic('k ~ b', '{"multinomial": true}'), d.*, 'class') FROM d;
SELECT logreg_explain(model, t.*, 'terms') FROM workers t, fit;
SELECT logreg_predict(model, t.*, 0.6) FROM workers t, fit;
SELECT near(logreg_predict(logreg_train(answer, '{}'::int[], '{"positive": "none"}'), '{}', 'response'), 0.25)
FROM unnest('{Response,none,none,none}'::text[]) answer;

-- A threshold for an evaluation goes in the options.
SELECT logreg_evaluate(model, t.*, 0.6) FROM workers t, fit;
SELECT logreg_evaluate(model, works, t.*, '0.6') FROM workers t, fit;
SELECT linreg_evaluate(linear('y ~ a'), d.*, 0.6) FROM d;

-- An exposure needs its logarithm.
CREATE TABLE policies AS SELECT g, 50 * id AS holders, id / 4 + w AS claims FROM d;
SELECT (glm_fit(t.*, 'claims ~ g + offset(holders)', '{"family": "poisson"}')).status FROM policies t;
SELECT (glm_fit(t.*, 'claims ~ g + offset(holders)', '{"family": "poisson", "solver": "gd"}')).status FROM policies t;
SELECT (glm_fit(t.*, 'claims ~ g + offset(log(holders))', '{"family": "poisson"}')).status FROM policies t;
SELECT (glm_fit(t.*, 'claims ~ g + offset(log(holders))', '{"family": "poisson", "max_iter": 1}')).status FROM policies t;

-- A contrast's names may differ from the model's in letter case and spaces, if only one fits.
SELECT linreg_contrast(m, '{"G = Red": 1, "g=BLUE": -1, "NS(a,2)1": 2}'::json) = linreg_contrast(m, '{"g=red": 1, "ns(a, 2)1": 2}') AS same
FROM (SELECT linear('y ~ ns(a, 2) + g') AS m) fit;
CREATE TABLE exact AS
SELECT linreg_fit(t.*, 'y ~ g', '{"exact_text": true}') AS model FROM (SELECT y, CASE WHEN z THEN upper(g) ELSE g END AS g FROM d) t;
SELECT near(estimate, (model).coef[array_position((model).terms, 'g=red')]) FROM exact, linreg_contrast(model, '{"g=red": 1}');
SELECT linreg_contrast(model, '{"g=Blue": 1}') FROM exact;
SELECT linreg_contrast(linear('y ~ a'), '{"a": 1, "A": 1}');
SELECT linreg_contrast(linear('y ~ g'), '{"gred": 1}');

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
