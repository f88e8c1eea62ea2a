-- Evaluation under weights: where it finds them, how it checks them, and what its counts then hold.
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;

-- 3,000 rows in six.  Of their 1990 * 1010 pairs, 1,894,950 are in order, so the AUC is 0.9428081.
CREATE TABLE six (x, y, w) AS
VALUES (0, true, 100), (0, false, 900), (1, true, 900), (1, false, 100), (2, true, 990), (2, false, 10);
SELECT logreg_train(t.*, 'y ~ x', '{"weights": "W"}') AS model FROM six t \gset
SELECT (logreg_evaluate(:'model', t.*)).auc::numeric(8, 7) AS row,
       (logreg_evaluate(:'model', to_jsonb(t.*))).auc::numeric(8, 7) AS json,
       (logreg_evaluate(:'model', y, t.*)).auc::numeric(8, 7) AS label_and_row,
       (logreg_evaluate(:'model', y, jsonb_build_object('x', x, 'w', w::text))).auc::numeric(8, 7) AS label_and_json
FROM six t;
SELECT (e).n, (e).true_positives, (e).true_negatives, (e).confusion
FROM (SELECT logreg_evaluate(:'model', t.*) AS e FROM six t) s;

-- Rows without the column count once each.  Scoring never looks at it.
SELECT (logreg_evaluate(:'model', t.*)).auc, (logreg_evaluate(:'model', to_jsonb(t.*))).n
FROM (SELECT x, y FROM six) t;
SELECT logreg_classify(:'model', '{"x": 2, "w": "heavy"}');
SELECT logreg_evaluate(:'model', to_jsonb(t.*) - CASE x WHEN 1 THEN 'w' ELSE '' END) FROM six t;

-- Counts give what repeated rows give, in skipped rows too.  Even the plots are the same.
CREATE TABLE counted AS
SELECT id, nullif(a, 1) AS a, b, g, y, CASE WHEN id % 50 > 0 THEN z END AS z, k, id * id % 7 AS w
FROM sample(3000);
CREATE TABLE repeated AS SELECT a, b, g, y, z, k FROM counted, generate_series(1, w);
CREATE TABLE fits AS
SELECT logreg_train(t.*, 'z ~ a + b + g', '{"weights": "w"}') AS two,
       logreg_train(t.*, 'k ~ a + b', '{"weights": "w", "multinomial": true}') AS three,
       linreg_fit(t.*, 'y ~ a + b', '{"weights": "w", "weight_type": "frequency"}') AS line,
       linreg_fit(t.*, 'y ~ a + b', '{"weights": "w"}') AS precisions
FROM counted t;
CREATE FUNCTION same_evaluation(e anyelement, other anyelement) RETURNS boolean LANGUAGE sql AS $$
    SELECT bool_and(x = y OR CASE WHEN jsonb_typeof(x) = 'number' THEN near(x::float8, y::float8, 1e-14) ELSE false END)
    FROM jsonb_each(to_jsonb(e)) a (key, x) JOIN jsonb_each(to_jsonb(other)) b (key, y) USING (key) $$;
CREATE VIEW by_counts AS
SELECT logreg_evaluate(two, t.*) AS two, logreg_evaluate(two, z, t.*) AS apart,
       logreg_evaluate(three, t.*) AS three, linreg_evaluate(line, t.*) AS line,
       linreg_evaluate(precisions, t.*) AS precisions
FROM counted t, fits;
SELECT same_evaluation(c.two, r.two) AS two, c.apart = c.two AS apart, same_evaluation(c.three, r.three) AS three,
       same_evaluation(c.line, r.line) AS line,
       logreg_plot(c.two, 'calibration') = logreg_plot(r.two, 'calibration') AS plot
FROM by_counts c,
     (SELECT logreg_evaluate(two, t.*) AS two, logreg_evaluate(three, t.*) AS three,
             linreg_evaluate(line, t.*) AS line
      FROM repeated t, fits) r;

-- Precisions are not counts, even if they are whole.
SELECT (precisions).n = (SELECT count(a) FROM counted WHERE w > 0) AS n_is_rows FROM by_counts;

-- The scale of weights that are not counts shows nowhere, and equal ones give the plain curve.
CREATE FUNCTION scaled(scale float8, uneven boolean) RETURNS logreg_evaluation LANGUAGE sql AS $$
    SELECT logreg_evaluate(two, t.*)
    FROM (SELECT a + id / 1e4 AS a, b, g, z, scale * CASE WHEN uneven THEN w ELSE 1 END AS w
          FROM counted WHERE a + z::int IS NOT NULL LIMIT 2000) t, fits $$;
SELECT scale, logreg_plot(scaled(scale, true), 'calibration') = logreg_plot(scaled(0.5, true), 'calibration') AS plot,
       (SELECT near(array_agg(c.share), array_agg(plain.share)) AND bool_and(c.percentile = plain.percentile)
        FROM logreg_curve(scaled(scale, false)) c FULL JOIN logreg_curve(scaled(1, false)) plain USING (threshold)) AS curve
FROM unnest('{1e-30,0.1,0.7,1e15,1e29}'::float8[]) scale;
SELECT substring(logreg_plot(scaled(0.1, false), 'roc') FROM 'on [^;]*');

-- A row of weight 0 is not counted, even if training never saw its level or class.
SELECT (e).n, (e).n_skipped
FROM (SELECT logreg_evaluate(model, t.*) AS e
      FROM (VALUES ('red', 'low', 2), ('pink', 'low', 0), ('red', 'other', 0), (NULL, 'low', 0),
                   ('red', 'low', NULL), ('red', NULL, -1)) t (g, k, w),
           logistic('k ~ g', '{"weights": "w", "multinomial": true, "unseen": "error"}') m,
           LATERAL (SELECT m AS model) s) s;
SELECT weight, failure($$SELECT linreg_evaluate(linear('y ~ a', '{"weights": "w", "nulls": "error"}'), t.*)
                         FROM (SELECT 1 AS a, 1 AS y, %s AS w) t$$, weight)
FROM unnest(ARRAY['-1', '1e31', '1e-31', '''NaN''::float8', 'NULL::int', 'true', 'ARRAY[1]']) weight;

-- Models with and without weights, in either order: 2,000 rows and two.
SELECT direction, (logreg_evaluate(model, t.* ORDER BY direction * x)).confusion,
       (logreg_evaluate(model, t.* ORDER BY direction * x)).auc::numeric(8, 7)
FROM six t, unnest('{1,-1}'::int[]) direction,
     LATERAL (SELECT CASE WHEN x < 2 THEN :'model' ELSE edited(:'model'::logreg_model, jsonb_build_object(
                  'design', (:'model'::logreg_model).design - 'options')) END AS model) m
GROUP BY direction ORDER BY direction;

-- Weighted rows that spill, in another order
CREATE TABLE many AS SELECT id, a + sin(id) AS a, b, g, z, 1.5 + cos(id) AS w FROM sample(100000);
CREATE TABLE in_memory AS SELECT logreg_evaluate(two, t.*) AS e FROM many t, fits;
SET work_mem = '64kB';
SELECT same_evaluation(e, (SELECT logreg_evaluate(two, t.* ORDER BY hashint4(id)) FROM many t, fits)) FROM in_memory;
RESET work_mem;

-- An edited curve of weights is checked.
SELECT band, failure('SELECT logreg_curve(edited(NULL::logreg_evaluation, %L))',
                     jsonb_build_object('curve', band)::text)
FROM unnest(ARRAY['{{0.5,0.2,0.1,0.5,0.1,0.02}}', '{{0.5,0,0,0.5,0,1}}', '{{0.5,0.2,0.1,0.5,0.3,0.02}}',
                  '{{0.5,0.2,0.1,0.5,0.1,NULL}}', '{{0.5,Infinity,0.1,0.5,0.1,1}}', '{{0.5,0.2,0.1,0.5,0.1}}']) band;

DROP SCHEMA checks CASCADE;
