-- The _evaluate aggregates: what they skip and refuse, and what must not change their result.
SET client_min_messages = error;

-- The probability rises with x, for which scikit-learn's roc_auc_score gives 0.75.
CREATE TEMP TABLE four AS
SELECT * FROM unnest('{0.1,0.4,0.35,0.8}'::float8[], '{no,no,yes,yes}'::text[]) t (x, y);
CREATE TEMP TABLE fit AS
SELECT logreg_train(t.*, 'y ~ x') AS by_row, logreg_train(y, ARRAY[x]) AS by_array,
       linreg_fit(x, ARRAY[x]) AS linear
FROM four t;

SELECT (logreg_evaluate(by_row, t.*)).auc AS row,
       (logreg_evaluate(by_row, to_jsonb(t.*))).auc AS json,
       (logreg_evaluate(by_row, upper(y), jsonb_build_object('x', x))).auc AS label_apart,
       (logreg_evaluate(by_array, y, ARRAY[x])).auc AS array,
       (logreg_evaluate(by_array, y, '{1}')).auc AS all_tied
FROM four t, fit;

-- Its roc_curve gives (0, 0.5), (0.5, 0.5), (0.5, 1), (1, 1)
SELECT false_positive_rate, true_positive_rate
FROM logreg_curve((SELECT logreg_evaluate(by_row, t.*) FROM four t, fit));

-- A missing feature, label, row or model skips the row.
SELECT (e).n, (e).n_skipped, (e).auc
FROM (SELECT logreg_evaluate(by_row, t.*) AS e
      FROM (TABLE four UNION ALL VALUES (NULL, 'no'), (1, NULL), (1, ' ')) t, fit) evaluation;
SELECT logreg_evaluate(NULL, t.*), logreg_evaluate(by_row, NULL::four),
       linreg_evaluate(linear, NULL::float8, ARRAY[x])
FROM four t, fit \gx

-- No rows give NULL, and so does a measure that needs a class or a variance that is absent.
SELECT logreg_evaluate(by_row, t.*) IS NULL AS no_rows FROM four t, fit WHERE false;
SELECT (logreg_evaluate(by_row, t.*)).auc, (logreg_evaluate(by_row, t.*)).recall,
       (linreg_evaluate(linear, 1, ARRAY[x])).r2
FROM four t, fit WHERE y = 'no';

-- A model that saw one class is certain, so a row of the other has an infinite loss.
SELECT (e).accuracy, (e).brier, (e).log_loss
FROM (SELECT logreg_evaluate(model, t.*) AS e
      FROM four t, (SELECT logreg_train(t.*, 'y ~ x') AS model FROM four t WHERE y = 'no') m) evaluation;

SELECT logreg_evaluate(by_array, 'maybe', ARRAY[x]) FROM four, fit;
SELECT logreg_evaluate(by_array, ARRAY[x]) FROM four, fit;
SELECT logreg_evaluate(by_row, t.*) FROM (SELECT x FROM four) t, fit;
SELECT linreg_evaluate(linear, 'NaN'::float8, ARRAY[x]) FROM four, fit;
SELECT logreg_evaluate(model, label, '{1}')
FROM (SELECT by_array, 'no' FROM fit
      UNION ALL SELECT logreg_train(x > 0.2, ARRAY[x]), 'true' FROM four) m (model, label);

-- Neither the order of the rows nor a shortage of memory shows in the result.
CREATE TEMP TABLE many AS
SELECT i, i % 50 AS part, round(sin(i) * 500) AS x, sin(i) + cos(7 * i) AS z, sin(i) > cos(7 * i) AS y
FROM generate_series(1, 150000) i;
CREATE TEMP TABLE many_fit AS
SELECT logreg_train(t.*, 'y ~ x') AS logistic, linreg_fit(t.*, 'z ~ x') AS linear FROM many t;
CREATE TEMP TABLE in_order AS
SELECT part, logreg_evaluate(logistic, t.*) AS logistic, linreg_evaluate(linear, t.*) AS linear
FROM many t, many_fit GROUP BY ROLLUP (part);

SET work_mem = '256kB';
SET pgfit.work_mem = '1MB';
SET enable_sort = off;
SELECT count(*) AS groups,
       bool_and((a.logistic).auc = (b.logistic).auc) AS same_auc,
       bool_and((a.logistic).curve = (b.logistic).curve) AS same_curve,
       bool_and((a.linear).sample = (b.linear).sample) AS same_sample,
       max(array_length((b.linear).sample, 1)) AS sample_size
FROM in_order a
JOIN (SELECT part, logreg_evaluate(logistic, t.*) AS logistic, linreg_evaluate(linear, t.*) AS linear
      FROM (SELECT * FROM many ORDER BY hashint4(i)) t, many_fit GROUP BY ROLLUP (part)) b
  ON a.part IS NOT DISTINCT FROM b.part;
RESET ALL;

-- An edited curve is checked.
\set VERBOSITY terse
CREATE FUNCTION pg_temp.with_curve(curve text) RETURNS logreg_evaluation LANGUAGE sql
RETURN jsonb_populate_record(NULL::logreg_evaluation, jsonb_build_object('curve', curve));
SELECT count(*) FROM logreg_curve(pg_temp.with_curve(NULL));
SELECT logreg_curve(pg_temp.with_curve('{0.5,2,1,0.5}'));
SELECT logreg_curve(pg_temp.with_curve('{{0.5,2,1}}'));
SELECT logreg_curve(pg_temp.with_curve('{{0.5,2,3,0.5}}'));
SELECT logreg_curve(pg_temp.with_curve('{{0.5,Infinity,1,0.5}}'));
SELECT logreg_curve(pg_temp.with_curve('{{NULL,2,1,0.5}}'));
SELECT logreg_curve(pg_temp.with_curve(array_fill(1, '{301,4}')::text));
