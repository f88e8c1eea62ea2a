-- What the stored models score now, in the form of the table "bits".
CREATE VIEW scores (family, name, scores) AS
SELECT 'linear', name, array_agg(encode(float8send(score), 'hex') ORDER BY id)
FROM linear, inputs t,
     LATERAL (SELECT CASE WHEN (model).design ? 'formula' THEN linreg_predict(model, t.*)
                          ELSE linreg_predict(model, v) END) s (score)
WHERE id <= 5 GROUP BY name
UNION ALL
SELECT 'logistic', name, array_agg(encode(float8send(score), 'hex') ORDER BY id, place)
FROM logistic LEFT JOIN unnest((model).classes) WITH ORDINALITY c (class, place) ON true, inputs t,
     LATERAL (SELECT CASE WHEN (model).design ? 'formula' THEN logreg_predict(model, t.*, class)
                          ELSE logreg_predict(model, v, class) END) s (score)
WHERE id <= 5 GROUP BY name;
