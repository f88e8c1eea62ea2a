-- A table for models of glm_fit, which format 1 lacks, and what they score now, as in scores.sql.
CREATE TABLE generalized (name text, model glm_model);

CREATE VIEW generalized_scores (family, name, scores) AS
SELECT 'generalized', name, array_agg(encode(float8send(glm_predict(model, t.*)), 'hex') ORDER BY id)
FROM generalized, inputs t WHERE id <= 5 GROUP BY name;

-- Evaluations, the rows that were read from them when they were stored, and those that are read now.
CREATE TABLE evaluations (logistic logreg_evaluation, generalized glm_evaluation);
CREATE TABLE readings (source text, reading text);

CREATE VIEW readings_now (source, reading) AS
SELECT 'curve', r::text FROM evaluations, logreg_curve(logistic) r UNION ALL
SELECT 'metrics', (ks, average_precision, auc, auc_std_err)::text FROM evaluations, logreg_metrics(logistic) UNION ALL
SELECT 'deciles', r::text FROM evaluations, glm_deciles(generalized) r;
