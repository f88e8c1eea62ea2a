-- The node that supplies t.* changes no result, and fetches no long value that is not read.
\set ECHO none
\i sql/common.psql

SET client_min_messages = error;

-- A table with a history: a dropped column, a default that old rows lack, NULLs, and long values
-- that are in line, compressed or out of line.  Some of the short category g are out of line too.
CREATE TABLE aged AS SELECT id, y AS dropped, ''::text AS note, a, nullif(b, 1) AS b, g, y, z, w, site FROM sample(400);
ALTER TABLE aged DROP dropped, ADD late float8 DEFAULT 2, ALTER note SET STORAGE external;
INSERT INTO aged SELECT id + 400, repeat(h, (ARRAY[1, 1800, 5000])[1 + id % 3]), a, b, g, y, z, w, site, w FROM sample(800);
ALTER TABLE aged ADD PRIMARY KEY (id);
CREATE TABLE sites AS SELECT site, linreg_fit(t.*, 'y ~ a + b + g + late') AS model FROM aged t GROUP BY site;
SELECT linreg_fit(t.*, 'y ~ a + b + g + late') AS l, linreg_fit(t.*, 'y ~ a + site', '{"weights": "w"}') AS weighted,
       logreg_train(t.*, 'z ~ a + g') AS m
FROM aged t \gset
CREATE TABLE literals AS SELECT format('%L::linreg_model', :'l') AS l, format('%L::logreg_model', :'m') AS m,
                                format('%L::linreg_model', :'weighted') AS weighted;

-- Partitions of two levels whose columns lie differently, and a child that has one more
CREATE TABLE parted (LIKE aged INCLUDING STORAGE) PARTITION BY RANGE (id);
CREATE TABLE alike PARTITION OF parted FOR VALUES FROM (1) TO (400);
CREATE TABLE upper (late float8, site int, w int, z boolean, y float8, g text, b float8, a float8, note text, id int NOT NULL)
    PARTITION BY RANGE (id);
CREATE TABLE reversed PARTITION OF upper FOR VALUES FROM (400) TO (800);
CREATE TABLE holed (LIKE aged INCLUDING STORAGE);
ALTER TABLE holed DROP a, ADD a float8;
ALTER TABLE reversed ALTER note SET STORAGE external;
ALTER TABLE upper ATTACH PARTITION holed FOR VALUES FROM (800) TO (2000);
ALTER TABLE parted ATTACH PARTITION upper FOR VALUES FROM (400) TO (2000);
INSERT INTO parted SELECT * FROM aged;
CREATE INDEX ON parted (id);
CREATE TABLE elder (LIKE aged INCLUDING STORAGE);
CREATE TABLE younger (more text DEFAULT 'more') INHERITS (elder);
INSERT INTO elder SELECT * FROM aged WHERE id % 2 = 0;
INSERT INTO younger SELECT * FROM aged WHERE id % 2 = 1;
ANALYZE aged, sites, parted, elder, younger;

-- The node lists its columns only if it expects enough rows, so the estimates must not change by chance.
ALTER TABLE aged SET (autovacuum_enabled = off);
ALTER TABLE alike SET (autovacuum_enabled = off);
ALTER TABLE reversed SET (autovacuum_enabled = off);
ALTER TABLE holed SET (autovacuum_enabled = off);

-- In a query, $l, $m and $weighted stand for those models as literals.
CREATE FUNCTION filled(query text) RETURNS text LANGUAGE sql AS $$
    SELECT replace(replace(replace(query, '$l', l), '$m', m), '$weighted', weighted) FROM literals
$$;
CREATE FUNCTION plan_lines(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE 'EXPLAIN (COSTS OFF) ' || filled(query);
END $$;
CREATE FUNCTION plan(query text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT regexp_replace(line, '''\(.*\)''::\w+_model', 'MODEL') FROM plan_lines(query) line
$$;
CREATE FUNCTION long_values_fetched() RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(pg_stat_get_xact_tuples_fetched(indexrelid)) FROM pg_class c JOIN pg_index ON indrelid = reltoastrelid
    WHERE relname IN ('aged', 'alike', 'reversed', 'holed', 'elder', 'younger', 'spelled')
$$;

-- Run a query with the node and without it, and undo what it did.
CREATE FUNCTION compare(query text, OUT nodes int, OUT nrows int, OUT same boolean, OUT fetches boolean)
LANGUAGE plpgsql AS $$
DECLARE
    results text[];
    expected text[];
    before numeric;
    enabled text;
BEGIN
    query := format('WITH q AS MATERIALIZED (%s) SELECT array_agg(q::text ORDER BY q::text) FROM q', query);
    FOREACH enabled IN ARRAY '{off,on}'::text[] LOOP
        expected := results;
        BEGIN
            PERFORM set_config('pgfit.enable_scan', enabled, true);
            nodes := (SELECT count(*) FROM plan(query) line WHERE line ~ 'pgfit rows');
            ASSERT enabled = 'on' OR nodes = 0;
            before := long_values_fetched();
            EXECUTE filled(query) INTO results;
            fetches := long_values_fetched() > before;
            RAISE SQLSTATE 'UNDO1';
        EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
        END;
    END LOOP;
    nrows := cardinality(results);
    same := results = expected;
END $$;

-- Each function, in each place, on each kind of table
CREATE TABLE shapes (name text, query text);
INSERT INTO shapes VALUES
    ('target', 'SELECT id, linreg_predict($l, t.*), ctid, tableoid FROM %s t'),
    ('all functions', 'SELECT logreg_predict($m, t.*), logreg_predict($m, t.*, false), logreg_classify($m, t.*),
        logreg_classify($m, t.*, 0.3), logreg_interval($m, t.*), linreg_interval($l, t.*) FROM %s t'),
    ('named', 'SELECT linreg_predict(x => t.*, model => $l) FROM %s t'),
    ('explain', 'SELECT id, linreg_explain($l, t.*) FROM %s t'),
    ('lateral', 'SELECT id, e.* FROM %s t, logreg_explain($m, t.*) e'),
    ('filter', 'SELECT id FROM %s t WHERE site > 1 AND linreg_predict($l, t.*) > 5 AND sqrt(a) + sqrt(w) + 1 > 4'),
    ('gate', 'SELECT linreg_predict($l, t.*) FROM %s t WHERE now() > ''2000-01-01'''),
    ('order', 'SELECT id FROM %s t ORDER BY linreg_predict($l, t.*), id LIMIT 9'),
    ('sample', 'SELECT linreg_predict($l, t.*) FROM %s t TABLESAMPLE bernoulli (50) REPEATABLE (1)'),
    ('one row', 'SELECT linreg_predict($l, t.*) FROM %s t WHERE id = 402'),
    ('tids', 'SELECT linreg_predict($l, t.*) FROM %s t WHERE ctid < ''(1,0)'''),
    ('sub-select', 'SELECT linreg_predict((SELECT model FROM sites WHERE site = 1), t.*) FROM %s t'),
    ('correlated', 'SELECT (SELECT linreg_predict(model, t.*) FROM sites s WHERE s.site = t.site) FROM %s t'),
    ('join', 'SELECT id, linreg_predict(model, t.*) FROM %s t JOIN sites USING (site)'),
    ('outer join', 'SELECT i, linreg_predict($l, t.*) FROM generate_series(1, 1300) i LEFT JOIN %s t ON id = i'),
    ('self join', 'SELECT linreg_predict($l, t.*), logreg_predict($m, u.*) FROM %1$s t JOIN %1$s u ON u.id = t.w'),
    ('rescan', 'SELECT (SELECT sum(linreg_predict($l, t.*)) FROM %s t WHERE t.site = s.site) FROM sites s'),
    ('union', 'SELECT linreg_predict($l, t.*) FROM %1$s t UNION ALL SELECT logreg_predict($m, t.*) FROM %1$s t'),
    ('evaluate', 'SELECT linreg_evaluate($weighted, t.*), linreg_evaluate($l, a, t.*), logreg_evaluate($m, t.*) FROM %s t'),
    ('evaluate options', 'SELECT linreg_evaluate($l, t.*, ''{"weights": "w"}'') FROM %s t'),
    ('fit', 'SELECT linreg_fit(t.*, ''y ~ . - note - id''), count(*) FROM %s t'),
    ('options', 'SELECT logreg_train(t.*, ''z ~ A + offset(late)'', ''{"weights": "w", "cluster": "site"}''), count(*) FROM %s t'),
    ('partial', 'SELECT linreg_accumulate(t.*, ''y ~ a + g''), count(*) FROM %s t'),
    ('varying', 'SELECT linreg_fit(t.*, ''y ~ '' || CASE WHEN z THEN ''a'' ELSE ''b'' END) FROM %s t GROUP BY z'),
    ('sorted', 'SELECT linreg_fit(t.*, ''y ~ a + g'' ORDER BY id) FROM %s t GROUP BY ROLLUP (site)'),
    ('window', 'SELECT (linreg_fit(t.*, ''y ~ a'') OVER (PARTITION BY site ORDER BY id ROWS 5 PRECEDING)).coef FROM %s t'),
    ('lock', 'SELECT linreg_predict($l, t.*) FROM %s t FOR UPDATE'),
    ('update', 'UPDATE %s t SET y = linreg_predict($l, t.*) WHERE logreg_classify($m, t.*) = ''true'' RETURNING id, y'),
    ('delete', 'DELETE FROM %s t WHERE linreg_predict($l, t.*) > 5 RETURNING id');
CREATE VIEW comparisons AS
SELECT name, array_agg(nodes ORDER BY source) AS nodes, array_agg(DISTINCT nrows) FILTER (WHERE name !~ 'sample|tids') AS nrows,
       bool_and(same IS TRUE) AS same, bool_or(fetches) AS fetches
FROM shapes, unnest('{aged,parted,elder}'::text[]) source, compare(format(query, source))
GROUP BY name ORDER BY name;
SET jit = off;
SELECT * FROM comparisons;

-- The same by other plans
CREATE VIEW failures AS SELECT * FROM comparisons WHERE NOT same OR 0 = ANY (nodes) OR (fetches AND name <> 'delete');
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_nestloop = off;
TABLE failures;
RESET enable_nestloop;
SET enable_mergejoin = off;
SET enable_partitionwise_aggregate = on;
TABLE failures;
RESET enable_hashjoin;
RESET enable_hashagg;
RESET enable_mergejoin;
RESET enable_partitionwise_aggregate;

-- A row that anything else can see is whole, and can be stored.
SELECT name, array_agg(nodes ORDER BY source) AS nodes, bool_and(same IS TRUE) AS same, bool_and(fetches) AS fetches
FROM (VALUES ('shown', 'SELECT linreg_predict($l, t.*), t FROM %s t'),
             ('converted', 'SELECT linreg_predict($l, t.*) FROM %s t WHERE length(t::text) > 5000'),
             ('distinct', 'SELECT (linreg_fit(DISTINCT t.*, ''y ~ a'')).n FROM %s t'),
             ('ordered by', 'SELECT linreg_fit(t.*, ''y ~ a'' ORDER BY t.*) FROM %s t'),
             ('grouped by', 'SELECT linreg_predict($l, t.*) FROM %s t GROUP BY t.*'),
             ('aggregate filter', 'SELECT linreg_fit(t.*, ''y ~ a'') FILTER (WHERE t.* IS NOT NULL), count(*) FROM %s t'),
             ('lateral', 'SELECT linreg_predict($l, t.*), s.* FROM %s t, LATERAL (SELECT t::text OFFSET 0) s'),
             ('sub-select', 'SELECT (SELECT linreg_predict($l, t.*) || t::text) FROM %s t'),
             ('deeper', 'SELECT (SELECT linreg_predict($l, t.*) || (SELECT t::text)) FROM %s t'),
             ('deeper, in FROM', 'SELECT (SELECT linreg_predict($l, t.*) || r FROM (SELECT t::text AS r OFFSET 0) s) FROM %s t'),
             ('union', 'SELECT linreg_predict($l, t.*), t FROM %s t UNION ALL SELECT 1, NULL'),
             ('returned', 'UPDATE sites s SET site = linreg_predict($l, t.*) FROM %s t WHERE id = s.site + 401 RETURNING t'))
     v (name, query), unnest('{aged,parted,elder}'::text[]) source, compare(format(query, source))
GROUP BY name ORDER BY name;
SELECT plan('SELECT linreg_predict($l, t.*), t FROM aged t');
SELECT * FROM compare('SELECT linreg_predict($l, t.*), t::elder, t FROM younger t');
SELECT * FROM compare('SELECT linreg_predict($l, t::elder) FROM younger t');
SELECT * FROM compare('SELECT linreg_predict($l, t.*), t::parted FROM upper t');
SELECT * FROM compare('SELECT linreg_predict($l, t.*) FROM upper t WHERE (t::parted)::text LIKE ''(4%''');
SELECT * FROM compare('SELECT * FROM (SELECT linreg_predict($l, t.*), t FROM upper t UNION ALL SELECT 1, t FROM upper t) s
                       WHERE (t::parted)::text LIKE ''(4%''');
BEGIN;
CREATE TABLE copies AS SELECT linreg_predict(:'l', t.*), t FROM parted t;
TRUNCATE parted;
SELECT count(*) FROM copies JOIN aged ON id = (t).id AND t::text = aged::text;
ROLLBACK;

-- A long value that the model reads is fetched, also after a sort.
CREATE TABLE spelled (id int, y float8, g text, v float8[]);
ALTER TABLE spelled ALTER g SET STORAGE external, ALTER v SET STORAGE external;
INSERT INTO spelled SELECT id, y, g || repeat(' ', 3000), ARRAY(SELECT sin(id * j * j) FROM generate_series(1, 260) j) FROM sample(300);
ANALYZE spelled;
SELECT * FROM compare('SELECT (linreg_fit(t.*, ''y ~ g + v'' ORDER BY -id)).coef, count(*) FROM spelled t');
SELECT * FROM compare('SELECT linreg_predict((SELECT linreg_fit(t.*, ''y ~ g + v'' ORDER BY id) FROM spelled t), t.*) FROM spelled t');

-- A missing column is reported by the call, and so only if the call is made.
SELECT failure(filled('SELECT linreg_predict($l, t.*) FROM spelled t')),
       failure(filled('SELECT CASE WHEN id < 0 THEN linreg_predict($l, t.*) END FROM spelled t'));

-- Filters before the first that needs the row stay in the scan.
SELECT plan('SELECT id FROM aged t WHERE linreg_predict($l, t.*) > 5 AND site > 1');
SELECT plan('SELECT linreg_evaluate($weighted, t.*) FROM upper t');
SELECT plan('SELECT linreg_evaluate($l, t.*, ''{"weights": "w"}'') FROM aged t');

-- An index on a score is used, and needs no node unless the row is wanted as well.
BEGIN;
CREATE INDEX by_score ON aged (logreg_predict(:'m', aged.*));
SET LOCAL enable_seqscan = off;
SELECT plan('SELECT id FROM aged t WHERE logreg_predict($m, t.*) > 0.78');
SET LOCAL enable_indexscan = off;
SELECT plan('SELECT linreg_predict($l, t.*) FROM aged t WHERE logreg_predict($m, t.*) > 0.78');
SELECT nodes, nrows, same FROM compare('SELECT linreg_predict($l, t.*) FROM aged t WHERE logreg_predict($m, t.*) > 0.78');
RESET enable_indexscan;
SELECT plan('SELECT id FROM aged t ORDER BY logreg_predict($m, t.*) DESC LIMIT 3');
ROLLBACK;

-- A bitmap scan reads the table even where it knows that every tuple is visible.
VACUUM aged;
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_indexscan = off;
SELECT * FROM compare('SELECT linreg_predict($l, t.*) FROM aged t WHERE id > 300');
ROLLBACK;

-- A merge join goes back over the inner rows, and an Append of ordered partitions merges them.
-- A left join with an inequality cannot be turned round, so every version picks the same inner side.
BEGIN;
CREATE INDEX ON aged (site);
CREATE INDEX ON parted (site);
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_sort = off;
SET LOCAL enable_material = off;
\set query 'SELECT sum(linreg_predict($l, t.*) * logreg_predict($m, u.*)) FROM parted t LEFT JOIN aged u ON u.site = t.site AND u.id <> t.id WHERE t.id % 50 = 0'
SELECT plan(:'query');
SELECT * FROM compare(:'query');
ROLLBACK;

-- Cursors go both ways, outlive their transaction, and know the row that they are on.
CREATE TABLE scores AS SELECT id, linreg_predict(:'l', t.*) AS score FROM (SELECT * FROM aged OFFSET 0) t;
CREATE VIEW scored AS
SELECT id, linreg_predict(:'l', t.*) = (SELECT score FROM scores s WHERE s.id = t.id) AS correct FROM parted t
WHERE linreg_predict(:'l', t.*) > 5;
BEGIN;
DECLARE rows SCROLL CURSOR FOR TABLE scored;
FETCH 2 FROM rows;
FETCH LAST FROM rows;
FETCH BACKWARD 2 FROM rows;
UPDATE parted SET w = -1 WHERE CURRENT OF rows RETURNING id;
FETCH ABSOLUTE 1 FROM rows;
DELETE FROM parted WHERE CURRENT OF rows RETURNING id;
ROLLBACK;
DECLARE held CURSOR WITH HOLD FOR TABLE scored;
FETCH LAST FROM held;
CLOSE held;

-- Parallel plans, with rows passing between the processes
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT plan('SELECT count(*) FROM aged t WHERE linreg_predict($l, t.*) > 5');
SELECT count(*) = (SELECT count(*) FROM scores WHERE score > 5) AS same FROM aged t WHERE linreg_predict(:'l', t.*) > 5;
SELECT count(*) FROM parted t JOIN scores USING (id) WHERE linreg_predict(:'l', t.*) IS NOT DISTINCT FROM score;
SELECT same_fit(linreg_fit(t.*, 'y ~ a + b + g + late'), :'l'), count(*) FROM parted t;
SELECT plan('SELECT logreg_train(t.*, ''z ~ a + g''), count(*) FROM aged t WHERE id % 1 = 0 OR sqrt(a) > 1');
SELECT same_fit(logreg_train(t.*, 'z ~ a + g'), :'m'), count(*) FROM aged t WHERE id % 1 = 0 OR sqrt(a) > 1;
ROLLBACK;

-- A prepared plan follows changes to the columns.
BEGIN;
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE total (text) AS
SELECT (linreg_fit(t.*, 'y ~ a')).coef = (linreg_fit(u.*, $1)).coef AS same FROM aged t JOIN aged u USING (id);
EXECUTE total('y ~ a');
ALTER TABLE aged RENAME a TO former;
ALTER TABLE aged RENAME late TO a;
EXECUTE total('y ~ a');
ROLLBACK;

-- Privileges and row security.  No filter of the user's sees a hidden row.
BEGIN;
CREATE ROLE regress_pgfit_scorer;
GRANT USAGE ON SCHEMA checks TO regress_pgfit_scorer;
GRANT SELECT ON literals TO regress_pgfit_scorer;
GRANT SELECT (a, g) ON aged TO regress_pgfit_scorer;
SET ROLE regress_pgfit_scorer;
SELECT failure(filled('SELECT logreg_predict($m, t.*) FROM aged t'));
RESET ROLE;
GRANT SELECT ON aged TO regress_pgfit_scorer;
ALTER TABLE aged ENABLE ROW LEVEL SECURITY;
CREATE POLICY likely ON aged USING (logreg_classify(:'m', aged.*) = 'true' AND site < 3);
CREATE TABLE visible AS SELECT id FROM (SELECT * FROM aged OFFSET 0) t WHERE logreg_classify(:'m', t.*) = 'true' AND site < 3;
CREATE FUNCTION leak(id int) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER COST 0.0001 AS $$
BEGIN
    ASSERT EXISTS (SELECT FROM visible v WHERE v.id = leak.id);
    RETURN true;
END $$;
SELECT count(*) FROM visible;
SET ROLE regress_pgfit_scorer;
SELECT * FROM compare('SELECT linreg_predict($l, t.*) FROM aged t WHERE leak(id)');
ROLLBACK;

-- A session's first query has the node, though it is what loads the library.
\c
EXPLAIN (COSTS OFF) SELECT linreg_predict(model, t.*) FROM checks.aged t, (SELECT model FROM checks.sites LIMIT 1) s;
\c
EXPLAIN (COSTS OFF) SELECT logreg_train(t.*, 'z ~ a'), count(*) FROM checks.aged t;
\c
EXPLAIN (COSTS OFF) SELECT linreg_evaluate(model, t.*) FROM checks.aged t, (SELECT model FROM checks.sites LIMIT 1) s;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
