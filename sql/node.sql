-- The fit node gives what the server's own aggregation gives, with any number of workers.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;
SET jit = off;

-- Where two values differ by more than rounding, or NULL.  The solver's path to a fit may vary.
CREATE FUNCTION difference(got jsonb, expected jsonb) RETURNS text
LANGUAGE plpgsql STRICT AS $$
DECLARE
    key text;
    place text;
BEGIN
    IF jsonb_typeof(got) = 'object' AND jsonb_typeof(expected) = 'object' THEN
        FOR key IN SELECT jsonb_object_keys((got || expected) - '{iterations, loss_history}'::text[]) LOOP
            place := difference(coalesce(got -> key, '"absent"'), coalesce(expected -> key, '"absent"'));
            IF place IS NOT NULL THEN RETURN '.' || key || place; END IF;
        END LOOP;
    ELSIF jsonb_typeof(got) = 'array' AND jsonb_typeof(expected) = 'array' THEN
        FOR i IN 0 .. greatest(jsonb_array_length(got), jsonb_array_length(expected)) - 1 LOOP
            CONTINUE WHEN got -> i = expected -> i;
            place := difference(coalesce(got -> i, '"absent"'), coalesce(expected -> i, '"absent"'));
            IF place IS NOT NULL THEN RETURN format('[%s]%s', i, place); END IF;
        END LOOP;
    ELSIF jsonb_typeof(got) = 'number' AND jsonb_typeof(expected) = 'number' THEN
        IF abs(got::float8 - expected::float8) > 1e-8 * abs(expected::float8) + 1e-11 THEN
            RETURN format(': %s for %s', got, expected);
        END IF;
    ELSIF got <> expected THEN
        RETURN format(': %s for %s', left(got::text, 60), left(expected::text, 60));
    END IF;
    RETURN NULL;
END $$;

-- Run a statement, and return its plan's fit nodes.
CREATE FUNCTION nodes(statement text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, TIMING OFF, FORMAT JSON) ' || statement INTO plan;
    RETURN jsonb_path_query_array(plan, 'strict $.** ? (@."Custom Plan Provider" == "pgfit")');
END $$;

-- A query's rows in order, and the fit nodes of that same execution.
CREATE FUNCTION outcome(query text, scan boolean, workers int, OUT result jsonb, OUT nodes jsonb)
LANGUAGE plpgsql SET pgfit.enable_scan = on SET max_parallel_workers_per_gather = 0 AS $$
BEGIN
    PERFORM set_config('pgfit.enable_scan', scan::text, true),
            set_config('max_parallel_workers_per_gather', workers::text, true);
    nodes := nodes(format('SELECT set_config(''checks.result'', coalesce(jsonb_agg(q ORDER BY q::text COLLATE "C"), ''[]'')::text, true)
                           FROM (%s OFFSET 0) q', query));
    result := current_setting('checks.result');
END $$;

-- Compare a query without the node, and with it under each limit on workers.  Returns how many rows
-- there are, and for each run how many workers its nodes launched, or "no node", and any difference.
CREATE FUNCTION compare(query text, limits int[] DEFAULT '{0, 1, 3}') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    expected record := outcome(query, false, 0);
    got record;
    workers int;
    report text := format('rows %s, workers', jsonb_array_length(expected.result));
BEGIN
    ASSERT expected.nodes = '[]', 'the setting did not turn the node off';
    FOREACH workers IN ARRAY limits LOOP
        got := outcome(query, true, workers);
        report := concat_ws(' ', report,
            coalesce((SELECT string_agg(n ->> 'Workers Launched', '+') FROM jsonb_array_elements(got.nodes) n), 'no node'),
            'DIFFERS AT ' || difference(got.result, expected.result));
    END LOOP;
    RETURN report;
END $$;

-- The comparison can fail.
SELECT compare($$SELECT (linreg_fit(d.*, 'y ~ a')).n + 1e-5 * current_setting('pgfit.enable_scan')::bool::int AS n FROM d$$, '{0}');

-- The first 200 rows are the leader's, and the last 200 are the last worker's.  Each has a level and a
-- class that no other process sees.  The last also lacks the era that most rows have, and is alone in
-- having weights that are not whole.  The commonest spelling of "yes" is not the leader's commonest.
CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE TABLE t WITH (parallel_workers = 3, autovacuum_enabled = off) AS
SELECT id, a, b, g, h, w, id % 40 AS site, y, z, k, ARRAY[a, b] AS x, b / 8 AS shift,
       (enum_range(NULL::size))[1 + id / 600] AS size,
       CASE WHEN id <= 200 THEN 'first' WHEN id > 1400 THEN 'a last' ELSE h END AS place,
       CASE WHEN id <= 200 AND id % 2 = 0 THEN 'early' WHEN id > 1400 AND id % 2 = 0 THEN 'a late' ELSE k END AS class,
       CASE WHEN id % 2 = 0 THEN 'no' WHEN id <= 500 THEN 'YES' WHEN id % 10 < 7 THEN 'Yes' ELSE ' yes' END AS spelled,
       CASE WHEN id % 11 > 0 THEN b END AS gappy, CASE WHEN id % 13 > 0 THEN g END AS gappy_g,
       CASE WHEN id > 1400 THEN w / 3::float8 ELSE w END AS share, (id > 1000)::int AS late,
       CASE WHEN id <= 1100 THEN 'old' ELSE 'new' END AS era
FROM sample(1600);
ANALYZE t;
GRANT USAGE ON SCHEMA checks TO PUBLIC;

-- EXPLAIN names each column once, however many fits read it.
SET max_parallel_workers_per_gather = 3;
EXPLAIN (COSTS OFF)
SELECT logreg_train(t.*, 'z ~ a*g', '{"weights": "w"}'), linreg_fit(t.*, 'y ~ a') FROM t WHERE id > 5;
SELECT n -> 'Columns' AS columns, n -> 'Workers Planned' AS planned, n -> 'Workers Launched' AS launched,
       (n -> 'Passes')::int > 0 AS has_passes, n -> 'Spilled' AS spilled,
       (n #> '{Plans, 0, Actual Rows}')::int AS rows, n #> '{Plans, 0, Rows Removed by Filter}' AS removed
FROM unnest(ARRAY[$$linreg_fit(t.*, 'y ~ a') FROM t WHERE id > 100$$,
                  $$logreg_train(z, x) FROM t WHERE id > 100$$,
                  $$logreg_train(z, x, '{"l2": "cv"}') FROM t WHERE id > 100$$,
                  $$logreg_train(z, x) FROM t WHERE id > 100 GROUP BY site$$]) fit,
     jsonb_array_elements(nodes('SELECT ' || fit)) n;

-- Each step of a gradient solver is one pass, however many processes make it.
SELECT max(passes) - min(passes) AS passes_for_ten_steps
FROM unnest('{10, 20}'::int[]) steps,
     CAST(nodes(format($$SELECT logreg_train(z, x, '{"solver": "gd", "tol": 0, "max_iter": %s}') FROM t$$, steps)) #> '{0, Passes}' AS int) passes;

-- Families and options.
SELECT fit, formula, options, compare(format('SELECT %s(t.*, %L, %L) FROM t', fit, formula, options))
FROM unnest('{linreg_fit, logreg_train}'::text[], '{y, z}'::text[]) f (fit, label),
     (VALUES ('a + b + g', NULL),
             ('x + place + size + spelled + factor(w)', NULL),
             ('a*place + g:h - 1', '{"reference": {"place": "a last"}, "unseen": "average"}'),
             ('gappy + gappy_g + spelled', '{"exact_text": true, "missing": ["blue"]}'),
             ('a + b + x + late', '{"errors": "none"}'),
             ('a + place + offset(shift)', NULL),
             ('a*era', NULL),
             ('a + era', '{"errors": "hc3"}'),
             ('a + era', '{"l2": 3}'),
             ('a + b + place', '{"l2": 3}'),
             ('a + b + place', '{"l1": 20, "l2": 1, "standardize": false}'),
             ('a + b + place', '{"l2": "cv"}'),
             ('a + b', '{"l1": "cv", "folds": 3, "weights": "w", "weight_type": "frequency"}'),
             ('a + place', '{"errors": "hc0"}'),
             ('a + place', '{"errors": "hc3", "weights": "w"}'),
             ('a + place', '{"cluster": "site"}'),
             ('gappy + gappy_g + x', '{"nulls": "impute"}'),
             ('a + place', '{"weights": "share"}'),
             ('a + place', '{"weights": "late", "weight_type": "sampling"}'),
             ('a + place', '{"solver": "gd", "max_iter": 20, "tol": 0}'),
             ('a + place', '{"solver": "adagrad", "max_iter": 20, "l2": 1}')) v (terms, options),
     concat(label, ' ~ ', terms) formula
ORDER BY fit;
SELECT fit, compare(format('SELECT %s FROM t', fit))
FROM unnest(ARRAY[$$logreg_train(t.*, 'z ~ a + place + era', '{"firth": true}')$$,
                  $$logreg_train(t.*, 'late ~ a + size', '{"firth": true}')$$,
                  $$logreg_train(t.*, 'class ~ a + g', '{"multinomial": true}')$$,
                  $$logreg_train(t.*, 'class ~ a + place', '{"multinomial": true, "l2": 1}')$$,
                  $$logreg_train(t.*, 'late ~ a + g', '{"positive": "0"}')$$,
                  $$logreg_train(t.*, 'spelled ~ a + g')$$,
                  $$(logreg_train(t.*, 'late ~ a + size')).status, (logreg_train(t.*, 'late ~ a + size')).extra$$,
                  $$logreg_train(true, x)$$,
                  $$logreg_train(z, ARRAY[a, gappy, a * b], '{"names": ["p", "q", "r"]}', w)$$,
                  $$linreg_fit(y, x::real[], NULL, share)$$,
                  $$linreg_fit(NULL::float8, x)$$]) fit;
SELECT compare($$SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(t.*, 'y ~ x + place + spelled') AS p FROM t) s$$);
SELECT compare($$SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(y, x) AS p FROM t GROUP BY site) s$$);

-- A large fit starts from a sample, which each process takes from its own rows.
CREATE TABLE large WITH (parallel_workers = 3) AS
SELECT z, a, b, era, CASE WHEN i = 40 THEN 'last' ELSE h END AS h FROM generate_series(1, 40) i, t ORDER BY era, i;
SELECT compare($$SELECT coef, std_err, statistics FROM (SELECT logreg_train(large.*, 'z ~ .') AS m FROM large) s,
                 LATERAL (SELECT (m).*) fields$$, '{3}');

-- Several fits share a scan.  If one needs its rows in one place, they all go there.
SELECT compare($$SELECT logreg_train(t.*, 'z ~ a + place'), linreg_fit(t.*, 'y ~ x + g'), logreg_train(z, x) AS third,
                        linreg_fit(y, x, '{"errors": "hc1"}') AS fourth FROM t$$);
SELECT compare($$SELECT logreg_train(t.*, 'z ~ a + place'), linreg_fit(t.*, 'y ~ x + g', '{"l2": "cv"}') FROM t$$);
SELECT compare($$SELECT logreg_train(z, x) FILTER (WHERE id > 1400) AS last, linreg_fit(y, x) FILTER (WHERE gappy > 0) AS part,
                        logreg_train(z, x) FILTER (WHERE id < 0) AS none, logreg_train(z, x) AS whole FROM t$$);

-- Some processes have no rows, or only rows that are skipped.
SELECT condition, compare(format($$SELECT logreg_train(t.*, 'z ~ x + gappy + g') AS plain,
                                          logreg_train(t.*, 'z ~ a + g', '{"firth": true}') AS firth,
                                          logreg_train(t.*, 'k ~ a', '{"multinomial": true, "l1": 1}') AS multinomial,
                                          linreg_fit(t.*, 'y ~ gappy + g') AS linear,
                                          linreg_fit(t.*, 'y ~ gappy + g', '{"errors": "hc3"}') AS robust
                                   FROM t WHERE %s$$, condition)) AS joint,
       compare(format($$SELECT linreg_fit(t.*, 'y ~ gappy + g', '{"cluster": "site"}') FROM t WHERE %s$$, condition)) AS relayed
FROM unnest(ARRAY['id <= 200', 'id > 1400', 'id BETWEEN 500 AND 700', 'id < 0', 'id > 1400 OR gappy IS NULL',
                  'id <= 200 OR gappy IS NULL']) condition;
CREATE TABLE empty (LIKE t) WITH (parallel_workers = 3);
SELECT compare($$SELECT logreg_train(z, x) FROM empty$$) AS whole,
       compare($$SELECT site, logreg_train(z, x) FROM empty GROUP BY site$$) AS grouped;

-- Bad input is refused alike, even where it takes two processes' rows to see it.
CREATE FUNCTION failure_with(query text, scan boolean, workers int) RETURNS text
LANGUAGE plpgsql SET pgfit.enable_scan = on SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    plan text;
BEGIN
    PERFORM set_config('pgfit.enable_scan', scan::text, true),
            set_config('max_parallel_workers_per_gather', workers::text, true);
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    ASSERT (plan ~ ('"pgfit".*"Workers Planned": ' || workers)) = scan, plan;
    RETURN failure('%s', query);
END $$;
SELECT DISTINCT i, failure_with(format('SELECT %s FROM t', fit), scan, workers)
FROM unnest(ARRAY[$$logreg_train(z, ARRAY[1 / (id - 1500)])$$,
                  $$logreg_train(z, ARRAY[CASE WHEN id = 1500 THEN 'NaN' ELSE a END])$$,
                  $$linreg_fit(y, x, NULL, 1500 - id)$$,
                  $$logreg_train(t.*, 'size ~ a')$$,
                  $$logreg_train(t.*, 'z ~ gappy', '{"nulls": "error"}')$$]) WITH ORDINALITY f (fit, i),
     (VALUES (false, 0), (true, 0), (true, 3)) v (scan, workers)
ORDER BY 1, 2;
SELECT DISTINCT failure_with(format('SELECT %s FROM t WHERE id <= 200 OR id > 1400', fit), scan, workers)
FROM unnest(ARRAY['linreg_fit(y, x[:1 + late])', 'logreg_train(z, x[:1 + late])', $$logreg_train(z, x[:1 + late], '{"l2": "cv"}')$$]) fit,
     (VALUES (false, 0), (true, 0), (true, 3)) v (scan, workers);

-- Keys of many types.  Equal values need not have equal bytes, and NULL is a group.
CREATE DOMAIN code AS int;
CREATE TABLE keyed WITH (parallel_workers = 3) AS
SELECT id, y, z, x, n::int2 AS small, n, n * 4294967296 AS big, n::code AS code, n / 4::float8 * (id % 2 * 2 - 1) AS float,
       round(n, id % 3) AS number, n::text AS text, n::char(4) AS padded, date '2000-01-01' + n AS day,
       timestamptz '2000-01-01 UTC' + n * interval '1 hour' AS time, md5(n::text)::uuid AS uuid, ARRAY[n, 1] AS array,
       CASE WHEN id % 2 = 0 THEN n * interval '1 day' ELSE n * interval '24 hours' END AS span, to_jsonb(n) AS json,
       n::text::name AS name, n::bit(8) AS bits, n > 0 AS flag, CASE WHEN n <> 3 THEN size END AS size
FROM t, LATERAL (SELECT nullif(id % 41 - 20, 20) AS n) v WHERE id <= 820;
ALTER TABLE keyed ADD PRIMARY KEY (id);
ANALYZE keyed;
SELECT key, compare(format('SELECT linreg_fit(y, x) FROM keyed GROUP BY %s', key), '{0, 3}')
FROM unnest(ARRAY['small', 'n', 'big', 'code', 'float', 'number', 'text', 'padded', 'day', 'time', 'uuid', '"array"', 'span',
                  'json', 'name', 'flag', 'size', 'n, size', 'text, flag, z', 'n + 1', 'coalesce(n, -1)',
                  'text COLLATE "C"', 'n, n', 'tableoid']) key;
SELECT rest, compare('SELECT ' || rest)
FROM unnest(ARRAY[$$n, text, "array", logreg_train(z, x, '{"l2": 1}'), linreg_fit(k.*, 'y ~ x + z') FROM keyed k GROUP BY 1, 2, 3$$,
                  $$k, (linreg_fit(y, x)).n FROM keyed k WHERE n > 17 GROUP BY id$$,
                  $$id, text, linreg_fit(y, x) FROM keyed WHERE n > 17 GROUP BY id$$,
                  $$n, linreg_fit(y, x) FROM keyed WHERE n = 3 GROUP BY n$$,
                  $$site + 1, linreg_fit(t.*, 'y ~ gappy + g', '{"nulls": "impute", "cluster": "w"}') FROM t GROUP BY site$$,
                  $$site FROM t GROUP BY site HAVING (linreg_fit(y, x)).coef[2] > 2$$,
                  $$site FROM t GROUP BY site HAVING (linreg_fit(y, x)).n > (SELECT count(*) + 32 FROM d WHERE d.id < t.site)$$,
                  $$linreg_fit(y, x) FROM t HAVING (logreg_train(z, x)).n < 0$$,
                  $$site, linreg_fit(y, x) FILTER (WHERE site > 9), logreg_train(z, x, '{"l2": 1}') FILTER (WHERE late = 1) FROM t GROUP BY site$$,
                  $$site, rank() OVER (ORDER BY (linreg_fit(y, x)).loss, site) FROM t GROUP BY site$$,
                  $$site, unnest((linreg_fit(y, x)).terms) FROM t GROUP BY site$$,
                  $$site, linreg_fit(y, x) FROM t GROUP BY site ORDER BY site DESC LIMIT 3$$]) rest;

-- More groups than the planner expects are fitted a slice at a time, with a scan for each.
CREATE TABLE crowd WITH (parallel_workers = 3, autovacuum_enabled = off) AS
SELECT i % 3000 AS n, 'key ' || i % 3000 AS text, i * i % 13 AS y, ARRAY[i / 3000] AS x FROM generate_series(1, 12000) i;
ALTER TABLE crowd ALTER n SET (n_distinct = 40), ALTER text SET (n_distinct = 40);
ANALYZE crowd;
BEGIN;
SET LOCAL work_mem = '64kB';
SET LOCAL pgfit.work_mem = '256kB';
SELECT key, compare(format('SELECT %s, (m).n, (m).coef FROM (SELECT %1$s, linreg_fit(y, x) AS m FROM crowd GROUP BY 1) s', key), '{0, 3}')
FROM unnest('{n, text}'::text[]) key;
SET LOCAL max_parallel_workers_per_gather = 0;
SELECT pg_stat_get_xact_numscans('crowd'::regclass) AS scans_before \gset
SELECT count(m) FROM (SELECT linreg_fit(y, x) AS m FROM crowd GROUP BY n) s;
SELECT pg_stat_get_xact_numscans('crowd'::regclass) - :scans_before > 2 AS was_split;
COMMIT;

-- What the node cannot do is left to the server.
SELECT rest, compare('SELECT ' || rest, '{3}')
FROM unnest(ARRAY[$$logreg_train(z, x), count(*) FROM t$$,
                  $$logreg_train(z, x ORDER BY id) FROM t$$,
                  $$logreg_train(DISTINCT z, x) FROM t$$,
                  $$logreg_train(z, x) FROM t GROUP BY ROLLUP (h)$$,
                  $$logreg_train(z, x) FROM t GROUP BY unnest(ARRAY[late, 2])$$,
                  $$logreg_train(z, x) FROM t GROUP BY late + (random() < 0)::int$$,
                  $$logreg_train(z, x, jsonb_build_object('l2', late)) FROM t GROUP BY late$$,
                  $$logreg_train(z, ARRAY[1 / b]) FILTER (WHERE b <> 0) FROM t$$,
                  $$logreg_train(z, x) FROM t TABLESAMPLE BERNOULLI (50) REPEATABLE (1)$$,
                  $$logreg_train(t.z, t.x) FROM t JOIN d USING (id)$$,
                  $$logreg_train(z, x) FROM t WHERE now() IS NULL$$,
                  $$linreg_fit(y, x) FROM keyed GROUP BY bits$$,
                  $$linreg_fit(y, x) FROM keyed WHERE id = 7$$]) rest;

-- An index that finds a few of the rows is better than the node, even if they are on many pages.
CREATE TABLE indexed WITH (parallel_workers = 3) AS SELECT z, a, b, id % 400 AS key FROM t, generate_series(1, 15);
CREATE INDEX ON indexed (key);
ANALYZE indexed;
SELECT keys, compare(format('SELECT logreg_train(z, ARRAY[a, b]) FROM indexed WHERE key < %s', keys), '{3}')
FROM unnest('{4, 300}'::int[]) keys;

-- Columns that were dropped or added.  The oldest rows lack the new columns, defaults included.
CREATE TABLE altered WITH (parallel_workers = 3) AS SELECT g AS gone, y, id, h AS gone_too, z, a FROM t WHERE id <= 800;
ALTER TABLE altered DROP gone, DROP gone_too, ADD b float8 DEFAULT 2.5, ADD g text DEFAULT 'old', ADD site int DEFAULT -1, ADD w int;
INSERT INTO altered SELECT y, id, z, a, b, g, site, w FROM t WHERE id > 800;
ANALYZE altered;

-- A generated column is stored, or from PostgreSQL 18 on is computed as it is read.
SELECT CASE WHEN current_setting('server_version_num')::int < 180000 THEN 'STORED' ELSE 'VIRTUAL' END AS kind \gset
CREATE TABLE derived (gone int, id int, y float8, z boolean, a float8, b float8 GENERATED ALWAYS AS (a * a) :kind, g text, site int)
WITH (parallel_workers = 3);
ALTER TABLE derived DROP gone;
INSERT INTO derived (id, y, z, a, g, site) SELECT id, y, z, a, g, site FROM t;
ANALYZE derived;

-- Partitions and children whose columns are in other orders.
CREATE TABLE parted (id int, y float8, z boolean, a float8, b float8, g text, site int) PARTITION BY RANGE (id);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES FROM (1) TO (501) WITH (parallel_workers = 3);
CREATE TABLE part_2 (gone text, site int, g text, b float8, a float8, z boolean, y float8, id int);
ALTER TABLE part_2 DROP gone;
ALTER TABLE parted ATTACH PARTITION part_2 FOR VALUES FROM (501) TO (1001);
CREATE TABLE part_3 (g text, a float8, y float8, b float8, id int, site int, z boolean) PARTITION BY LIST (z);
ALTER TABLE parted ATTACH PARTITION part_3 FOR VALUES FROM (1001) TO (2001);
CREATE TABLE part_3_true PARTITION OF part_3 FOR VALUES IN (true) WITH (parallel_workers = 3);
CREATE TABLE part_3_false PARTITION OF part_3 FOR VALUES IN (false);
CREATE TABLE part_4 PARTITION OF parted FOR VALUES FROM (2001) TO (3001);
ALTER TABLE part_2 SET (parallel_workers = 3);
INSERT INTO parted SELECT id, y, z, a, b, g, site FROM t;
CREATE TABLE parent WITH (parallel_workers = 3) AS SELECT * FROM parted WHERE id <= 700;
CREATE TABLE child (extra text, LIKE part_3);
ALTER TABLE child INHERIT parent;
INSERT INTO child SELECT 'extra', g, a, y, b, id, site, z FROM t WHERE id > 700;

-- Values that are compressed in their rows, or stored out of line with or without compression.
CREATE TABLE toasted WITH (parallel_workers = 3, toast_tuple_target = 128) AS
SELECT id, y, z, a, b, g, site, x, g AS plain_g, x AS plain_x FROM t WITH NO DATA;
ALTER TABLE toasted ALTER plain_g SET STORAGE EXTERNAL, ALTER plain_x SET STORAGE EXTERNAL;
INSERT INTO toasted
SELECT id, y, z, a, b, long_g, site, long_x, CASE WHEN id > 150 THEN long_g ELSE g END, long_x
FROM t, repeat(g, 1 + id % 2 * 1000) long_g, array_cat(x, array_fill(0::float8, '{20}')) long_x WHERE id <= 400;
SELECT count(pg_column_compression(g)) > 0 AS has_compressed,
       (SELECT pg_relation_size(reltoastrelid) > 0 FROM pg_class WHERE oid = 'toasted'::regclass) AS has_out_of_line
FROM toasted;
CREATE TABLE squeezed WITH (parallel_workers = 3) AS
SELECT y, z, repeat(g, 1000) AS g, x || array_fill(0::float8, '{260}') AS x FROM t WHERE id <= 200;
SELECT count(pg_column_compression(g)) AS texts, count(pg_column_compression(x)) AS arrays FROM squeezed;

CREATE VIEW renamed AS SELECT site, g, b, a, z, y, id FROM t;
CREATE VIEW computed AS SELECT id, y * 2 AS y, NOT z AS z, ln(a + 1) AS a, b::real AS b, upper(g)::varchar AS g, site FROM t WHERE w > 1;
CREATE VIEW stacked AS
SELECT id, y, z, a, b, g, site FROM parted UNION ALL SELECT id, y + 1, z, b, a, 'other', site FROM t;
CREATE MATERIALIZED VIEW kept WITH (parallel_workers = 3) AS SELECT * FROM renamed;
CREATE TEMP TABLE private WITH (parallel_workers = 3) AS SELECT * FROM renamed;
ANALYZE parted, parent, child, toasted, squeezed, kept, private;

SELECT source, compare(format($$SELECT logreg_train(s.*, 'z ~ a + b + g'), linreg_fit(s.*, 'y ~ . - id') FROM %s s$$, source)) AS whole,
       compare(format($$SELECT site, linreg_fit(s.*, 'y ~ a + b') FROM %s s GROUP BY site$$, source)) AS grouped
FROM unnest(ARRAY['altered', 'derived', 'parted', 'parent', 'ONLY parent', 'renamed', 'computed', 'kept', 'private',
                  '(SELECT * FROM parted WHERE id > 1000)', '(SELECT id, z, y, a, 1 AS b, g, site FROM t)']) source;
SELECT rest, compare('SELECT ' || rest)
FROM unnest(ARRAY[$$logreg_train(z, ARRAY[a, b]), linreg_fit(y, ARRAY[a, b]) FROM stacked WHERE id > 600$$,
                  $$g, site, linreg_fit(y, ARRAY[a, b]) FROM stacked GROUP BY g, site$$,
                  $$linreg_fit(s.*, 'y ~ a + g') FROM stacked s$$,
                  $$linreg_fit(ROW(y, a, g), 'f1 ~ .') FROM t$$,
                  $$linreg_fit(s.*, 'y ~ a') FROM t s (p, q)$$,
                  $$linreg_fit(s.*, 'y ~ a') FROM parted s WHERE s IS NOT NULL AND tableoid <> 'part_2'::regclass AND ctid > '(0, 9)'$$,
                  $$logreg_train(s.*, 'z ~ x + g'), linreg_fit(s.*, 'y ~ plain_x + plain_g') FROM toasted s$$,
                  $$linreg_fit(s.*, 'y ~ plain_x + plain_g', '{"cluster": "site"}') FROM toasted s$$,
                  $$site, md5(plain_g), (linreg_fit(y, plain_x)).n FROM toasted GROUP BY site, plain_g$$,
                  $$(m).n, (m).terms, (m).coef FROM (SELECT linreg_fit(s.*, 'y ~ x + g', '{"errors": "none"}') AS m FROM squeezed s) f$$,
                  $$md5(g), (linreg_fit(y, x[:2])).coef FROM squeezed GROUP BY g$$]) rest;

-- Rescans, with parameters in quals, targets and subplans.
SELECT rest, compare('SELECT ' || rest)
FROM unnest(ARRAY[$$i, (SELECT logreg_train(z, x) FROM t WHERE w = i) FROM generate_series(0, 2) i$$,
                  $$i, m FROM generate_series(1, 2) i, LATERAL (SELECT linreg_fit(y * i, x) AS m FROM t GROUP BY site) f$$,
                  $$i, (SELECT linreg_fit(y, x) FROM t WHERE id < 0 OR id IN (SELECT id * i FROM d)) FROM generate_series(1, 3) i$$,
                  $$i, (SELECT linreg_fit(y, x) FROM t WHERE id > (SELECT max(id) * i FROM d)) FROM generate_series(1, 3) i$$,
                  $$i, (SELECT linreg_fit(y, ARRAY[a]) FROM parent WHERE id NOT IN (SELECT id * i FROM d)) FROM generate_series(1, 3) i$$,
                  $$i, (SELECT (linreg_fit(y, x)).n FROM t HAVING (linreg_fit(y, x)).n > 1000 * i) FROM generate_series(1, 2) i$$,
                  $$i, (SELECT linreg_fit(y, ARRAY[a]) FROM parted WHERE id > 500 * i) FROM generate_series(1, 3) i$$,
                  $$linreg_fit(y, x) FROM t WHERE a > (SELECT avg(a) FROM d)$$,
                  $$linreg_fit(y, x) FROM t WHERE y > linreg_predict((SELECT linreg_fit(y, x) FROM t), x)$$]) rest;

-- A generic plan takes each execution's parameters, and prunes partitions as it starts.
CREATE FUNCTION plain(query text) RETURNS jsonb LANGUAGE sql AS 'SELECT result FROM outcome(query, false, 0)';
SET plan_cache_mode = force_generic_plan;
PREPARE generic(int, text[]) AS
SELECT set_config('checks.model', jsonb_build_array(to_jsonb(q))::text, true)
FROM (SELECT logreg_train(p.*, 'z ~ a + g') FROM parted p WHERE id > $1 AND g <> ALL ($2)) q;
CREATE FUNCTION execute_generic(first int, levels text[], OUT launched jsonb, OUT pruned jsonb, OUT differs text)
LANGUAGE plpgsql AS $$
DECLARE
    node jsonb := nodes(format('EXECUTE generic(%L, %L)', first, levels)) -> 0;
    got jsonb := current_setting('checks.model');
BEGIN
    launched := node -> 'Workers Launched';
    pruned := node #> '{Plans, 0, Subplans Removed}';
    differs := difference(got, plain(format($q$SELECT logreg_train(p.*, 'z ~ a + g') FROM parted p
                                               WHERE id > %L AND g <> ALL (%L)$q$, first, levels)));
END $$;
SELECT first, e.* FROM (VALUES (0, '{}'::text[]), (600, '{red}'), (1100, '{blue}'), (5000, '{}'), (NULL, NULL)) v (first, levels),
     execute_generic(first, levels) e;
ALTER TABLE parted ADD added int;
SELECT * FROM execute_generic(0, '{}');
SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE name = 'generic';
RESET plan_cache_mode;

-- Statements that write have workers too, and do not see their own rows.
SET pgfit.enable_scan = off;
CREATE TABLE expected AS SELECT site, logreg_train(t.*, 'z ~ a', '{"l2": 1}') AS m FROM t GROUP BY site;
RESET pgfit.enable_scan;
SELECT nodes(statement) #> '{0, Workers Launched}' AS launched
FROM unnest(ARRAY[$$CREATE TABLE models AS SELECT site, logreg_train(t.*, 'z ~ a', '{"l2": 1}') AS m FROM t GROUP BY site$$,
                  $$INSERT INTO models SELECT site, logreg_train(t.*, 'z ~ a', '{"l2": 1}') FROM t GROUP BY site$$,
                  $$INSERT INTO models VALUES (3, NULL), (4, (SELECT logreg_train(t.*, 'z ~ a', '{"l2": 1}') FROM t WHERE site = 4))$$,
                  $$UPDATE models SET m = (SELECT logreg_train(t.*, 'z ~ a', '{"l2": 1}') FROM t WHERE site = models.site) WHERE site = 3$$]) statement;
SELECT count(*), bool_and(same_fit(models.m, expected.m)) FROM models JOIN expected USING (site);
BEGIN;
SELECT nodes($$INSERT INTO t (id, y, x) SELECT -(SELECT (linreg_fit(y, x)).n FROM t WHERE id <> (SELECT i)), 0, '{0, 0}'
               FROM generate_series(1, 3) i$$) #> '{0, Workers Launched}' AS launched;
SELECT id FROM t WHERE id < 0;

-- Workers see the transaction's own writes, as of the command's snapshot.
UPDATE t SET y = y + a WHERE id % 5 = 0;
SAVEPOINT undone;
DELETE FROM t WHERE id % 2 = 0;
ROLLBACK TO undone;
UPDATE t SET y = y + b WHERE id % 10 = 0;
DELETE FROM t WHERE id % 15 = 0;
SELECT compare($$SELECT linreg_fit(y, x), logreg_train(z, x) FROM t$$);
EXPLAIN (COSTS OFF) DECLARE fits SCROLL CURSOR FOR SELECT (linreg_fit(y, x)).n FROM t;
DECLARE fits SCROLL CURSOR FOR SELECT (linreg_fit(y, x)).n FROM t;
SELECT count(*) FROM t;
DELETE FROM t WHERE id % 2 = 0;
FETCH ALL fits;
FETCH BACKWARD fits;
ROLLBACK;

-- Between a cursor's fetches the workers have gone, so the transaction can write.
BEGIN;
EXPLAIN (COSTS OFF) DECLARE fits CURSOR WITH HOLD FOR SELECT (linreg_fit(y, x)).n FROM t GROUP BY site;
DECLARE fits CURSOR WITH HOLD FOR SELECT (linreg_fit(y, x)).n FROM t GROUP BY site;
DECLARE unread CURSOR WITH HOLD FOR SELECT (logreg_train(z, x)).n FROM t;
SAVEPOINT fetching;
FETCH 2 fits;
ROLLBACK TO fetching;
DELETE FROM models;
MOVE 36 fits;
COMMIT;
FETCH ALL fits;
FETCH ALL unread;
CLOSE ALL;

-- Functions that workers must not run keep the scan in the leader.  One that they may run can fit too.
CREATE FUNCTION unsafe(id int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN id > 9; END';
CREATE FUNCTION nested(id int) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN id % 500 = 1 THEN (SELECT (logreg_train(z, x)).n FROM checks.t) <> 1600 ELSE true END;
END $$;
SELECT condition, compare('SELECT logreg_train(z, x) FROM t WHERE ' || condition)
FROM unnest('{unsafe(id), nested(id)}'::text[]) condition;

-- The server may have no workers to give, or fewer than were planned.
SET max_parallel_workers = 0;
SELECT compare($$SELECT logreg_train(z, x) FROM t$$, '{3}') AS joint,
       compare($$SELECT linreg_fit(y, x, '{"l2": "cv"}') FROM t$$, '{3}') AS relayed,
       compare($$SELECT site, linreg_fit(y, x) FROM t GROUP BY site$$, '{3}') AS grouped;
SET max_parallel_workers = 2;
-- The last query's workers may still count against that limit, so the number that start varies.
SELECT regexp_replace(compare(query, '{3}'), 'workers [012]$', 'at most 2 workers') AS compared
FROM unnest(ARRAY[$$SELECT logreg_train(z, x) FROM t$$, $$SELECT linreg_fit(y, x, '{"l2": "cv"}') FROM t$$,
                  $$SELECT site, linreg_fit(y, x) FROM t GROUP BY site$$]) query;
RESET max_parallel_workers;

-- Row security.  The query's own quals and targets would fail on the rows that the policy hides.
CREATE ROLE regress_pgfit_analyst;
GRANT SELECT ON t, parent, d TO regress_pgfit_analyst;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (site > 0 AND length(current_user || g) > 24);
CREATE POLICY listed ON parent USING (site IN (SELECT id FROM d));
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM kept WHERE site > 0;
GRANT SELECT ON barrier TO regress_pgfit_analyst;
GRANT SELECT (y, a) ON altered TO regress_pgfit_analyst;
SET ROLE regress_pgfit_analyst;
SELECT count(*) AS visible, (SELECT (linreg_fit(y, x)).n FROM t) AS fitted FROM t;
SELECT rest, compare('SELECT ' || rest)
FROM unnest(ARRAY[$$logreg_train(z, ARRAY[a / site]) FROM t WHERE 40 / site > 1$$,
                  $$site, linreg_fit(t.*, 'y ~ a + g') FROM t GROUP BY site$$,
                  $$linreg_fit(p.*, 'y ~ a + g') FROM parent p WHERE 40 / site > 1$$,
                  $$linreg_fit(y, ARRAY[a]) FROM barrier WHERE 40 / site > 1$$,
                  $$linreg_fit(y, ARRAY[a]) FROM altered$$]) rest;

-- A whole row needs the right to every column, though the node reads only some.  Each aggregate needs
-- the right to execute it, though the node never does.
SELECT failure($$SELECT linreg_fit(s.*, 'y ~ a') FROM altered s$$) AS whole_row,
       failure($$SELECT linreg_fit(y, ARRAY[b]) FROM altered$$) AS other_column;
RESET ROLE;
SELECT compare($$SELECT linreg_fit(s.*, 'y ~ a') FROM altered s$$, '{3}') AS whole_row,
       compare($$SELECT linreg_fit(y, x), logreg_train(t.*, 'z ~ a') FROM t$$, '{3}') AS two_fits;
BEGIN;
REVOKE EXECUTE ON FUNCTION logreg_train(record, text) FROM PUBLIC;
SET LOCAL ROLE regress_pgfit_analyst;
SELECT failure($$SELECT linreg_fit(y, x), logreg_train(t.*, 'z ~ a') FROM t$$);
ROLLBACK;
ALTER TABLE t DISABLE ROW LEVEL SECURITY;

-- Without the node, a linear fit is split into partial aggregates only if its options allow.
CREATE FUNCTION is_split(query text) RETURNS boolean
LANGUAGE plpgsql SET pgfit.enable_scan = off SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0
SET min_parallel_table_scan_size = 0 SET enable_parallel_append = off
SET enable_partitionwise_aggregate = on SET enable_partitionwise_join = on AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    IF plan !~ '"Partial Mode": "Partial"' THEN
        EXECUTE query;
    END IF;
    RETURN plan ~ '"Partial Mode": "Partial"';
END $$;
SELECT options, string_agg(is_split(format(query, format($$linreg_fit(p.*, 'y ~ a', %s)$$, options)))::text, ' ' ORDER BY i) AS split
FROM unnest(ARRAY[$$'{"l2": 1}'$$, $$'{"errors": "hc1"}'$$, $$'{"cluster": "site"}'$$, $$'{"l2": "cv"}'$$, $$'{"nulls": "impute"}'$$,
                  $$'{"weights": "id", "weight_type": "sampling"}'$$, $$(SELECT '{"errors": "hc1"}'::jsonb)$$]) WITH ORDINALITY o (options, n),
     unnest(ARRAY['SELECT %s FROM t p',
                  'SELECT %s FROM t p JOIN kept USING (id)',
                  'SELECT %s FROM parted p',
                  'SELECT %s FROM parted p JOIN parted q USING (id) GROUP BY p.g',
                  'SELECT %s FROM part_3 p GROUP BY z',
                  'SELECT count(*) FROM t p GROUP BY g HAVING (%s).n > 0']) WITH ORDINALITY q (query, i)
GROUP BY n, options ORDER BY n;

-- Seeded combinations of a source, a condition, a grouping and two fits.
CREATE FUNCTION pick(seed int, VARIADIC choices text[]) RETURNS text
LANGUAGE sql AS $$SELECT choices[1 + get_byte(sha256(convert_to(seed || choices[1], 'UTF8')), 0) % cardinality(choices)]$$;
CREATE TABLE drawn AS
SELECT query, compare(query, ARRAY[pick(seed, '0', '1', '2', '3')::int]) AS report
FROM generate_series(1, 60) seed,
     pick(seed, 'NULL', 'NULL', 'site', 'id / 400', 'site % 2 = 0') key,
     format('SELECT %s AS key, %s AS first, %s %s AS second FROM %s s WHERE %s %s', key,
            pick(seed, $$logreg_train(s.*, 'z ~ a + g', '{"l2": 0.5}')$$, $$logreg_train(z, ARRAY[a, b], '{"l1": 0.5, "l2": 0.5}')$$,
                 $$linreg_fit(s.*, 'y ~ a + g + offset(b)', '{"l2": 1, "weights": "id"}')$$, $$linreg_fit(y + site, ARRAY[a])$$),
            pick(seed, $$linreg_fit(s.*, 'y ~ a')$$, $$linreg_fit(s.*, 'y ~ a', '{"errors": "hc1"}')$$,
                 $$linreg_fit(s.*, 'y ~ a + g', '{"nulls": "impute", "l2": 1}')$$, $$logreg_train(s.*, 'g ~ a', '{"multinomial": true, "l2": 1}')$$),
            pick(seed, '', '', 'FILTER (WHERE id % 7 > 0)'),
            pick(seed, 't', 'altered', 'parted', 'parent', 'renamed', 'kept', 'private', 'toasted'),
            pick(seed, 'true', 'id > 300', 'id % 1000 < 250', $$g <> 'red' OR b > 0$$, 'site = ANY (''{4, 8, 12}'')'),
            CASE WHEN key <> 'NULL' THEN 'GROUP BY 1' END) query;
SELECT count(*), count(*) FILTER (WHERE report ~ 'workers [1-3]') > 15 AS many_had_workers FROM drawn;
SELECT * FROM drawn WHERE report !~ '^rows [1-9]\d*, workers \d$';

-- Every family of glm_fit, and cbind(), for all the rows and by group.
CREATE TABLE outcomes WITH (parallel_workers = 3) AS
SELECT id / 151 AS part, a, g, w, site, y, exp(y / 9) AS amount, (w * z::int + 9 * (y > 12)::int) AS visits FROM sample(6000);
ANALYZE outcomes;
SELECT label, options, compare(format('SELECT %s FROM outcomes t', call), '{0, 3}') AS whole,
       compare(format('SELECT %s FROM outcomes t GROUP BY part', call), '{3}') AS grouped
FROM (VALUES ('visits', '{"family": "poisson"}'::jsonb), ('visits', '{"family": "quasipoisson", "errors": "hc3"}'),
             ('visits', '{"family": "negative_binomial"}'), ('visits', '{"family": "tweedie", "cluster": "site"}'),
             ('amount', '{"family": "gamma", "weights": "w"}'), ('y', '{"family": "gaussian"}'),
             ('amount', '{"family": "gaussian", "link": "log"}'),
             ('cbind(visits, site)', '{"family": "binomial", "link": "probit", "weights": "w"}'),
             ('cbind(visits, 13 - visits)', '{"weights": "w"}'), ('cbind(visits, site)', '{"cluster": "site"}')) f (label, options),
     format('%s(t.*, %L, %L)', CASE WHEN options ? 'family' THEN 'glm_fit' ELSE 'logreg_train' END,
            label || ' ~ a + g + offset(a / 9)', options) call;

-- A gaussian fit is the linear one, in the node and out of it.
SELECT scan, workers, options, outcome.result
FROM (VALUES (false, 0), (true, 0), (true, 3)) p (scan, workers),
     unnest('{"{}", "{\"weights\": \"w\", \"errors\": \"hc1\"}", "{\"l2\": 50}"}'::jsonb[]) options,
     outcome(format($$SELECT near((m).coef, (l).coef, 1e-8) AND near((m).std_err, (l).std_err, 1e-8) AS same
                      FROM (SELECT glm_fit(t.*, %L, %L) AS m, linreg_fit(t.*, %1$L, %3$L) AS l FROM outcomes t) s$$,
                    'y ~ a + g + offset(site)', options || '{"family": "gaussian"}', options), scan, workers);

DROP SCHEMA checks CASCADE;
DROP ROLE regress_pgfit_analyst;
