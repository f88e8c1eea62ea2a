-- A call remembers the models that it has decoded, and must never take one for another.
\set ECHO none
\i sql/common.psql

-- Models that differ in one coefficient, so that model i scores i, in each form that a value takes.
CREATE TABLE small AS
SELECT i, edited(linear('y ~ a + g'), jsonb_build_object('coef', ARRAY[0, i, 0, 0])) AS m FROM generate_series(1, 40) i;
CREATE TABLE compressed AS
SELECT i, edited(m, jsonb_build_object('loss_history', array_fill(0, '{2000}'))) AS m FROM small;
CREATE TABLE toasted (LIKE small);
ALTER TABLE toasted ALTER m SET STORAGE external;
INSERT INTO toasted SELECT i, edited(m, '{"n": 1}') FROM compressed;
CREATE VIEW models AS
SELECT 'small' AS form, * FROM small UNION ALL SELECT 'compressed', * FROM compressed
UNION ALL SELECT 'toasted', * FROM toasted UNION ALL SELECT 'computed', i, edited(m, '{"n": 2}') FROM toasted;
CREATE TABLE x AS SELECT j, 1 AS a, 'red' AS g FROM generate_series(1, 120) j;

SELECT (SELECT bool_and(pg_column_compression(m) IS NOT NULL) FROM compressed) AS compressed,
       (SELECT pg_relation_size(reltoastrelid) > 0 FROM pg_class WHERE oid = 'toasted'::regclass) AS toasted;

-- In a join, alternating in a sub-select, and from a CTE
SELECT form, count(*) FILTER (WHERE linreg_predict(m, x.*) = i) FROM models, x GROUP BY form ORDER BY form;
PREPARE alternate AS
SELECT form, count(*) FILTER (WHERE linreg_predict((SELECT m FROM models WHERE form = f.form AND i = 1 + j % 40), x.*) = 1 + j % 40)
FROM x, (SELECT DISTINCT form FROM models) f GROUP BY form ORDER BY form;
EXECUTE alternate;
WITH chosen AS MATERIALIZED (SELECT * FROM models WHERE i < 3)
SELECT count(*) FILTER (WHERE linreg_predict(m, x.*) = i) FROM chosen, x;

-- With too little memory to remember them all
SET pgfit.work_mem = '64kB';
EXECUTE alternate;
RESET pgfit.work_mem;

-- Models with the same coefficients, but other levels, classes or status
SELECT linreg_predict(replace(edited(m, '{"coef": [0, 0, 1, 2]}')::text, old, new)::linreg_model, '{"a": 1, "g": "red"}')
FROM small, (VALUES ('', ''), ('green"", ""red', 'red"", ""green'), ('converged', 'diverged'), ('', '')) v (old, new)
WHERE i = 1;
SELECT logreg_classify(edited(m, jsonb_build_object('classes', ARRAY['a', class])), '{"a": 100}')
FROM logistic('z ~ a') m, unnest('{b, c, b}'::text[]) class;

-- A variable that is assigned, or edited in place, between calls
DO $$
DECLARE
    stored record;
    model linreg_model;
BEGIN
    FOR stored IN SELECT * FROM models LOOP
        ASSERT linreg_predict(stored.m, '{"a": 1, "g": "red"}') = stored.i;
        model := stored.m;
        FOR edit IN 0..2 LOOP
            ASSERT linreg_predict(model, '{"a": 1, "g": "red"}') = stored.i + edit;
            ASSERT (SELECT linreg_predict(model, x.*) FROM x WHERE j = 1) = stored.i + edit;
            model.coef[1] := edit + 1;
        END LOOP;
    END LOOP;
END $$;

-- A stored model that is updated between calls, and a row type that is altered
DO $$
BEGIN
    FOR round IN 1..3 LOOP
        UPDATE toasted SET m.coef[1] = round WHERE i = 1;
        ASSERT (SELECT linreg_predict(m, x.*) FROM toasted, x WHERE i = 1 AND j = 1) = 1 + round;
    END LOOP;
END $$;
DO $$
DECLARE
    model linreg_model := (SELECT m FROM small WHERE i = 1);
    r x;
BEGIN
    FOR round IN 1..3 LOOP
        SELECT * INTO r FROM x WHERE j = 1;
        ASSERT linreg_predict(model, r) = round;
        EXECUTE format('ALTER TABLE x DROP a, ADD a float8 DEFAULT %s', round + 1);
    END LOOP;
END $$;

-- Messages from a loop come once for the statement that holds it
DO $$
DECLARE
    model linreg_model := (SELECT m FROM small WHERE i = 1);
BEGIN
    FOR round IN 1..3 LOOP
        ASSERT linreg_predict(model, '{"a": 1, "g": "pink"}') IS NULL;
    END LOOP;
END $$;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
