-- The short ways in which rows reach a fit give what the long way gives.
\set ECHO none
\i sql/common.psql

SET client_min_messages = error;
SET pgfit.model_cache_size = 0; -- so that only the caches of open calls are counted

-- A table with a history: a dropped column, a default that old rows lack, NULLs and TOAST.
CREATE TABLE aged AS SELECT id, y AS dropped, a, nullif(b, 1) AS b, g, y, z, ARRAY[a, y * y] AS v FROM sample(300);
ALTER TABLE aged DROP dropped, ADD late float8 DEFAULT 2, ADD note text, ALTER note SET STORAGE external;
INSERT INTO aged SELECT id + 300, a, b, g, y, z, ARRAY[a, y * y], w, repeat(h, 5000 * (id % 2)) FROM sample(300);
CREATE INDEX ON aged (id);
CREATE TABLE models AS
SELECT linreg_fit(t.*, 'y ~ . - id - z') AS filled, linreg_fit(t.*, 'y ~ a + b + g + late') AS l,
       logreg_train(t.*, 'z ~ a + b + g + late') AS m
FROM (SELECT * FROM aged OFFSET 0) t;
CREATE TABLE expected AS
SELECT id, linreg_predict(l, t.*) AS fitted, to_jsonb(t.*) AS whole FROM (SELECT * FROM aged OFFSET 0) t, models;
SELECT l FROM models \gset

-- Every kind of scan gives the same rows, to us and to whatever else in the query reads them.
CREATE VIEW agreement AS
SELECT (SELECT same_fit(linreg_fit(t.*, 'y ~ . - id - z'), (SELECT filled FROM models)) AND
               same_fit(logreg_train(t.*, 'z ~ a + b + g + late'), (SELECT m FROM models))
        FROM aged t WHERE id > 0) AS fits,
       (SELECT count(*) FROM aged t JOIN expected e USING (id)
        WHERE id > 0 AND linreg_predict(:'l', t.*) IS NOT DISTINCT FROM fitted AND to_jsonb(t.*) = whole) AS scores,
       (SELECT count(*) FROM aged t WHERE id > 0 AND linreg_predict(:'l', t.*) > 5) =
       (SELECT count(*) FROM expected WHERE fitted > 5) AS filter,
       (SELECT count(*) FROM aged t
        WHERE linreg_predict(:'l', t.*) IS NOT DISTINCT FROM (SELECT fitted FROM expected e WHERE e.id = t.id)) AS subplan;
TABLE agreement;
SET pgfit.enable_scan = off;
TABLE agreement;
RESET pgfit.enable_scan;
SET enable_seqscan = off;
TABLE agreement;
SET enable_indexscan = off;
TABLE agreement;
RESET enable_seqscan;
RESET enable_indexscan;

-- Partitions whose columns lie differently, the rows that an outer join makes up, and updates
CREATE TABLE parted (LIKE aged) PARTITION BY RANGE (id);
CREATE TABLE later PARTITION OF parted FOR VALUES FROM (601) TO (1000);
ALTER TABLE parted ATTACH PARTITION aged FOR VALUES FROM (1) TO (601);
SELECT same_fit(linreg_fit(t.*, 'y ~ a + b + g + late'), :'l') FROM parted t;
SELECT same_fit(l, :'l'), (l).n_skipped - (:'l'::linreg_model).n_skipped AS made_up
FROM (SELECT linreg_fit(t.*, 'y ~ a + b + g + late') AS l FROM generate_series(1, 610) i LEFT JOIN aged t ON id = i) fit;
BEGIN;
UPDATE aged t SET y = linreg_predict(:'l', t.*);
SELECT count(*) FROM aged JOIN expected USING (id) WHERE y IS NOT DISTINCT FROM fitted;
ROLLBACK;

-- Compressed values stay compressed.
CREATE TABLE packed AS SELECT y, a, b, g, 2 AS late, repeat('long', 200000) AS note FROM sample(5);
SELECT count(linreg_predict(:'l', t.*)), max(pg_column_size(t.*)) < 100000 AS small FROM packed t;

-- A cursor's call is set up just once, however often it is fetched.
BEGIN;
DECLARE scores CURSOR FOR SELECT linreg_predict(:'l', t.*) FROM aged t;
MOVE 1 IN scores \; MOVE 1 IN scores \; MOVE 1 IN scores \; MOVE 1 IN scores \; MOVE 1 IN scores;
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'pgfit models';
ROLLBACK;

-- A user needs no right to the functions in a cursor that they are given, nor to our support function.
BEGIN;
CREATE ROLE regress_pgfit_reader;
GRANT USAGE ON SCHEMA checks TO regress_pgfit_reader;
GRANT SELECT ON agreement TO regress_pgfit_reader;
CREATE FUNCTION private(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN -$1; END';
REVOKE ALL ON FUNCTION private FROM PUBLIC;
DECLARE given CURSOR FOR SELECT private(id), linreg_predict(:'l', t.*) IS NULL FROM aged t WHERE id < 4;
SET ROLE regress_pgfit_reader;
FETCH ALL IN given;
RESET ROLE;
REVOKE ALL ON FUNCTION pgfit_support FROM PUBLIC;
SET ROLE regress_pgfit_reader;
TABLE agreement;
ROLLBACK;

-- In the aggregate, plain rows mix with others; a weight of 1 sends every row the long way.
SET pgfit.enable_scan = off;
CREATE TABLE plain AS
SELECT id, site, y, z, 1 + z::int AS one_or_two, 1::float8 AS unit, a, nullif(b, 1) AS b, w,
       ARRAY[a, nullif(b, 1)] AS short, ARRAY(SELECT sin(id * j) FROM generate_series(1, 17) j) AS long
FROM sample(9000);
CREATE VIEW differences AS
SELECT count(*) AS groups, count(*) FILTER (WHERE same IS NOT TRUE) AS different
FROM (SELECT same_fit(logreg_train(z, short), logreg_train(z, short, NULL, unit)) AND
             same_fit(logreg_train(one_or_two, long), logreg_train(one_or_two, long, NULL, unit)) AND
             same_fit(linreg_fit(y, long), linreg_fit(y, long, NULL, unit)) AND
             same_fit(logreg_train(t.*, 'z ~ a + b + w'), logreg_train(t.*, 'z ~ a + b + w', '{"weights": "unit"}')) AND
             same_fit(linreg_fit(t.*, 'y ~ a + b + w'), linreg_fit(t.*, 'y ~ a + b + w', '{"weights": "unit"}')) AS same
      FROM plain t GROUP BY ROLLUP (site)) fits;
SET enable_sort = off;
TABLE differences;
SET pgfit.work_mem = '64kB';
TABLE differences;
RESET pgfit.work_mem;
RESET enable_sort;
SELECT count(*) FILTER (WHERE same)
FROM (SELECT same_fit(logreg_train(z, short) OVER w, logreg_train(z, short, NULL, unit) OVER w) AS same
      FROM plain WHERE id <= 100 WINDOW w AS (ORDER BY id / 10)) fits;

-- A bad row is caught though plain ones came before it.
SELECT failure('SELECT linreg_fit(CASE WHEN id = 5 THEN %s ELSE y END, CASE WHEN id = 5 THEN %L ELSE short END) FROM plain',
               label, features)
FROM (VALUES ('y', '{1,NaN}'), ('y', '{1,2,3}'), ('y', '{{1,2}}'), ('1e61', '{1,2}')) v (label, features);
SELECT failure('SELECT logreg_train(CASE WHEN id = 21 THEN 2 ELSE z::int END, short) FROM plain');

-- The fit node copies runs of tuples that are laid out alike.  Here the layout changes within pages.
RESET pgfit.enable_scan;
CREATE TABLE shifting AS
SELECT z, CASE WHEN id % 50 = 0 THEN NULL ELSE id END AS gap, w, y, a, b, short, long, 1 + z::int AS one_or_two,
       CASE WHEN id % 9 = 0 THEN (long || NULL::float8)[1:17] ELSE long END AS later, unit,
       (a * 1000 / 7)::numeric(12, 5) AS price, (b / 8)::numeric AS change, (y * 10 ^ (id % 12))::numeric(20, 3) AS large
FROM plain;
SELECT same_fit(logreg_train(z, short), logreg_train(z, short, NULL, unit)) AS short,
       same_fit(logreg_train(one_or_two, long), logreg_train(one_or_two, long, NULL, unit)) AS long,
       same_fit(linreg_fit(y, later), linreg_fit(y, later, NULL, unit)) AS later,
       same_fit(linreg_fit(t.*, 'y ~ w + a + b'), linreg_fit(t.*, 'y ~ w + a + b', '{"weights": "unit"}')) AS columns,
       same_fit(linreg_fit(t.*, 'b ~ y + a'), linreg_fit(t.*, 'b ~ y + a', '{"weights": "unit"}')) AS label_in_run
FROM shifting t;
CREATE TABLE first_array AS SELECT z, CASE WHEN id % 40 > 0 THEN long END AS long, y, unit FROM plain;
SELECT same_fit(linreg_fit(y, long), linreg_fit(y, long, NULL, unit)) FROM first_array;
SELECT same_numbers((SELECT linreg_fit(t.*, 'y ~ price + change + large') FROM shifting t),
                    (SELECT linreg_fit(y, ARRAY[price::float8, change::float8, large::float8]) FROM shifting)) AS numerics;
CREATE FUNCTION failure_with(label float8, features float8[]) RETURNS text LANGUAGE sql AS $$
    TRUNCATE first_array;
    INSERT INTO first_array SELECT true, CASE WHEN id = 5 THEN features ELSE ARRAY[a, y] END,
                                   CASE WHEN id = 5 THEN label ELSE y END FROM plain WHERE id < 9;
    SELECT failure('SELECT linreg_fit(y, long) FROM first_array');
$$;
SELECT failure_with(label, features::float8[])
FROM (VALUES (1, '{1,NaN}'), (1, '{1,2,3}'), (1, '{{1,2}}'), (1, '{}'), (1e61, '{1,2}')) v (label, features);

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
