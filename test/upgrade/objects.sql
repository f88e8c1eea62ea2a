-- A database as a user of 0.1.0 may have it: stored values, and objects that train or score.
\ir ../stored/schema.sql
\ir ../stored/evaluations_1.sql

-- Each of these trains again the stored model named "numbers" or "arrays".
CREATE VIEW trained AS
SELECT linreg_fit(t.*, 'y ~ a + flag') AS linear, logreg_train(t.*, 'z ~ a + day') AS logistic
FROM inputs t WHERE id > 0;
CREATE MATERIALIZED VIEW trained_once AS TABLE trained;
CREATE VIEW merged AS
SELECT linreg_merge(partial) AS linear
FROM (SELECT partial FROM partials WHERE name = 'arrays' UNION ALL
      SELECT linreg_accumulate(y, v) FROM inputs WHERE id > 12) parts;
CREATE FUNCTION trained_on_shards() RETURNS float8[]
RETURN (linreg_fit_sharded('inputs', 'y ~ a + flag')).coef;

CREATE VIEW evaluated AS
SELECT linreg_evaluate(l.model, t.*) AS linear, logreg_evaluate(g.model, t.*) AS logistic
FROM linear l JOIN logistic g USING (name), inputs t WHERE name = 'numbers' AND id > 0;
CREATE VIEW curve_now AS
SELECT row_number() OVER () AS place, point::text
FROM logistic_evaluations, logreg_curve(evaluation) point WHERE name = 'numbers';

-- Views fix the columns of the functions that they read.
CREATE VIEW linear_reports AS
SELECT c.*, s.*, linreg_summary(model), linreg_to_sql(model), linreg_interval(model, t.*),
       ARRAY(SELECT e::text FROM linreg_explain(model, t.*) e) AS explanation, linreg_plot(evaluation, 'fit')
FROM linear JOIN linear_evaluations USING (name), inputs t, linreg_coefficients(model) c, linreg_statistics(model) s
WHERE name = 'numbers' AND id = 1;
CREATE VIEW logistic_reports AS
SELECT c.*, s.*, logreg_summary(model), logreg_to_sql(model), logreg_interval(model, t.*),
       ARRAY(SELECT e::text FROM logreg_explain(model, t.*) e) AS explanation, logreg_plot(evaluation, 'roc'),
       logreg_classify(model, t.*)
FROM logistic JOIN logistic_evaluations USING (name), inputs t, logreg_coefficients(model) c, logreg_statistics(model) s
WHERE name = 'numbers' AND id = 1;
