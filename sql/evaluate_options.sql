-- The options of _evaluate, scores from elsewhere, and logreg_metrics.  test/r/test_imports.R has R's numbers.
\set ECHO none
\i sql/common.psql

CREATE TABLE fit AS
SELECT logistic('z ~ a + g') AS m, logistic('z ~ a + g', '{"weights": "w"}') AS weighted, linear('y ~ a') AS line,
       (SELECT logreg_train(z, ARRAY[a]) FROM d) AS of_array, logistic('k ~ b', '{"multinomial": true}') AS multinomial;

-- Each group may have its threshold, which is that of logreg_classify.
SELECT t, (logreg_evaluate(m, d.*, jsonb_build_object('threshold', t))).true_positives
          = count(*) FILTER (WHERE z AND logreg_classify(m, d.*, t) = 'true') AS of_rows,
       (logreg_evaluate(of_array, z, ARRAY[a], json_build_object('threshold', t))).false_positives
          = count(*) FILTER (WHERE NOT z AND logreg_classify(of_array, ARRAY[a], t) = 'true') AS of_arrays
FROM d, fit, unnest('{0, 0.2, 0.7, 1}'::float8[]) t GROUP BY t ORDER BY t;

-- Weights by name, or none.  A label and jsonb features are not taken for data and options.
SELECT logreg_evaluate(m, d.*, '{"weights": "w"}') = (SELECT logreg_evaluate(m, d.*) FROM d, fit, generate_series(1, w)),
       logreg_evaluate(weighted, to_jsonb(d), '{"weights": null}') = logreg_evaluate(weighted, to_jsonb(d) - 'w'),
       logreg_evaluate(weighted, d.*, NULL) = logreg_evaluate(weighted, z, to_jsonb(d)),
       near((linreg_evaluate(line, d.*, '{"weights": "w"}')).mae, sum(w * abs(y - linreg_predict(line, d.*))) / sum(w))
FROM d, fit;

-- Scores from anywhere.
SELECT near((linreg_evaluate(y, a)).rmse, sqrt(avg((y - a) ^ 2))), (linreg_evaluate(y, nullif(w, 1))).n_skipped = count(*) FILTER (WHERE w = 1),
       logreg_evaluate(z, a / 6) = logreg_evaluate(z::int, a / 6)
FROM d;
SELECT (e).log_loss, (e).brier, (e).auc, (SELECT array_agg(threshold) FROM logreg_curve(e))
FROM (SELECT logreg_evaluate(z, p) AS e FROM (VALUES (true, 1), (false, 0), (true, 0), (false, 0.5), (NULL, 1)) t (z, p)) s;

SELECT call, failure('SELECT %s FROM d, fit', call)
FROM unnest(ARRAY[$$logreg_evaluate(m, d.*, '{"threshold": 2}')$$, $$logreg_evaluate(m, d.*, '{"l2": 2}')$$,
                  $$logreg_evaluate(m, d.*, '{"weights": "absent"}')$$, $$logreg_evaluate(m, d.*, '{"weights": 1}')$$,
                  $$logreg_evaluate(m, d.*, 0.3)$$, $$logreg_evaluate(multinomial, d.*, '{"threshold": 0.3}')$$,
                  $$linreg_evaluate(line, d.*, '{"threshold": 0.3}')$$,
                  $$logreg_evaluate(m, d.*, jsonb_build_object('threshold', a / 6))$$,
                  $$logreg_evaluate(m, d.*, jsonb_build_object('weights', CASE h WHEN 'u' THEN 'w' END))$$,
                  $$logreg_evaluate(w, 0.5)$$, $$logreg_evaluate(z, 'NaN'::float8)$$, $$linreg_evaluate(y, 'NaN'::float8)$$,
                  $$logreg_metrics(logreg_evaluate(m, d.*), 95)$$]) call;

-- Workers take the threshold and the kind of scores with them.
CREATE VIEW evaluations AS
SELECT logreg_evaluate((SELECT m FROM fit), d.*, '{"threshold": 0.3}') AS of_model, logreg_evaluate(z, a / 6) AS of_scores FROM d;
CREATE TABLE serial AS TABLE evaluations;
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;
CREATE TABLE parallel AS TABLE evaluations;
RESET parallel_setup_cost; RESET parallel_tuple_cost; RESET min_parallel_table_scan_size; RESET parallel_leader_participation;
SELECT s = p FROM serial s, parallel p;

-- Two untyped arguments are a model and a row, and not a label and a score.
SELECT m AS logistic, linear('y ~ a') AS linear, to_jsonb(d) AS row FROM fit, d WHERE id = 1 \gset
SELECT logreg_evaluate(:'logistic', :'row') = logreg_evaluate(m, :'row') AS logistic,
       linreg_evaluate(:'linear', :'row') = linreg_evaluate(:'linear'::linreg_model, :'row') AS linear FROM fit;
SELECT logreg_evaluate(:'logistic', to_jsonb(d)::text) = logreg_evaluate(m, d.*) AS constant,
       logreg_evaluate(m::text, to_jsonb(d)::text) = logreg_evaluate(m, d.*) AS varying FROM fit, d;
SELECT (logreg_evaluate(NULL, NULL)).n_skipped, (linreg_evaluate(NULL, NULL)).n_skipped, (glm_evaluate(NULL, NULL)).n_skipped;
SELECT failure($$SELECT linreg_evaluate('3', '2.5')$$);

-- Metrics that do not exist are NULL.
SELECT (logreg_metrics(logreg_evaluate(multinomial, d.*))).* FROM d, fit;
SELECT (logreg_metrics(logreg_evaluate(true, a / 6))).* FROM d;

-- An evaluation stored by 0.1.0 has them all if each of its bands has one score.
\set ECHO none
\i test/stored/format_1.sql
\i test/stored/evaluations_1.sql
\set ECHO all
SELECT name, near(ARRAY[old.ks, old.gini, old.average_precision, old.auc_std_err], ARRAY[new.ks, new.gini, new.average_precision, new.auc_std_err])
FROM logistic_evaluations JOIN logistic USING (name), logreg_metrics(evaluation) old,
     logreg_metrics((SELECT logreg_evaluate(model, to_jsonb(i), '{"weights": null}') FROM inputs i WHERE id > 0 AND name = 'numbers')) new
WHERE name = 'numbers';
SELECT ks, gini = 2 * auc - 1, average_precision, auc_low
FROM (SELECT logreg_evaluate(z, id / 1000.0) AS e FROM sample(1000)) s,
     logreg_metrics(edited(e, jsonb_build_object('curve', (e).curve[:array_length((e).curve, 1) - 1])));

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
