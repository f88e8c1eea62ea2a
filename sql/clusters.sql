-- Errors clustered on several columns.  Expected numbers are from R, with fixest 0.14.
\set ECHO none
\i sql/common.psql

DROP TABLE d;
CREATE TABLE d AS SELECT s.*, id % 29 AS firm, id / 20 AS day FROM sample(600) s;

-- Two and three ways; the last needs a repair, and has too few clusters
SELECT near(std_err, '{0.19169275221, 0.021829552376, 0.0042450499775}')
FROM linear('y ~ a + b', '{"cluster": ["firm", "day"]}');
SELECT near(std_err, '{0.45830876223, 0.098637292087, 0.025510783745}', 1e-6)
FROM logistic('z ~ a + b', '{"cluster": ["firm", "day"]}');
SELECT near(std_err, '{0.18112362013, 0.0053665425899, 0.0014181576241}')
FROM linear('y ~ a + b', '{"cluster": ["firm", "day", "site"]}');

-- Absorbed effects, one of which is nested in a cluster column
SELECT near(array_agg(c.std_err ORDER BY term), '{0.025418880218, 0.0017248451002}', 1e-7)
FROM linreg_coefficients(linear('y ~ a + b | firm + site', '{"cluster": ["firm", "day"]}')) c WHERE term IN ('a', 'b');

-- The warning names the column with the fewest clusters, even where the tests are normal
SELECT near(std_err, '{0.80590140277, 0.18391476894}') FROM linear('y ~ a', '{"cluster": ["site", "g"]}');
SELECT (logistic('z ~ a | day', '{"cluster": "site"}')).status;

-- No errors where no variance is positive, or a column makes one cluster
SELECT std_err FROM linear('y ~ 1', '{"cluster": ["site", "day"]}');
SELECT (linreg_fit(d.*, 'y ~ a', '{"cluster": ["firm", "g"]}')).std_err FROM d WHERE g = 'red';

-- The order of the rows and of the columns does not matter, and an array may hold one name
SELECT same_fit(linreg_fit(d.*, 'y ~ a + b', '{"cluster": ["day", "firm"]}' ORDER BY y),
                linear('y ~ a + b', '{"cluster": ["firm", "day"]}')) FROM d;
SELECT same_fit(linear('y ~ a', '{"cluster": ["firm"]}'), linear('y ~ a', '{"cluster": "firm"}'));

-- The summary names the columns, and "." leaves them out
SELECT substring(linreg_summary(m) FROM 'clustered by[^)]*\)'), (m).terms
FROM (SELECT linreg_fit(t.*, 'y ~ .', '{"cluster": ["firm", "day"]}') AS m FROM (SELECT y, a, firm, day FROM d) t) fit;

-- Text ids: a row that lacks any is skipped, and only ids of one column can be ambiguous
CREATE TABLE ids AS
SELECT y, a, 'k' || id % 1500 AS one, CASE WHEN id > 2 THEN 'K' || id % 1499 ELSE ' ' END AS other,
       id % 1500 AS first, CASE WHEN id > 2 THEN id % 1499 END AS second
FROM sample(6000);
SELECT (m).n_skipped, same_fit(m, by_number)
FROM (SELECT linreg_fit(t.*, 'y ~ a', '{"cluster": ["one", "other"]}') AS m,
             linreg_fit(t.*, 'y ~ a', '{"cluster": ["first", "second"]}') AS by_number FROM ids t) fits;
INSERT INTO ids VALUES (1, 1, 'k7', 'k7 ', 7, 7);
SELECT linreg_fit(t.*, 'y ~ a', '{"cluster": ["one", "other"]}') FROM ids t;
SELECT same_fit(linreg_fit(t.*, 'y ~ a', '{"cluster": ["one", "other"], "exact_text": false}'),
                linreg_fit(t.*, 'y ~ a', '{"cluster": ["first", "second"]}')) FROM ids t;

-- Bad lists
SELECT names, failure($$SELECT linear('y ~ a', '{"cluster": %s}')$$, names)
FROM unnest(ARRAY['[]', '["firm", "day", "site", "g", "h"]', '["firm", "FIRM"]', '["firm", "absent"]', '["firm", null]',
                  '[["firm"]]', '{"firm": 1}']) names;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
