-- The model as a value: its fields, its input and output, and what editing it does.
\set ECHO none
\i sql/common.psql

CREATE TABLE models AS
SELECT name, logistic(formula, options::jsonb) AS m
FROM (VALUES ('plain', 'z ~ a + g', NULL), ('aliased', 'z ~ g:h', NULL), ('searched', 'z ~ a', '{"l1": "cv"}'),
             ('multinomial', 'k ~ a', '{"multinomial": true}'),
             ('imputed', 'z ~ a + g', '{"nulls": "impute", "unseen": "average"}')) v (name, formula, options);
CREATE TABLE plain AS SELECT m FROM models WHERE name = 'plain';

-- The list of fields is settled
SELECT attrelid::regclass, string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid IN ('logreg_model'::regclass, 'linreg_model'::regclass) GROUP BY 1 ORDER BY 1;

SELECT name, m IS NOT NULL AS whole, (m).format, array_dims((m).coef) AS coef, array_dims((m).std_err) AS std_err,
       cardinality((m).loss_history) = (m).iterations + 1 AS history, (m).loss_history[(m).iterations + 1] = (m).loss AS last,
       record_send(m::text::logreg_model) = record_send(m) AS through_text
FROM models;
SELECT m IS NOT NULL AS whole, cardinality(loss_history) = iterations + 1 AS history,
       record_send(m::text::linreg_model) = record_send(m) AS through_text
FROM linear('y ~ a*g') m;

CREATE TABLE copied (LIKE models);
\copy models TO 'results/models.bin' (FORMAT binary)
\copy copied FROM 'results/models.bin' (FORMAT binary)
SELECT count(*) FROM models JOIN copied USING (name, m);

-- A model outlives the types that it was trained on
CREATE TYPE color AS ENUM ('blue', 'green', 'red');
CREATE TABLE of_enum AS SELECT logreg_train(t.*, 'z') AS m FROM (SELECT z, a, g::color FROM d) t;
DROP TYPE color;
SELECT near(logreg_predict(of_enum.m, d.*), logreg_predict(plain.m, d.*)) FROM of_enum, plain, d WHERE id = 1;

-- Classes are spelled as in the user's column
SELECT count(*) FILTER (WHERE logreg_classify(m, ARRAY[a]) IN (' Yes', ' No'))
FROM d, (SELECT logreg_train(CASE WHEN z THEN ' Yes' ELSE ' No' END, ARRAY[a]) AS m FROM d) fit;

-- Edited coefficients score
SELECT linreg_predict(edited(linear('y ~ a + g'), '{"coef": [1, 10, 100, 1000]}'), '{"a": 2, "g": "red"}');
UPDATE plain SET m.coef = '{0, 0, NULL, 0}';
SELECT logreg_predict(m, '{"a": 2, "g": "green"}') FROM plain;

-- Malformed values
SELECT fields, failure($$SELECT logreg_predict(edited(m, %L), d.*) FROM plain, d$$, fields)
FROM unnest(ARRAY['{"format": 0}', '{"format": 99}', '{"status": "fine"}', '{"n": null}', '{"coef": null}',
                  '{"coef": []}', '{"coef": [1, 2, 3, 4, 5]}', '{"coef": [[1, 2], [3, 4]]}', '{"coef": [1, 2, 3, "NaN"]}',
                  '{"terms": ["a"]}', '{"std_err": [1]}', '{"classes": ["a"]}', '{"classes": ["a", "A"]}',
                  '{"classes": ["a", null]}', '{"classes": ["a", "b", "c"]}', '{"design": {}}', '{"design": 1}',
                  '{"extra": []}', '{"extra": {"probability": 2}}']) fields;
SELECT logreg_predict(edited(m, '{"coef": [1]}'), d.*) FROM plain, d;

-- Whatever replaces a member of the design, the result is a score or an error meant for users
SET client_min_messages = error;
WITH RECURSIVE members (m, path, value) AS (
    SELECT m, '{}'::text[], (m).design FROM models WHERE name IN ('imputed', 'aliased')
    UNION ALL
    SELECT m, path || key, inner_value
    FROM members, LATERAL (SELECT * FROM jsonb_each(CASE jsonb_typeof(value) WHEN 'object' THEN value END)
                           UNION ALL
                           SELECT (i - 1)::text, element
                           FROM jsonb_array_elements(CASE jsonb_typeof(value) WHEN 'array' THEN value END)
                               WITH ORDINALITY e (element, i)) inside (key, inner_value))
SELECT count(*) > 500 AS many, count(*) FILTER (WHERE outcome !~ '^(no error|22|42)') AS internal_errors
FROM members, unnest('{"null", 0, -1, 2, 1e10, "\"\"", "\"array\"", "\"date\"", [], "[[]]", "{}", true}'::jsonb[]) replacement,
     failure($$SELECT logreg_predict(%L::logreg_model, '{"a": null, "g": "red", "h": "u"}')$$,
             edited(m, jsonb_build_object('design', jsonb_set((m).design, path, replacement)))::text) outcome;
RESET client_min_messages;

-- Members that a later version adds to "extra" are ignored
SELECT logreg_predict(edited(m, '{"extra": {"later": [1]}}'), '{"a": 2, "g": "red"}') FROM plain;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
