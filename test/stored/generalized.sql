-- A table for models of glm_fit, which format 1 lacks, and what they score now, as in scores.sql.
CREATE TABLE generalized (name text, model glm_model);

-- An evaluation of one of them, and the rows that glm_deciles() gave for it.
CREATE TABLE generalized_evaluations (name text, evaluation glm_evaluation);
CREATE TABLE deciles (decile text);

CREATE VIEW generalized_scores (family, name, scores) AS
SELECT 'generalized', name, array_agg(encode(float8send(glm_predict(model, t.*)), 'hex') ORDER BY id)
FROM generalized, inputs t WHERE id <= 5 GROUP BY name;
