-- Groups that are hashed together keep their rows in a backlog.  They must get the models that they would alone.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;
SET max_parallel_workers_per_gather = 0;
SET pgfit.enable_scan = off;
CREATE TYPE size AS ENUM ('small', 'large');
CREATE TABLE t AS
SELECT CASE WHEN id % 2 = 0 THEN id % 24 ELSE 99 END AS grp, nullif(a, 2) AS a, y, z, k, w - 1 AS w, site,
       CASE WHEN id % 50 = 0 THEN NULL WHEN id % 51 = 0 THEN ' ' WHEN id % 53 = 0 THEN '?'
            WHEN id % 7 = 0 THEN upper(g) ELSE g END AS g,
       repeat(h, 50) AS long, (enum_range(NULL::size))[1 + id / 24 % 2] AS size, (b / 4)::numeric AS fraction,
       CASE WHEN id % 59 > 0 THEN ARRAY[b, nullif(id % 61, 0)] END AS v, 'cluster ' || id % 37 AS cluster
FROM sample(20000) ORDER BY id % 2, id;

CREATE FUNCTION same_when_hashed(call text) RETURNS boolean LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    query text := format('SELECT grp, %s AS m FROM t GROUP BY grp', call);
    plan json;
    same boolean;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    ASSERT plan -> 0 -> 'Plan' ->> 'Strategy' = 'Hashed';
    EXECUTE format('SELECT bool_and(same_fit(m, alone) AND (m).n_skipped = (alone).n_skipped AND (m).design = (alone).design)
                    FROM (%s) hashed, LATERAL (SELECT %s AS alone FROM t WHERE t.grp = hashed.grp) fit', query, call)
    INTO same;
    RETURN same;
END $$;
CREATE FUNCTION merged(partial linreg_partial) RETURNS linreg_model LANGUAGE sql AS 'SELECT linreg_merge(partial)';

CREATE TABLE calls AS SELECT unnest(ARRAY[
    $$linreg_fit(t.*, 'y ~ a * g + long + size + factor(fraction) + v', '{"missing": ["?"]}')$$,
    $$linreg_fit(t.*, 'y ~ a + g + offset(site)', '{"weights": "w", "cluster": "cluster"}')$$,
    $$linreg_fit(t.*, 'y ~ a + g + v', '{"nulls": "impute"}')$$,
    $$logreg_train(t.*, 'z ~ a + long', '{"l2": "cv"}')$$,
    $$logreg_train(k, ARRAY[a], '{"multinomial": true, "l2": 1}')$$,
    $$merged(linreg_accumulate(t.*, 'y ~ a + g'))$$]) AS call;
SELECT call, same_when_hashed(call) FROM calls;
SET pgfit.work_mem = '64kB';
SELECT bool_and(same_when_hashed(call)) AS spilled FROM calls;

DROP SCHEMA checks CASCADE;
