-- Sets: a term for each element of an array or a tsvector.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;
SET jit = off;

-- Each set stands for the same four 0/1 columns.
CREATE TYPE hue AS ENUM ('blue', 'dark red', 'green', 'x.y');
CREATE TABLE t AS
SELECT id, a, g, w, site, y + 2 * e1 - e3 AS y, z, e1, e2, e3, e4, tags,
       array_to_tsvector(tags) AS lexemes, tags::hue[] AS hues, tags::varchar(9)[] AS bounded, codes,
       codes::numeric[] AS decimals,
       ARRAY(SELECT date '2024-01-01' + c FROM unnest(codes) c) AS days,
       ARRAY(SELECT upper(e) || E' \t' FROM unnest(tags) e ORDER BY e DESC) || '{NULL,""," "}' || tags AS messy
FROM sample(600),
     LATERAL (SELECT (id % 2 = 0)::int, (id % 7 < 2)::int, (id % 11 < 5)::int, (id % 13 = 1)::int) e (e1, e2, e3, e4),
     LATERAL (SELECT array_remove(ARRAY[CASE e3 WHEN 1 THEN 'green' END, CASE e1 WHEN 1 THEN 'blue' END,
                                        CASE e4 WHEN 1 THEN 'x.y' END, CASE e2 WHEN 1 THEN 'dark red' END], NULL),
                     array_remove(ARRAY[e4 * 100, e3 * 20, e2 * 3, e1 * -1], 0)) s (tags, codes);

SELECT term, (m).terms[3:], same_numbers(m, (SELECT linreg_fit(t.*, 'y ~ a + e1 + e2 + e3 + e4') FROM t))
FROM unnest(ARRAY['tags', 'factor(tags)', 'lexemes', 'hues', 'bounded', 'factor(codes)', 'factor(decimals)',
                  'factor(days)', 'messy']) term,
     LATERAL (SELECT linreg_fit(t.*, 'y ~ a + ' || term) FROM t) fit (m);

-- A set has no reference level, and so does not take the place of an intercept.
SELECT (linreg_fit(t.*, 'y ~ 0 + tags + factor(e1)')).terms FROM t;

-- A penalty sees a set's terms unscaled.
SELECT options, near((logreg_train(t.*, 'z ~ tags', options)).coef,
                     (logreg_train(t.*, 'z ~ e1 + e2 + e3 + e4', options || '{"standardize": false}')).coef)
FROM t, unnest('{"{\"l2\": 5}", "{\"l1\": 1}"}'::jsonb[]) options GROUP BY options ORDER BY options;

-- Lexemes are taken as they are, and so is text under "exact_text".
SELECT (linreg_fit(s.*, 'y ~ v', '{"l2": 1, "missing": ["na"]}')).terms,
       (linreg_fit(s.*, 'y ~ e', '{"l2": 1, "missing": ["na"]}')).terms,
       (linreg_fit(s.*, 'y ~ e', '{"l2": 1, "exact_text": true}')).terms
FROM (SELECT y, e, array_to_tsvector(e) AS v FROM (VALUES (1, '{Ab,na}'::text[]), (2, '{ab,Ab}')) v (y, e)) s;

-- An empty set is a value.  A NULL one is missing, and is imputed as empty.
CREATE TABLE holes AS SELECT y, a, nullif(tags, '{}') AS tags, '{}'::text[] AS nothing FROM t;
SELECT (linreg_fit(h.*, 'y ~ tags')).n = count(tags) AS skipped,
       same_numbers(linreg_fit(h.*, 'y ~ a + tags', '{"nulls": "impute"}'),
                    (SELECT linreg_fit(t.*, 'y ~ a + tags') FROM t)) AS imputed,
       (linreg_fit(h.*, 'y ~ a + nothing')).terms
FROM holes h;
SELECT (linreg_merge(p)).terms FROM (SELECT linreg_accumulate(h.*, 'y ~ a + nothing') AS p FROM holes h) s;

-- Every plan gives the same model.
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SELECT same_fit(linreg_fit(t.*, 'y ~ a + g + messy + factor(codes)'),
                (SELECT linreg_merge(p) FROM (SELECT linreg_accumulate(t.*, 'y ~ a + g + messy + factor(codes)') AS p
                                              FROM t GROUP BY site) s)) AS partials
FROM t;
SELECT same_fit(logreg_train(t.*, 'z ~ a + messy'),
                (SELECT logreg_train(s.*, 'z ~ a + messy') FROM (TABLE t OFFSET 0) s)) AS joint
FROM t;
SELECT same_fit(logreg_train(t.*, 'z ~ messy + factor(codes)', '{"l2": "cv"}'),
                (SELECT logreg_train(s.*, 'z ~ messy + factor(codes)', '{"l2": "cv"}')
                 FROM (TABLE t ORDER BY id DESC) s)) AS relayed
FROM t;
RESET min_parallel_table_scan_size;
RESET parallel_setup_cost;
SELECT bool_and(same_numbers(m, other)) AS groups
FROM (SELECT linreg_fit(t.*, 'y ~ ns(a, 2) + messy') AS m, linreg_fit(t.*, 'y ~ ns(a, 2) + tags') AS other
      FROM t GROUP BY id % 9) s;
SELECT same_fit(m, (SELECT linreg_fit(t.*, 'y ~ a + tags') FROM t WHERE id > 500)) AS sliding
FROM (SELECT id, linreg_fit(t.*, 'y ~ a + tags') OVER (ORDER BY id ROWS 99 PRECEDING) AS m FROM t) s WHERE id = 600;
CREATE TABLE parted (LIKE t) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE t;
SELECT same_fit(logreg_train_sharded('parted', 'z ~ a + messy'), logreg_train(t.*, 'z ~ a + messy')) AS sharded FROM t;

-- Every way to score agrees with the 0/1 columns.
CREATE TABLE models AS
SELECT term, linreg_fit(t.*, 'y ~ a + ' || term) AS m, linreg_fit(t.*, 'y ~ a + e1 + e2 + e3 + e4') AS plain
FROM t, unnest(ARRAY['messy', 'lexemes', 'hues', 'factor(codes)', 'factor(decimals)', 'factor(days)']) term
GROUP BY term;
CREATE FUNCTION exported(m linreg_model) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    same boolean;
BEGIN
    EXECUTE format('SELECT bool_and(%s = linreg_predict($1, t.*)) FROM t', linreg_to_sql(m)) INTO same USING m;
    RETURN same;
END $$;
SELECT term, near(array_agg(linreg_predict(m, t.*)), array_agg(linreg_predict(plain, t.*))) AS rows,
       bool_and(linreg_predict(m, t.*) = linreg_predict(m, to_jsonb(t))) AS jsonb,
       near(array_agg((linreg_interval(m, t.*)).low), array_agg((linreg_interval(plain, t.*)).low)) AS interval,
       near(array_agg((SELECT sum(contribution) FROM linreg_explain(m, t.*))),
            array_agg(linreg_predict(m, t.*))) AS explained,
       near((linreg_evaluate(m, t.*)).rmse, (linreg_evaluate(plain, t.*)).rmse) AS evaluated
FROM models, t GROUP BY term ORDER BY term;
SELECT term, exported(m) FROM models ORDER BY term;

-- Neither order, repeats, nesting nor unseen elements change a score's bits.
SELECT count(DISTINCT linreg_predict(m, jsonb_build_object('a', 1, 'messy', elements::jsonb))) AS scores
FROM models, unnest(ARRAY['["blue", "green", "x.y"]', '["x.y", "new", " GREEN", null, "blue", "Blue", 7]',
                          '[["green"], ["x.y", "blue"]]']) elements
WHERE term = 'messy';
SELECT e.term, value FROM models, linreg_explain(m, '{"a": 1, "messy": ["green", "new", "blue"]}'::jsonb) e
WHERE models.term = 'messy';
SELECT linreg_predict(m, '{"a": 1, "messy": null}'::jsonb) IS NULL AS null_set,
       near(linreg_predict(m, '{"a": 0, "messy": []}'::jsonb), (m).coef[1]) AS empty_set
FROM models WHERE term = 'messy';

-- Effects, odds ratios and importance.
SELECT near(ARRAY(SELECT effect FROM linreg_effects(m, 'hues')), (plain).coef[3:]) AS effects,
       near((SELECT importance FROM linreg_importance(m) WHERE variable = 'hues'),
            (SELECT stddev_pop((m).coef[3] * e1 + (m).coef[4] * e2 + (m).coef[5] * e3 + (m).coef[6] * e4)
             FROM t)) AS importance
FROM models WHERE term = 'hues';
SELECT near(array_agg(odds_ratio), array_agg(exp(estimate))) AS odds_ratios
FROM logreg_coefficients((SELECT logreg_train(t.*, 'z ~ a + tags', '{"l2": 1}') FROM t));

-- Many levels come out in byte order, or in numeric order, however long their common beginnings.
CREATE TABLE many AS
SELECT sin(i) AS y, repeat('ab', k % 70) || k % 997 AS text, (k - 3000) * (1 + k % 2 * 3e14)::bigint AS number
FROM generate_series(1, 9000) i, abs(hashint4(i) % 6000) k;
CREATE TABLE large AS SELECT linreg_fit(t.*, 'y ~ text + factor(number)', '{"l2": 1}') AS m FROM many t;
SELECT (m).terms[2:] = ARRAY(SELECT 'text=' || text FROM many GROUP BY text ORDER BY text COLLATE "C") ||
                       ARRAY(SELECT 'number=' || number FROM many GROUP BY number ORDER BY number) AS sorted
FROM large;

-- Its summary has just the largest terms.
SELECT ARRAY(SELECT found[1] FROM regexp_matches(linreg_summary(m), '^((?:text|number)=\S+)', 'gn') found) =
       ARRAY(SELECT term FROM linreg_coefficients(m) WITH ORDINALITY WHERE term <> '(Intercept)'
             ORDER BY abs(estimate) DESC, ordinality LIMIT 20) AS largest
FROM large;

-- Workers find that the fit is too large to make jointly, and leave their rows to the leader.
SET min_parallel_table_scan_size = 0;
SELECT same_fit(linreg_fit(t.*, 'y ~ text + factor(number)', '{"l2": 1}'), (SELECT m FROM large)) AS alone FROM many t;
RESET min_parallel_table_scan_size;

-- Refusals.
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM t', formula)
FROM unnest(ARRAY['y ~ a:tags', 'y ~ s(tags)', 'y ~ (1 | lexemes)', 'y ~ log(tags)', 'y ~ ns(tags, 2)', 'y ~ days',
                  'y ~ to_tsvector(g)', 'y ~ i(a)',
                  'tags ~ a']) formula;
SELECT failure($$SELECT linreg_fit(t.*, 'y ~ tags', '{"reference": {"tags": "blue"}}') FROM t$$);
SELECT input, failure($$SELECT linreg_predict(m, %s) FROM models WHERE term = 'messy'$$, input)
FROM unnest(ARRAY[$$'{"a": 1, "messy": "blue"}'::jsonb$$, $$'{"a": 1, "messy": [{"b": 1}]}'::jsonb$$,
                  $$(SELECT s FROM (SELECT 1 AS a, 'blue'::text AS messy) s)$$]) input;
SELECT message, failure($$SELECT linreg_predict(m, %L::jsonb) FROM models WHERE term = 'lexemes'$$,
                        jsonb_build_object('a', 1, 'lexemes', message)::text)
FROM unnest(ARRAY['Red or blue?', 'Note: it isn''t red', '''Red'' she said']) message;
SELECT failure($$SELECT linreg_fit(s.*, 'y ~ factor(e)', '{"l2": 1}')
                 FROM (SELECT 1 AS y, ARRAY(SELECT generate_series(1, 70000)) AS e) s$$);
SELECT linreg_fit(s.*, 'y ~ e') FROM (SELECT i AS y, ARRAY['e' || i] AS e FROM generate_series(1, 6000) i) s;
SELECT linreg_to_sql(linreg_fit(s.*, 'y ~ e', '{"l2": 1}'))
FROM (SELECT i AS y, ARRAY['e' || i] AS e FROM generate_series(1, 1001) i) s;

-- Export finds the same levels where the elements' "=" is absent, or tells apart spellings of one level.
CREATE TABLE others AS
SELECT i % 3 + sin(i) AS y, ARRAY[to_jsonb((ARRAY['A', 'a', 'b'])[i % 3 + 1])] AS documents,
       ARRAY[repeat(' ', i % 2) || i % 3, '4 ', NULL]::json[] AS padded,
       ARRAY[daterange(date '2020-01-02' + i % 3, NULL)] AS periods, ARRAY[md5((i % 3)::text)::uuid] AS ids,
       ARRAY[i % 3 * interval '1 year'] AS spans
FROM generate_series(1, 30) i;
CREATE FUNCTION exports_alike(name text, options jsonb) RETURNS boolean
LANGUAGE plpgsql SET client_min_messages = warning SET DateStyle = 'SQL, DMY' AS $$
DECLARE
    m linreg_model := (SELECT linreg_fit(o.*, format('y ~ factor(%I)', name), options) FROM others o);
    same boolean;
BEGIN
    EXECUTE format('SELECT bool_and(%s = linreg_predict($1, o.*)) FROM others o', linreg_to_sql(m)) INTO same USING m;
    RETURN same;
END $$;
SELECT name, exports_alike(name, '{"l2": 1}') AS loosely, exports_alike(name, '{"l2": 1, "exact_text": true}') AS exactly
FROM unnest(ARRAY['documents', 'padded', 'periods', 'ids']) name;
SELECT linreg_to_sql(linreg_fit(o.*, 'y ~ factor(spans)', '{"l2": 1}')) FROM others o;

DROP SCHEMA checks CASCADE;
