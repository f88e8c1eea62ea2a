-- A session keeps decoded models between statements, and must never score with a stale one.
-- test/t/toast_ids.pl has the cases that need the OID counter to be set back.
\set ECHO none
\i sql/common.psql

-- Model i scores i.  All have the same size, which is enough to be stored out of line in many chunks.
CREATE TABLE base AS SELECT edited(linear('y ~ a + g'), jsonb_build_object('loss_history', array_fill(0, '{5000}'))) AS m;
CREATE FUNCTION model(i float8) RETURNS linreg_model
LANGUAGE sql AS $$SELECT edited(m, jsonb_build_object('coef', ARRAY[0, i, 0, 0])) FROM base$$;
CREATE TABLE stored (m linreg_model);
ALTER TABLE stored ALTER m SET STORAGE external;
INSERT INTO stored VALUES (model(1));
CREATE TABLE x AS SELECT 1 AS a, 'red' AS g;
PREPARE score AS SELECT linreg_predict(m, x.*) FROM stored, x;

CREATE FUNCTION chunks_read(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    index oid := (SELECT indexrelid FROM pg_index JOIN pg_class c ON indrelid = reltoastrelid WHERE c.oid = 'stored'::regclass);
    before bigint := pg_stat_get_xact_tuples_returned(index);
BEGIN
    EXECUTE query;
    RETURN pg_stat_get_xact_tuples_returned(index) - before;
END $$;
CREATE VIEW kept AS
SELECT count(*) FILTER (WHERE name = 'pgfit model cache') AS caches, coalesce(sum(total_bytes), 0) AS bytes
FROM pg_backend_memory_contexts WHERE name LIKE 'pgfit model%';

-- Only the first statement reads the model.  A later one looks at one chunk, however many rows it scores.
SELECT chunks_read('EXECUTE score') > 20;
SELECT chunks_read('EXECUTE score');
SELECT chunks_read('SELECT sum(linreg_predict((SELECT m FROM stored), x.*)) FROM x, generate_series(1, 100)');

-- So it is in a trigger
CREATE TABLE scored (a int, g text, score float8);
CREATE FUNCTION fill_score() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.score := linreg_predict((SELECT m FROM stored), NEW);
    RETURN NEW;
END $$;
CREATE TRIGGER fill_score BEFORE INSERT ON scored FOR EACH ROW EXECUTE FUNCTION fill_score();
INSERT INTO scored VALUES (3, 'red') RETURNING score;
SELECT chunks_read($$INSERT INTO scored SELECT i, 'red' FROM generate_series(1, 100) i$$);

-- Every way of replacing a stored model
UPDATE stored SET m = model(2);
EXECUTE score;
INSERT INTO scored VALUES (3, 'red') RETURNING score;
VACUUM FULL stored;
EXECUTE score;
DELETE FROM stored;
VACUUM stored;
INSERT INTO stored VALUES (model(3));
EXECUTE score;
TRUNCATE stored;
INSERT INTO stored VALUES (model(4));
EXECUTE score;
ALTER TABLE stored ALTER m TYPE linreg_model USING model(5), ALTER m SET STORAGE external;
EXECUTE score;

-- Changes that are rolled back, and a cursor that is older than a change
BEGIN;
DECLARE older CURSOR FOR SELECT linreg_predict(m, x.*) FROM stored, x, generate_series(1, 2);
FETCH older;
UPDATE stored SET m = model(6);
EXECUTE score;
FETCH older;
CLOSE older;
SAVEPOINT emptied;
TRUNCATE stored;
INSERT INTO stored VALUES (model(7));
EXECUTE score;
ROLLBACK TO emptied;
EXECUTE score;
ROLLBACK;
EXECUTE score;

-- Temporary tables that are emptied, or dropped, at each commit
DO $$
DECLARE
    r record;
BEGIN
    CREATE TEMP TABLE emptied (LIKE stored INCLUDING STORAGE) ON COMMIT DELETE ROWS;
    FOR i IN 1..3 LOOP
        CREATE TEMP TABLE dropped (LIKE stored INCLUDING STORAGE) ON COMMIT DROP;
        INSERT INTO emptied VALUES (model(i));
        INSERT INTO dropped VALUES (model(-i));
        SELECT linreg_predict(e.m, x.*) AS emptied, linreg_predict(d.m, x.*) AS dropped INTO r FROM emptied e, dropped d, x;
        ASSERT r.emptied = i AND r.dropped = -i;
        COMMIT;
    END LOOP;
END $$;

-- Literals of one size, in statements that follow each other
SELECT model(1) AS first, model(2) AS second \gset
SELECT linreg_predict(:'first'::linreg_model, x.*) FROM x;
SELECT linreg_predict(:'second'::linreg_model, x.*) FROM x;

-- The row's type is altered, and an enum's labels are swapped and then swapped back by a rollback
CREATE TYPE colour AS ENUM ('red', 'green');
UPDATE stored SET m.coef = '{0, 1, 10, 20}';
EXECUTE score;
ALTER TABLE x ALTER g TYPE colour USING g::colour, DROP a, ADD a float8 DEFAULT 2;
EXECUTE score;
BEGIN;
ALTER TYPE colour RENAME VALUE 'green' TO 'blue';
ALTER TYPE colour RENAME VALUE 'red' TO 'green';
EXECUTE score;
ROLLBACK;
EXECUTE score;

-- The model's own type is altered, which is an error just as it is in a new session
BEGIN;
ALTER TYPE linreg_model ADD ATTRIBUTE note text;
SELECT failure('EXECUTE score');
ROLLBACK;
EXECUTE score;

-- A model that was decoded only for scoring does not serve a function that needs its other fields
SELECT linreg_predict(model(1), x.*) FROM x;
SELECT term FROM x, linreg_explain(model(1), x.*);
SELECT term FROM x, linreg_explain(edited(model(1), '{"terms": ["(Intercept)", "A", "g=green", "g=red"]}'), x.*);
SELECT (linreg_evaluate(m, d.*)).n, count(linreg_predict(m, d.*)) FROM stored, d;

-- Calls that are open at once, on the same model and with different rows
SELECT linreg_predict(m, p.*), linreg_predict(m, q.*)
FROM stored, (SELECT 1 AS a, 'blue' AS g OFFSET 0) p, (SELECT 'green' AS g, 2 AS a OFFSET 0) q;

-- An error, in reading a row or in decoding a model, leaves the cache whole and does not lose it
SELECT caches AS caches_before FROM kept \gset
SELECT DISTINCT failure('SELECT linreg_predict(m, x.*) FROM x, edited(model(%s), ''{"coef": [1]}'') m', i::text)
FROM generate_series(1, 20) i;
BEGIN;
UPDATE x SET a = 'NaN';
SELECT DISTINCT failure('EXECUTE score') FROM generate_series(1, 20);
EXECUTE score;
ROLLBACK;
SELECT chunks_read('EXECUTE score'), caches = :caches_before FROM kept;
EXECUTE score;

-- Each statement gives its own warning
SELECT linreg_predict(m, '{"a": 1, "g": "pink"}') FROM stored;
SELECT linreg_predict(m, '{"a": 1, "g": "pink"}') FROM stored;

-- Another role gets a kept model only if it can read the model's row
BEGIN;
CREATE ROLE regress_pgfit_scorer;
GRANT USAGE ON SCHEMA checks TO regress_pgfit_scorer;
GRANT SELECT ON x, base TO regress_pgfit_scorer;
SET ROLE regress_pgfit_scorer;
SELECT failure('EXECUTE score');
SELECT linreg_predict(model(8), x.*) FROM x;
RESET ROLE;
GRANT SELECT ON stored TO regress_pgfit_scorer;
ALTER TABLE stored ENABLE ROW LEVEL SECURITY;
EXECUTE score;
SET ROLE regress_pgfit_scorer;
SELECT linreg_predict((SELECT m FROM stored), x.*) FROM x;
ROLLBACK;

-- Memory stays within the setting, however many models and types of row pass through
SET pgfit.model_cache_size = '256kB';
DO $$
DECLARE
    score float8;
BEGIN
    FOR i IN 1..600 LOOP
        SELECT linreg_predict(model(i), x.*) INTO score FROM x;
        ASSERT score = 2 * i;
        IF i % 20 = 0 THEN
            EXECUTE format('CREATE TABLE x%s AS TABLE x', i);
            EXECUTE format('SELECT linreg_predict(m, t.*) FROM stored, x%s t', i) INTO score;
            ASSERT score = 22;
        END IF;
        ASSERT (SELECT bytes <= 256 * 1024 FROM kept);
    END LOOP;
END $$;

-- The least recently used goes first, and a cache that is too large to keep pushes out no other
SELECT sum(linreg_predict(model(i), to_jsonb(x))) FROM x, generate_series(1, 600) i;
SELECT chunks_read('SELECT linreg_predict(m, t.*) FROM stored, x600 t') AS newest,
       chunks_read('SELECT linreg_predict(m, t.*) FROM stored, x20 t') > 20 AS oldest_is_read_again;

-- A model that is too large for the setting is kept only until its transaction ends
SET pgfit.model_cache_size = '1kB';
SELECT chunks_read($$INSERT INTO scored SELECT i, 'red' FROM generate_series(1, 100) i$$) < 200 AS is_read_once;
TABLE kept;
SET pgfit.model_cache_size = 0;
EXECUTE score;
TABLE kept;
RESET pgfit.model_cache_size;

-- A cache that earlier statements filled makes room for the models of this one
SELECT sum(linreg_predict(model(i), x.*)) FROM x, generate_series(1, 600) i;
INSERT INTO stored VALUES (model(9));
SET pgfit.work_mem = '64kB';
SELECT chunks_read('SELECT linreg_predict((SELECT m FROM stored OFFSET i % 2 LIMIT 1), x.*) FROM x, generate_series(1, 50) i') < 100;
RESET pgfit.work_mem;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
