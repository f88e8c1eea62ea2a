-- _set: other rules for unseen levels and missing values, after training.
\set ECHO none
\i sql/common.psql

-- Enough rows that a logistic fit starts from a sample of them.
CREATE TABLE many AS SELECT *, ARRAY[a * b, w] AS v, ARRAY[h] AS tags FROM sample(60000);
CREATE TABLE odd (x jsonb);
INSERT INTO odd VALUES ('{"a": null, "b": 1, "g": "red", "h": "u", "w": 2, "v": [1, null], "tags": ["u"], "site": 1}'),
                       ('{"a": 1, "b": null, "g": "new", "h": null, "w": null, "v": null, "tags": null, "site": 99}'), ('{}');

-- A model with the rules set scores as one that was trained with them.
CREATE FUNCTION same_as_trained(prefix text, fit text, formula text, options jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    rules jsonb := '{"unseen": "average", "nulls": "impute"}';
    same boolean;
BEGIN
    EXECUTE format('WITH m AS MATERIALIZED (SELECT %1$s_set(%2$s(t.*, $1, $2), $3) AS later, %2$s(t.*, $1, $2 || $3) AS trained FROM many t)
                    SELECT bool_and(near(%1$s_predict(later, x), %1$s_predict(trained, x), 1e-7)) FROM m, odd', prefix, fit)
    INTO same USING formula, options, rules;
    RETURN same;
END $$;
SET client_min_messages = error;
SELECT formula, options, same_as_trained(prefix, fit, formula, options::jsonb)
FROM (VALUES ('linreg', 'linreg_fit', 'y ~ a * g + b + log(w) + v', '{}'),
             ('linreg', 'linreg_fit', 'y ~ g / a + tags', '{"weights": "w"}'),
             ('linreg', 'linreg_fit', 'y ~ 0 + a + b', '{}'),
             ('linreg', 'linreg_fit', 'y ~ ns(a, 3) + poly(b, 2)', '{"weights": "w"}'),
             ('linreg', 'linreg_fit', 'y ~ a + b + g | site', '{}'),
             ('linreg', 'linreg_fit', 'y ~ a + s(b) + s(g) + h', '{}'),
             ('linreg', 'linreg_fit', 'y ~ a + b + g', '{"l1": 10}'),
             ('logreg', 'logreg_train', 'z ~ a + b + g', '{}'),
             ('logreg', 'logreg_train', 'z ~ a + b + g', '{"max_iter": 1}'),
             ('logreg', 'logreg_train', 'z ~ a + b + g', '{"solver": "adagrad", "max_iter": 3}'),
             ('logreg', 'logreg_train', 'z ~ a + b + tags', '{"l2": 1}'),
             ('logreg', 'logreg_train', 'z ~ a + b | site', '{}'),
             ('glm', 'glm_fit', 'w ~ a + b + h', '{"family": "poisson"}')) c (prefix, fit, formula, options);
RESET client_min_messages;

-- Only the design changes, and a rule can be taken back.
CREATE TABLE fit AS SELECT linear('y ~ a + g') AS m;
SELECT to_jsonb(linreg_set(m, '{"nulls": "impute"}')) - 'design' = to_jsonb(m) - 'design',
       linreg_predict(linreg_set(linreg_set(m, '{"NULLS": "impute"}'::json), '{"nulls": "skip"}'::jsonb), '{"a": null, "g": "red"}'),
       near(linreg_predict(linreg_set(m, '{"nulls": "impute"}'), '{}'), (SELECT avg(y) FROM d)) FROM fit;
SELECT linreg_predict(linreg_set(m, '{"unseen": "error"}'), '{"a": 1, "g": "new"}') FROM fit;
SELECT linreg_predict(m, '{"g": "red"}') FROM fit;
SELECT linreg_evaluate(linreg_set(m, '{"nulls": "impute"}'), '{"a": 1}'::jsonb) FROM fit;

SELECT linreg_set(m, '{"l2": 1}') FROM fit;
SELECT failure('SELECT linreg_set(m, %L) FROM fit', options)
FROM unnest(ARRAY['[]', '{"nulls": "zero"}', '{"nulls": "skip", "Nulls": "skip"}']) options;
SELECT linreg_set(linear('y ~ a:b'), '{"nulls": "impute"}');

-- Models stored by 0.1.0 take the rules that need nothing more.
\set ECHO none
\i test/stored/format_1.sql
\set ECHO all
SELECT bool_and(linreg_predict(linreg_set(model, '{"unseen": "error"}'), i.*) IS NOT DISTINCT FROM linreg_predict(model, i.*))
FROM linear, inputs i WHERE id > 0 AND name IN ('levels', 'interactions', 'imputed');
SELECT name, failure('SELECT linreg_set(%L, %L)', model::text, '{"unseen": "average"}') AS average,
       failure('SELECT linreg_set(%L, %L)', model::text, '{"nulls": "impute"}') AS impute
FROM linear WHERE name IN ('levels', 'numbers', 'imputed', 'no rows') ORDER BY name;

-- json scores as jsonb does, and an untyped parameter is still not ambiguous.
PREPARE score AS SELECT linreg_predict(m, $1) = linreg_predict(m, '{"a": 1, "g": "red"}'::json) FROM fit;
EXECUTE score('{"a": 1, "g": "red"}');
SELECT bool_and(logreg_classify(m, to_json(d), 0.3) = logreg_classify(m, d.*, 0.3) AND
                logreg_interval(m, to_json(d)) = logreg_interval(m, d.*)),
       logreg_evaluate(m, to_json(d)) = logreg_evaluate(m, d.*)
FROM d, (SELECT logistic('z ~ a + g') AS m) s;

-- Midnight UTC is a date.
CREATE TABLE daily AS SELECT linreg_fit(t.*, 'y ~ day') AS m FROM (SELECT y, date '2024-01-01' + id AS day FROM d) t;
SELECT bool_and(linreg_predict(m, jsonb_build_object('day', day)) = linreg_predict(m, '{"day": "2024-01-02"}'))
FROM daily, unnest(ARRAY['2024-01-02T00:00:00.000Z', '2024-01-02T00:00Z', '2024-01-02 00:00:00+00:00']) day;
SELECT linreg_predict(m, '{"day": "2024-01-01T23:00:00.000Z"}') FROM daily;
SELECT failure('SELECT linreg_predict(m, jsonb_build_object(''day'', %L)) FROM daily', day)
FROM unnest(ARRAY['2024-01-02T00:00:00.001Z', '2024-01-02T00:00:00+01:00']) day;

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
