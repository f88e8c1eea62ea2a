-- Exported SQL scores as _predict does, in a database that lacks the extension.
\set VERBOSITY terse
SET client_min_messages = error;
SET jit = off;
BEGIN;

CREATE TYPE mood AS ENUM ('sad', 'ok', 'Glad');
CREATE TABLE known AS
SELECT i AS id, sin(i) * 3 + i % 4 + cos(7 * i) AS y, cos(5 * i) + sin(i) > 0 AS b,
       (ARRAY['it''s', 'back\slash', 'žluť'])[1 + i * i / 7 % 3] AS class,
       sin(i) AS x, 2 * sin(i) AS twice, cos(2 * i)::real AS r, round(cos(3 * i)::numeric, 3) AS n,
       i % 7 < 3 AS flag, date '2024-01-01' + i % 5 AS day,
       timestamp '2024-01-01' + i * interval '0.2345 s' AS ts,
       timestamptz '2024-01-01 00:00Z' + i * i % 11 * interval '1.5 s' AS tz,
       i % 3 * interval '13 months 1 day 0.5 s' AS span,
       (ARRAY['a', ' A ', 'É', 'é', 'o''c"k', 'b\n', '日本語', 'I', E'v\013'])[1 + i % 9] AS g,
       (ARRAY['p', 'q'])[1 + i / 3 % 2]::char(4) AS padded, (enum_range(NULL::mood))[1 + i / 5 % 3] AS mood,
       9007199254740992 + i / 2 % 3 AS big, (i / 4 % 3 * 0.1)::real AS tenth,
       ARRAY[sin(11 * i), cos(13 * i)] AS v, ARRAY[i % 13, i % 17] AS w,
       sin(17 * i) AS "a ""b"" \ 'ü'", (ARRAY['?x', ');--'])[1 + i / 11 % 2] AS "select"
FROM generate_series(1, 300) i;

CREATE TABLE gappy AS TABLE known;
UPDATE gappy SET x = NULL WHERE id % 19 = 0;
UPDATE gappy SET r = NULL, mood = NULL, day = NULL WHERE id % 23 = 0;
UPDATE gappy SET g = (ARRAY[NULL, '', E' \t', 'NA', ' na'])[1 + id % 5] WHERE id % 13 = 0;
UPDATE gappy SET v = CASE WHEN id % 2 = 0 THEN ARRAY[NULL, v[2]] END WHERE id % 29 = 0;

CREATE TABLE fresh AS TABLE gappy;
UPDATE fresh SET g = 'new', big = 5, tenth = 0.7 WHERE id % 17 = 0;
UPDATE fresh SET padded = 'z', day = '1999-01-01', span = '1 s' WHERE id % 31 = 0;
UPDATE fresh SET g = upper(g), v = '[-3:-2]={0.5,2}' WHERE id % 10 = 0;
UPDATE fresh SET x = x * 10 ^ (id / 7) WHERE id % 7 = 0;

CREATE VIEW arrays AS SELECT id, y, v AS x FROM gappy;
CREATE VIEW colons AS
SELECT id, y, (ARRAY['a:b', 'a', 'a\'])[1 + id % 3] AS p, (ARRAY['c', 'b:c'])[1 + id % 2] AS q,
       ('fe80::' || id % 5)::inet AS address
FROM known;

CREATE TABLE wide AS
SELECT i AS id, ARRAY(SELECT sin(i * j) FROM generate_series(1, 4999) j) AS x, i % 2 = 0 AS b
FROM generate_series(1, 4) i;
CREATE TABLE many AS
SELECT i AS id, 'level ' || i AS g, i % 2 = 0 AS b FROM generate_series(1, 4999) i;
CREATE VIEW few AS SELECT * FROM many WHERE id % 100 = 99;

CREATE TABLE exports (name text, source regclass, expression text, scores float8[]);

-- Train on one table, and record the SQL and the scores for the rows of another.
CREATE PROCEDURE export(name text, kind text, arguments text, training text DEFAULT 'gappy',
                        source regclass DEFAULT 'fresh', class text DEFAULT NULL, x text DEFAULT 't.*')
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO exports
                    SELECT $1, $2, %1$s_to_sql(m%6$s),
                           ARRAY(SELECT %1$s_predict(m, %7$s%6$s) FROM %5$s t ORDER BY id)
                    FROM (SELECT %2$s(%3$s) AS m FROM %4$s t) fit',
                   kind, CASE kind WHEN 'linreg' THEN 'linreg_fit' ELSE 'logreg_train' END,
                   arguments, training, source, ', ' || quote_literal(class), x)
    USING name, source;
END $$;

CALL export('every kind', 'linreg', $$t.*, 'y ~ . - id - big'$$);
CALL export('every kind, logistic', 'logreg', $$t.*, 'b ~ . - id - big'$$);
CALL export('epoch values', 'linreg', $$t.*, 'y ~ ts + tz + day + g:ts'$$);
CALL export('factors', 'linreg', $$t.*, 'y ~ factor(big) + factor(tenth) + factor(flag) + factor(day)
                                             + factor(tz) + factor(span) + factor(n)', '{"l2": 1}'$$);
CALL export('interactions', 'linreg', $$t.*, 'y ~ x*g*padded + v:w:r + mood:v - 1', '{"l2": 1}'$$);
CALL export('offsets', 'logreg', $$t.*, 'b ~ g + offset(x) + offset(flag)'$$);
CALL export('absorbed text', 'linreg', $$t.*, 'y ~ x | g:mood + padded:"select"', '{"missing": ["NA"]}'$$);
CALL export('absorbed exact text', 'linreg', $$t.*, 'y ~ x | g:flag', '{"exact_text": true, "nulls": "impute"}'$$);
CALL export('absorbed numbers', 'linreg', $$t.*, 'y ~ x | big:tenth:flag', '{"unseen": "average"}'$$);
CALL export('absorbed times', 'linreg', $$t.*, 'y ~ x | tz:span + day:flag'$$);
CALL export('absorbed colons', 'linreg', $$t.*, 'y ~ 1 | p:q + address:p'$$, 'colons', 'colons');
CALL export('imputed array', 'linreg', $$y, x, '{"nulls": "impute"}'$$, 'arrays', 'arrays', x => 'x');
CALL export('intercept alone', 'linreg', $$t.*, 'y ~ 1'$$);
CALL export('one level', 'linreg', $$t.*, 'y ~ x*padded'$$, $$(SELECT * FROM known WHERE padded = 'p')$$);
CALL export('lasso', 'logreg', $$t.*, 'b ~ x + r + g', '{"l1": 20}'$$);
CALL export('missing', 'linreg', $$t.*, 'y ~ g', '{"missing": ["NA"], "unseen": "average"}'$$);
CALL export('exact text', 'linreg', $$t.*, 'y ~ g + padded', '{"missing": ["NA"], "exact_text": true}'$$);
CALL export('imputed', 'linreg', $$t.*, 'y ~ x*g + v + factor(day) + offset(r)', '{"nulls": "impute"}'$$);
CALL export('imputed, new gaps', 'linreg', $$t.*, 'y ~ x + g*mood', '{"nulls": "impute"}'$$, 'known');
CALL export('averaged', 'logreg', $$t.*, 'b ~ x + g*padded',
            '{"nulls": "impute", "unseen": "average", "reference": {"g": "é"}}'$$);
CALL export('strict', 'linreg', $$t.*, 'y ~ x + g + v', '{"nulls": "error", "unseen": "error"}'$$,
            'known', 'known');
CALL export('negative class', 'logreg', $$t.*, 'b ~ x'$$, class => 'false');
CALL export('base class', 'logreg', $$t.*, 'class ~ x + mood', '{"multinomial": true}'$$, class => 'back\slash');
CALL export('other class', 'logreg', $$t.*, 'class ~ x + g', '{"multinomial": true, "l2": 1}'$$, class => 'IT''S');
CALL export('separated', 'logreg', $$t.*, 'b ~ x'$$, '(SELECT x, x > 0 AS b FROM known)');
CALL export('one class', 'logreg', $$t.*, 'b ~ x + g'$$, '(SELECT * FROM known WHERE NOT b)');
CALL export('no rows', 'linreg', $$t.*, 'y ~ x'$$, '(SELECT * FROM gappy WHERE x IS NULL)');
CALL export('5,000 numbers', 'logreg', $$b, x, '{"solver": "gd", "max_iter": 2}'$$, 'wide', 'wide', x => 'x');
CALL export('5,000 levels', 'logreg', $$t.*, 'b ~ g', '{"solver": "gd", "max_iter": 2, "l2": 1}'$$, 'many', 'few');

SAVEPOINT before_error;
SELECT logreg_to_sql(logreg_train(t.*, 'class ~ x', '{"multinomial": true}')) FROM known t;
ROLLBACK TO before_error;
SELECT logreg_to_sql(logreg_train(t.*, 'b ~ x'), 'maybe') FROM known t;
ROLLBACK TO before_error;

DROP EXTENSION pgfit;

CREATE FUNCTION agrees(export exports) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    scores double precision[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT %s FROM %s ORDER BY id)', export.expression, export.source)
    INTO scores;
    RETURN bool_and(coalesce(abs(got - want) <= 1e-12 * greatest(abs(want), 1e-290),
                             got IS NULL AND want IS NULL))
    FROM unnest(scores, export.scores) pair (got, want);
END $$;

SELECT name, agrees(exports), cardinality(array_remove(scores, NULL)) > 0 AS scores_some,
       array_position(scores, NULL) IS NOT NULL AS skips_some
FROM exports
ORDER BY name COLLATE "C";

-- What _predict refuses, the SQL refuses too.
SELECT expression AS strict FROM exports WHERE name = 'strict' \gset
SAVEPOINT before_error;
SELECT :strict FROM (SELECT NULL::float8 AS x, g, v FROM known) t;
ROLLBACK TO before_error;
SELECT :strict FROM (SELECT x, 'new' AS g, v FROM known) t;
ROLLBACK TO before_error;
SELECT :strict FROM (SELECT x, g, v || x AS v FROM known) t;
ROLLBACK TO before_error;

-- It is immutable.
SELECT expression AS epoch FROM exports WHERE name = 'epoch values' \gset
ALTER TABLE known ADD score float8 GENERATED ALWAYS AS (:epoch) STORED;

-- Settings, collations and other objects of the same names change nothing.
CREATE FUNCTION public.exp(float8) RETURNS float8 LANGUAGE sql RETURN 0;
CREATE FUNCTION public.lower(text) RETURNS text LANGUAGE sql RETURN '';
CREATE DOMAIN public.float8 AS integer;
CREATE COLLATION public."C" FROM "POSIX";
ALTER TABLE fresh ALTER g TYPE varchar COLLATE "POSIX";
SET LOCAL search_path = public, pg_catalog;
SET LOCAL standard_conforming_strings = off;
SET LOCAL datestyle = 'SQL, DMY';
SET LOCAL timezone = 'Asia/Kathmandu';
SELECT bool_and(agrees(exports)) FROM exports;

ROLLBACK;
