-- From a model to a decision: choosing variables, comparing models, choosing a threshold, explaining.
--
--     psql -v data=FOLDER -f examples/decisions.sql     where FOLDER holds adult.data and adult.test
CREATE EXTENSION IF NOT EXISTS pgfit;
\ir load_adult.sql
\set options '{"positive": ">50K"}'

-- 1. Choose variables.  Fit them all, and see which are significant and how far each moves the odds.
-- fnlwgt is the survey's weight, and education_num repeats education.
CREATE TABLE full_fit AS
SELECT logreg_train(a.*, 'income ~ s(.) - fnlwgt - education_num', :'options') AS model FROM adult a;

CREATE TABLE variables AS
SELECT variable, importance, test.df, p_value
FROM full_fit, logreg_importance(model) JOIN logreg_anova(model) test USING (variable);

SELECT variable, importance::numeric(4, 2), df::numeric(4, 1), p_value::numeric(5, 4)
FROM variables ORDER BY importance DESC;

-- With this many rows nearly everything is significant, so keep only what also has a sizeable effect.
CREATE TABLE short_fit AS
SELECT logreg_train(a.*, (SELECT 'income ~ ' || string_agg(variable, ' + ' ORDER BY variable)
                          FROM variables WHERE p_value < 0.01 AND importance > 0.15), :'options') AS model
FROM adult a;

-- 2. Compare the two models: by a test on the training rows, and by their scores on the held-out ones.
CREATE TABLE comparison AS
SELECT c.* FROM short_fit s, full_fit f, logreg_compare(s.model, f.model) c;

SELECT statistic::int, df::numeric(4, 1), p_value::numeric(5, 4), aic_smaller::int, aic_larger::int FROM comparison;

CREATE TABLE held_out AS
SELECT name, logreg_evaluate(model, t.*) AS evaluation
FROM (SELECT 'full', model FROM full_fit UNION ALL SELECT 'short', model FROM short_fit) fits (name, model), adult_test t
GROUP BY name;

SELECT name, (evaluation).log_loss::numeric(5, 4), auc::numeric(5, 4), auc_low::numeric(5, 4), auc_high::numeric(5, 4)
FROM held_out, logreg_metrics(evaluation) ORDER BY name;

-- 3. Choose a threshold.  Suppose that an offer costs 1, and earns 5 if the person has a high income.
-- Take the threshold with the best profit on the training rows, and check it on the held-out ones.
CREATE TABLE rule AS
SELECT threshold
FROM logreg_curve((SELECT logreg_evaluate((SELECT model FROM short_fit), a.*) FROM adult a))
ORDER BY share * (5 * precision - 1) DESC LIMIT 1;

CREATE TABLE outcome AS
SELECT logreg_evaluate(model, t.*, jsonb_build_object('threshold', threshold)) AS e FROM adult_test t, short_fit, rule;

SELECT threshold::numeric(3, 2), (e).precision::numeric(3, 2), (e).recall::numeric(3, 2),
       4 * (e).true_positives - (e).false_positives AS profit
FROM rule, outcome;

-- 4. Explain one decision.  The contributions add up to the log odds.
CREATE TABLE applicant AS SELECT * FROM adult_test t ORDER BY md5(t::text) LIMIT 1;

SELECT logreg_predict(model, a.*)::numeric(3, 2) AS probability, logreg_classify(model, a.*, threshold) AS decision
FROM applicant a, short_fit, rule;

SELECT term, to_jsonb(a) ->> substring(term FROM '^s\((.*)\)$') AS value, contribution::numeric(4, 2)
FROM applicant a, short_fit, logreg_explain(model, a.*)
ORDER BY abs(contribution) DESC;
