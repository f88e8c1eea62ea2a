-- A table for models of glm_fit, which format 1 lacks, and what they score now, as in scores.sql.
CREATE TABLE generalized (name text, model glm_model);

CREATE VIEW generalized_scores (family, name, scores) AS
SELECT 'generalized', name, array_agg(encode(float8send(glm_predict(model, t.*)), 'hex') ORDER BY id)
FROM generalized, inputs t WHERE id <= 5 GROUP BY name;
