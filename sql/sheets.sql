-- The fit node takes rows of numbers and levels a page at a time.  That gives what the aggregate gives.
\set ECHO none
\i sql/common.psql

SET client_min_messages = error;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
CREATE TYPE shade AS ENUM ('red', 'green', 'blue');
CREATE TABLE messy AS
SELECT id, a, b::real AS b, y, z, k, w::int8 AS w, id / 10 AS worker, id * id % 37 - 5 AS firm, 5000 - id / 100 * 70 AS falling,
       CASE id % 41 WHEN 0 THEN ' ' WHEN 1 THEN 'N/A' WHEN 2 THEN upper(g) || ' ' ELSE g END AS g,
       CASE WHEN id % 500 < 3 THEN repeat(h, 200) ELSE h END::varchar AS h, g::shade AS shade, site % 2 = 0 AS even,
       CASE WHEN id % 53 > 0 THEN 'site ' || id % 31 ELSE '' END AS site, (a / 3)::numeric(6, 3) AS price,
       CASE WHEN id % 97 > 0 AND id NOT BETWEEN 1000 AND 1200 THEN b * b END AS gappy,
       CASE WHEN id > 3000 AND id % 5 = 0 THEN NULL ELSE 1 END AS unread,
       CASE WHEN id NOT BETWEEN 2000 AND 2200 THEN id % 4 / 2.0 ELSE 0 END::float8 AS share
FROM sample(4000);
CREATE TABLE calls (call text);
INSERT INTO calls VALUES
    ($$linreg_fit(t.*, 'y ~ a + g + b + h + shade + even + price')$$),
    ($$linreg_fit(t.*, 'y ~ a * b + gappy + g + offset(w)', '{"missing": ["n/a"], "weights": "share"}')$$),
    ($$linreg_fit(t.*, 'log(y + 9) ~ sqrt(gappy) + I(a > 2) + cut(b, c(-9, 0, 9)) + factor(falling)')$$),
    ($$linreg_fit(t.*, 'y ~ a + b | worker + firm', '{"cluster": ["site", "firm"]}')$$),
    ($$linreg_fit(t.*, 'y ~ a | g:even + site:w', '{"weights": "share"}')$$),
    ($$logreg_train(t.*, 'z ~ a + g + factor(firm)', '{"weights": "w"}')$$),
    ($$logreg_train(t.*, 'k ~ b + g', '{"multinomial": true}')$$),
    ($$glm_fit(t.*, 'w ~ b + g + offset(log(a + 1)) + offset(price)', '{"family": "poisson"}')$$);
CREATE FUNCTION agrees(call text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    same boolean;
BEGIN
    EXECUTE format('SELECT same_fit(m, other) AND (m).n_skipped = (other).n_skipped AND (m).design = (other).design
                    FROM (SELECT %s AS m FROM messy t) node,
                         (SELECT %1$s AS other FROM (SELECT * FROM messy OFFSET 0) t) aggregate', call) INTO same;
    RETURN same;
END $$;
SET max_parallel_workers_per_gather = 0;
SELECT bool_and(agrees(call)) FROM calls;
SET max_parallel_workers_per_gather = 2;
SELECT bool_and(agrees(call)) FROM calls;

-- A bad value in the middle of a page gets its usual error, unless its row is not used.
CREATE TABLE spoiled (y float8, a float8, b float8, g text, w float8, class float8);
CREATE FUNCTION failure_with(change text, call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE spoiled;
    INSERT INTO spoiled SELECT abs(y), a + 1, b, g, w, z::int FROM d;
    EXECUTE format('UPDATE spoiled SET %s WHERE ctid = ''(0,30)''', change);
    RETURN failure('SELECT %s FROM spoiled t', call);
END $$;
SELECT change, failure_with(change, $$linreg_fit(t.*, 'y ~ log(a) + a:b + g + offset(b)', '{"weights": "w"}')$$)
FROM unnest(ARRAY['b = ''NaN''', 'y = 1e61', 'a = 1e40, b = 1e40', 'a = 0', 'w = -1', 'b = ''NaN'', w = 0',
                  'y = 1e61, g = ''''']) change;
SELECT failure_with('y = -1', $$glm_fit(t.*, 'y ~ a + g', '{"family": "poisson"}')$$);
SELECT failure_with('g = '' ''', $$linreg_fit(t.*, 'y ~ a + g', '{"nulls": "error"}')$$);
SELECT failure_with(change, $$logreg_train(t.*, 'class ~ a + g')$$) FROM unnest(ARRAY['class = 0.5', 'class = 2']) change;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
