-- A change of name is refused if, and only if, it could alter a score that stored data relies on.
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE SCHEMA renaming;
SET search_path = renaming, public;

CREATE TYPE e AS ENUM ('a', 'b', 'unseen');
CREATE TYPE answer AS ENUM ('no', 'yes');
CREATE TYPE unread AS ENUM ('a', 'b');
CREATE DOMAIN inner_domain AS e;
CREATE DOMAIN outer_domain AS inner_domain;
CREATE TYPE features AS (g e, x float8, spare int);
CREATE DOMAIN checked_features AS features;
CREATE TABLE t AS
SELECT (ARRAY['a', 'b'])[1 + i % 2]::e AS g, cos(i) AS x, i % 2 * 10 + sin(i) AS y,
       (ARRAY['no', 'yes'])[1 + i % 3 / 2]::answer AS z, 'a'::unread AS u
FROM generate_series(1, 1000) i;
CREATE TABLE models AS
SELECT linreg_fit(t.*, 'y ~ g + x', '{"missing": ["?"]}') AS m, linreg_fit(t.*, 'y ~ g', '{"exact_text": true}') AS exact,
       logreg_train(z, ARRAY[x]) AS by_array, (SELECT linreg_fit(ROW(y, g), 'f1 ~ f2') FROM t) AS unnamed
FROM t;

-- Run the setup, with %1$L to %4$L for the models, then try each change by itself.  Undo it all.
CREATE FUNCTION try(setup text, VARIADIC changes text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    change text;
    ready boolean;
BEGIN
    FOREACH change IN ARRAY changes LOOP
        BEGIN
            ready := false;
            EXECUTE (SELECT format(setup, m, exact, by_array, unnamed) FROM models);
            ready := true;
            EXECUTE change;
            RAISE 'allowed';
        EXCEPTION WHEN OTHERS THEN
            IF NOT ready THEN RAISE; END IF;
            RETURN NEXT change || ': ' || SQLERRM;
        END;
    END LOOP;
END $$;

-- The index and the table go on agreeing, even in a session that has not loaded the library.
SELECT m FROM models \gset
CREATE INDEX by_score ON t (linreg_predict(:'m'::linreg_model, t.*));
\connect
SET client_min_messages = warning;
SET search_path = renaming, public;
ALTER TYPE e RENAME VALUE 'b' TO 'c';
\echo :SQLSTATE
ALTER TABLE t RENAME x TO w;
\echo :SQLSTATE
SET enable_seqscan = off;
SELECT count(*) FROM t WHERE linreg_predict(:'m'::linreg_model, t.*) > 5;
SELECT count(*) FROM t WHERE linreg_predict(:'m'::linreg_model, t.*) + 0 > 5;
RESET enable_seqscan;

-- Labels: only a change in what one means to the model matters.
SELECT try('SELECT',
    $$ALTER TYPE e RENAME VALUE 'unseen' TO 'A'$$,
    $$ALTER TYPE e RENAME VALUE 'unseen' TO '?'$$,
    $$SET LOCAL session_replication_role = replica; ALTER TYPE e RENAME VALUE 'b' TO 'c'$$,
    $$ALTER TYPE e RENAME VALUE 'b' TO 'B'$$,
    $$ALTER TYPE e RENAME VALUE 'unseen' TO 'new'$$,
    $$ALTER TYPE e ADD VALUE 'c'$$,
    $$ALTER TYPE e RENAME TO f$$,
    $$ALTER TYPE unread RENAME VALUE 'b' TO 'c'$$,
    $$ALTER TYPE answer RENAME VALUE 'no' TO 'never'$$);
SELECT try('CREATE INDEX by_exact ON t (linreg_predict(%2$L::linreg_model, t.*))', $$ALTER TYPE e RENAME VALUE 'b' TO 'B'$$);

-- Columns: only a change in which ones the model finds matters.
SELECT try('SELECT',
    'ALTER TABLE t DROP x',
    'ALTER TABLE t ADD x float8, DROP x',
    'ALTER TABLE t RENAME x TO "X"; ALTER TABLE t ADD x float8',
    'ALTER TABLE t RENAME x TO "X"',
    'ALTER TABLE t ADD "X" float8',
    'ALTER TABLE t ADD IF NOT EXISTS g e',
    'ALTER TABLE t RENAME y TO label',
    'ALTER TABLE t DROP u',
    'ALTER TABLE t RENAME TO s',
    'ALTER TYPE features RENAME ATTRIBUTE x TO w');

-- A command that is wrong in itself gets the server's message.
SELECT try('SELECT',
    $$ALTER TYPE e RENAME VALUE 'b' TO 'a'$$,
    $$ALTER TYPE e RENAME VALUE 'c' TO 'A'$$,
    $$ALTER TYPE absent RENAME VALUE 'b' TO 'c'$$,
    $$ALTER TYPE features RENAME VALUE 'b' TO 'c'$$,
    'ALTER TABLE absent RENAME x TO w',
    'ALTER TABLE IF EXISTS absent.t DROP x',
    'ALTER TABLE t RENAME absent TO w');
SELECT try('CREATE ROLE regress_stranger; GRANT USAGE ON SCHEMA renaming TO regress_stranger; SET LOCAL ROLE regress_stranger',
    $$ALTER TYPE e RENAME VALUE 'b' TO 'c'$$, 'ALTER TABLE t RENAME x TO w');

-- The hint's way out.
BEGIN;
DROP INDEX by_score;
ALTER TYPE e RENAME VALUE 'b' TO 'c';
SELECT linreg_fit(t.*, 'y ~ g + x') AS m FROM t \gset
CREATE INDEX by_score ON t (linreg_predict(:'m'::linreg_model, t.*));
SELECT count(*) FROM t WHERE linreg_predict(:'m'::linreg_model, t.*) > 5;
ROLLBACK;
DROP INDEX by_score;

-- A PL/pgSQL function keeps its scorer for a transaction, but not a label's old meaning.
BEGIN;
CREATE FUNCTION is_high(m linreg_model, f features) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN linreg_predict(m, f) > 5; END';
SET LOCAL client_min_messages = error;
SELECT g, is_high(models.m, ROW(g, 0, 0)) FROM models, unnest(enum_range(NULL::e)) g;
ALTER TYPE e RENAME VALUE 'b' TO 'c';
ALTER TYPE e RENAME VALUE 'a' TO 'b';
SELECT g, is_high(models.m, ROW(g, 0, 0)) FROM models, unnest(enum_range(NULL::e)) g;
ROLLBACK;

-- Each kind of object that relies on a score, and each way for an enum to reach one.
SELECT try(setup, $$ALTER TYPE e RENAME VALUE 'b' TO 'c'$$) FROM (VALUES
    ('CREATE INDEX partial ON t (x) WHERE linreg_predict(%1$L::linreg_model, t.*) > 5'),
    ('ALTER TABLE t ADD generated float8 GENERATED ALWAYS AS (linreg_predict(%1$L::linreg_model, ROW(g, x, 0)::features)) STORED'),
    ('ALTER TABLE t ADD CONSTRAINT checked CHECK (linreg_predict(%1$L::linreg_model, t.*) < 99)'),
    ('ALTER DOMAIN checked_features ADD CONSTRAINT of_domain CHECK (linreg_predict(%1$L::linreg_model, VALUE) < 99)'),
    ('CREATE TABLE parted (f features) PARTITION BY RANGE (linreg_predict(%1$L::linreg_model, f))'),
    ('CREATE TABLE s (f features, CONSTRAINT exclusive EXCLUDE (linreg_predict(%1$L::linreg_model, f) WITH =))'),
    ('CREATE TABLE s (g outer_domain, x int); CREATE INDEX over_domains ON s (linreg_predict(%1$L::linreg_model, s.*))'),
    ('CREATE INDEX anonymous ON t (linreg_predict(%4$L::linreg_model, ROW(0, g)))'),
    ('CREATE INDEX named_arguments ON t (linreg_predict(x => t.*, model => %1$L::linreg_model))'),
    ('CREATE INDEX bound ON t (((linreg_interval(%1$L::linreg_model, t.*)).fit))'),
    ('CREATE TABLE s (m linreg_model, f features); CREATE INDEX model_in_column ON s (linreg_predict(m, f))'),
    ('CREATE OPERATOR ~> (FUNCTION = linreg_predict, LEFTARG = linreg_model, RIGHTARG = record);
      CREATE INDEX by_operator ON t ((%1$L::linreg_model ~> t.*))'),
    ('CREATE FUNCTION f(g e, x float8) RETURNS float8 IMMUTABLE
      RETURN (SELECT linreg_predict(%1$L::linreg_model, s.*) FROM (SELECT g AS g, x AS x) s);
      CREATE FUNCTION h(t) RETURNS float8 IMMUTABLE RETURN f($1.g, $1.x);
      CREATE INDEX by_functions ON t (h(t.*))')) setups (setup);

-- These store no score, or read no enum.
SELECT try(setup, $$ALTER TYPE e RENAME VALUE 'b' TO 'c'$$) FROM (VALUES
    ('CREATE VIEW v AS SELECT linreg_predict(%1$L::linreg_model, t.*) FROM t'),
    ('ALTER TABLE t ALTER y SET DEFAULT linreg_predict(%1$L::linreg_model, ROW(''b'', 0, 0)::features)'),
    ('CREATE INDEX ON t (g, logreg_predict(%3$L::logreg_model, ARRAY[x]))'),
    ('CREATE TABLE s (g text, x int, other e); CREATE INDEX ON s (linreg_predict(%1$L::linreg_model, s.*))'),
    ('CREATE FUNCTION f(t) RETURNS float8 IMMUTABLE RETURN 0;
      CREATE FUNCTION h(t) RETURNS float8 IMMUTABLE RETURN f($1);
      CREATE OR REPLACE FUNCTION f(t) RETURNS float8 IMMUTABLE RETURN h($1) + linreg_predict(%1$L::linreg_model, $1)')) setups (setup);

-- The class argument.
SELECT try(format('CREATE INDEX by_class ON t (logreg_predict(%%3$L::logreg_model, ARRAY[x], %s))', class),
           $$ALTER TYPE answer RENAME VALUE 'no' TO 'never'$$)
FROM unnest(ARRAY['z', $$'no'::answer$$, $$'yes'::answer$$, $$'no'$$]) class;

-- Each way for a row type's columns to change.
SELECT try('CREATE INDEX by_cast ON t (linreg_predict(%1$L::linreg_model, ROW(g, x, 0)::features))',
    'ALTER TYPE features RENAME ATTRIBUTE x TO w', 'ALTER TYPE features DROP ATTRIBUTE x',
    'ALTER TYPE features RENAME ATTRIBUTE spare TO w', 'ALTER TABLE t RENAME x TO w');
SELECT try('CREATE TABLE typed OF features; CREATE INDEX of_typed ON typed (linreg_predict(%1$L::linreg_model, typed.*))',
    'ALTER TYPE features RENAME ATTRIBUTE x TO w CASCADE', 'ALTER TYPE features DROP ATTRIBUTE x CASCADE');
SELECT try('CREATE TABLE child () INHERITS (t); CREATE INDEX of_child ON child (linreg_predict(%1$L::linreg_model, child.*))',
    'ALTER TABLE t RENAME x TO w', 'ALTER TABLE ONLY t DROP x');
SELECT try('CREATE TABLE p (LIKE t) PARTITION BY LIST (z); CREATE TABLE part PARTITION OF p DEFAULT;
            CREATE INDEX of_partition ON part (linreg_predict(%1$L::linreg_model, part.*))',
    'ALTER TABLE p RENAME x TO w');
SELECT try('CREATE MATERIALIZED VIEW v AS TABLE t; CREATE INDEX of_view ON v (linreg_predict(%1$L::linreg_model, v.*))',
    'ALTER MATERIALIZED VIEW v RENAME x TO w');
SELECT try('CREATE TABLE s (m linreg_model, x int); CREATE INDEX model_in_column ON s (linreg_predict(m, s.*))',
    'ALTER TABLE s RENAME x TO w', 'ALTER TABLE s ADD w int');

-- The way out from a partition key must not be to drop the rows.
CREATE TABLE parted (f features) PARTITION BY RANGE (linreg_predict(:'m'::linreg_model, f));
ALTER TYPE features RENAME ATTRIBUTE x TO w;

DROP SCHEMA renaming CASCADE;
