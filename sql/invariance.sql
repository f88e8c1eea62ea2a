-- How a fit is computed changes no term or status, and no number by more than 1e-9 of itself.
\set ECHO none
\i sql/common.psql

SET client_min_messages = error;
SET pgfit.progress_interval = 0;

-- "turning" is sparse in the first half of the rows and dense in the second.
CREATE TABLE big AS
SELECT s.*, 'level ' || id * 7 % 41 AS many, nullif(b, 1) AS holes, dense, sparse,
       CASE WHEN id <= 3000 THEN sparse ELSE dense END AS turning
FROM sample(6000) s,
     LATERAL (SELECT array_agg(v) AS dense, array_agg(CASE WHEN v > 0.9 THEN 1 WHEN v > 0.8 THEN v ELSE 0 END) AS sparse
              FROM generate_series(1, 20) j, LATERAL (SELECT abs(hashint4(id * 20 + j) / 2 ^ 31) AS v) value) arrays;
ANALYZE big;

CREATE TABLE cases AS
SELECT concat_ws(' ', terms, options) AS name, terms, options::jsonb
FROM (VALUES ('a + dense', NULL), ('a + sparse', NULL), ('a + turning', '{"weights": "w"}'),
             ('a*g + many + offset(w)', NULL), ('a + sparse + g', '{"errors": "hc3"}'),
             ('a + turning + many', '{"cluster": "site"}'), ('a + sparse + g', '{"l2": "cv"}'),
             ('a + dense + g', '{"l1": 5, "l2": 1}'), ('holes*g + sparse', '{"nulls": "impute"}')) v (terms, options);
CREATE VIEW fits AS
SELECT cases.*, m, l
FROM cases, LATERAL (SELECT logreg_train(t.*, 'z ~ ' || terms, options) AS m, linreg_fit(t.*, 'y ~ ' || terms, options) AS l
                     FROM big t) fit;
CREATE TABLE usual AS SELECT * FROM fits;
SELECT DISTINCT (m).status, (l).status FROM usual;

-- The cases that differ from the usual fits.
CREATE VIEW differences AS
SELECT count(*) AS cases, array_agg(name) FILTER (WHERE same_fit(usual.m, fits.m) IS NOT TRUE) AS logistic,
       array_agg(name) FILTER (WHERE same_fit(usual.l, fits.l) IS NOT TRUE) AS linear
FROM usual JOIN fits USING (name);

-- Rows in temporary files
SET pgfit.work_mem = '64kB';
TABLE differences;
SET temp_file_limit = 0;
SELECT left(failure('TABLE differences'), 5) AS proof_of_spilling;
RESET temp_file_limit;
RESET pgfit.work_mem;

-- Threads and vector instructions
SET pgfit.max_threads = 1;
TABLE differences;
RESET pgfit.max_threads;
SET pgfit.kernels = plain;
TABLE differences;
SELECT failure('SET pgfit.kernels = avx2') ~ '^(no error|22023)' AS if_the_processor_has_it;
TABLE differences;
RESET pgfit.kernels;

-- Row order
CREATE INDEX by_label ON big (z, many DESC, y);
CLUSTER big USING by_label;
TABLE differences;

-- Groups: hashed and interleaved, sorted, and rolled up, against one fit for each
CREATE TABLE by_site AS
SELECT s AS site, m, l
FROM unnest('{0, 1, 2, 3, 4, 5, 6, NULL}'::int[]) s,
     LATERAL (SELECT logreg_train(t.*, 'z ~ a + g + sparse') AS m, linreg_fit(t.*, 'y ~ a + g + sparse') AS l
              FROM big t WHERE site = s OR s IS NULL) fit;
CREATE VIEW agreeing_groups AS
SELECT count(*) FILTER (WHERE same_fit(f.m, by_site.m) AND same_fit(f.l, by_site.l)) AS of_eight
FROM (SELECT site, logreg_train(t.*, 'z ~ a + g + sparse') AS m, linreg_fit(t.*, 'y ~ a + g + sparse') AS l
      FROM big t GROUP BY ROLLUP (site)) f
     JOIN by_site ON f.site IS NOT DISTINCT FROM by_site.site;
SET pgfit.work_mem = '64kB';
SET enable_sort = off;
TABLE agreeing_groups;
RESET enable_sort;
SET enable_hashagg = off;
TABLE agreeing_groups;
RESET enable_hashagg;

-- So many groups that the server spills some of them itself
SET enable_sort = off;
SET work_mem = '64kB';
SELECT count(*) FILTER (WHERE near((l).coef[2], slope))
FROM (SELECT linreg_fit(y, ARRAY[a], '{"errors": "hc0"}') AS l, regr_slope(y, a) AS slope FROM big GROUP BY id % 500) fits;
RESET enable_sort;
RESET work_mem;

-- The server's parallel plans
SET pgfit.enable_scan = off;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
PREPARE whole AS
SELECT same_fit(logreg_train(t.*, 'z ~ a + g + sparse'), (SELECT m FROM by_site WHERE site IS NULL)) FROM big t WHERE md5(g) <> '';
EXPLAIN (COSTS off) SELECT logreg_train(t.*, 'z ~ a + g + sparse') FROM big t WHERE md5(g) <> '';
EXECUTE whole;

-- A linear fit is split among workers unless its options need the rows, or cannot be foreseen
CREATE FUNCTION is_split(call text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT json) SELECT %s FROM big t', call) INTO plan;
    RETURN plan::text LIKE '%"Finalize"%';
END $$;
CREATE FUNCTION in_parallel(terms text, options jsonb) RETURNS linreg_model LANGUAGE plpgsql AS $$
DECLARE l linreg_model;
BEGIN
    EXECUTE format('SELECT (linreg_fit(t.*, %L, %L)).* FROM big t', 'y ~ ' || terms, options) INTO l;
    RETURN l;
END $$;
SELECT name, is_split(format('linreg_fit(t.*, %L, %L)', 'y ~ ' || terms, options)), same_fit(l, in_parallel(terms, options))
FROM usual;
SELECT call, is_split(call)
FROM unnest(ARRAY[$$linreg_fit(y, dense, '{}', w)$$, $$linreg_fit(y, dense, '{"l2": 1}', w)$$, $$linreg_fit(y, dense, '{"errors": "hc1"}', w)$$,
                  $$linreg_fit(y, dense, jsonb_build_object('l2', w / w))$$,
                  $$linreg_fit(y, dense), linreg_fit(y, dense, '{"l1": "cv"}')$$]) call;
SET max_parallel_workers_per_gather = 0;

-- A window's result is a fresh fit on its frame, whether that grows or slides, and though its rows spill
CREATE VIEW windowed AS SELECT *, (id - 1) / 1000 AS part FROM big;
SELECT part, same_fit(growing, fresh.up_to) AS growing, same_fit(sliding, fresh.last_two) AS sliding,
       same_fit(imputed, fresh.up_to_imputed) AS imputed, same_fit(folded, fresh.up_to_folded) AS folded
FROM (SELECT DISTINCT ON (part) part,
             logreg_train(t.*, 'z ~ a + many', '{"cluster": "site"}') OVER (ORDER BY part) AS growing,
             logreg_train(t.*, 'z ~ a + many') OVER (ORDER BY part RANGE 1 PRECEDING) AS sliding,
             linreg_fit(t.*, 'y ~ holes', '{"nulls": "impute"}') OVER (ORDER BY part) AS imputed,
             linreg_fit(t.*, 'y ~ a + many') OVER (ORDER BY part) AS folded
      FROM windowed t ORDER BY part) w,
     LATERAL (SELECT logreg_train(t.*, 'z ~ a + many', '{"cluster": "site"}') AS up_to,
                     logreg_train(t.*, 'z ~ a + many') FILTER (WHERE t.part >= w.part - 1) AS last_two,
                     linreg_fit(t.*, 'y ~ holes', '{"nulls": "impute"}') AS up_to_imputed,
                     linreg_fit(t.*, 'y ~ a + many') AS up_to_folded
              FROM windowed t WHERE t.part <= w.part) fresh;

-- The same row by row, as levels and classes appear
SELECT count(*) FILTER (WHERE same_fit(m, (SELECT logreg_train(t.*, 'z ~ a + g') FROM d t WHERE t.id <= w.id)))
FROM (SELECT id, logreg_train(d.*, 'z ~ a + g') OVER (ORDER BY id) AS m FROM d) w;

-- A sample starts a large fit; it sees no row of a rare level, and the table is sorted by class
CREATE TABLE tall AS
SELECT z, a, b, CASE WHEN id BETWEEN 30001 AND 30020 THEN 'rare' ELSE g END AS g FROM sample(60000) ORDER BY z, id;
RESET pgfit.work_mem;
RESET max_parallel_workers_per_gather;
RESET pgfit.enable_scan;
PREPARE as_counts AS
SELECT same_numbers((SELECT logreg_train(t.*, 'z') FROM tall t), logreg_train(t.*, 'z', '{"weights": "count"}'))
FROM (SELECT z, a, b, g, count(*) FROM tall GROUP BY z, a, b, g) t;
EXECUTE as_counts;
SET pgfit.max_threads = 1;
SET pgfit.work_mem = '1MB';
EXECUTE as_counts;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
