-- The extension as a whole: its comments, and its independence of schemas.
\pset format unaligned
\pset tuples_only on

CREATE TEMP VIEW members AS
SELECT classid, objid, schema, identity
FROM pg_depend, pg_identify_object(classid, objid, 0)
WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pgfit');

-- Every object has a comment, but for those that a type brings with it.
SELECT count(*) > 100, array_agg(identity) FILTER (WHERE obj_description(objid, classid::regclass::text) IS NULL)
FROM members m
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (m.classid, m.objid, 'i'));

-- It moves, and works from off the search path.
BEGIN;
CREATE TEMP TABLE t AS SELECT x, y, ARRAY[x] AS v FROM unnest('{1,2,3,4,5,6}'::int[], '{0,0,1,0,1,1}'::int[]) u (x, y);
CREATE TEMP TABLE fits AS SELECT logreg_train(t.*, 'y ~ x') AS logistic, linreg_fit(t.*, 'y ~ x') AS linear FROM t;
CREATE SCHEMA "Far away";
ALTER EXTENSION pgfit SET SCHEMA "Far away";
SET LOCAL search_path = '';
SELECT DISTINCT schema FROM members WHERE classid <> 'pg_event_trigger'::regclass;

-- Each way to train gives the model that was made before the move.
SELECT way, round(coef[2]::numeric, 6)
FROM (SELECT 'before', (logistic).coef FROM fits UNION ALL
      SELECT 'rows', ("Far away".logreg_train(t.*, 'y ~ x')).coef FROM t UNION ALL
      SELECT 'arrays', ("Far away".logreg_train(y, v)).coef FROM t UNION ALL
      SELECT 'sharded', ("Far away".logreg_train_sharded('t', 'y ~ x')).coef) ways (way, coef);
SELECT way, round(coef[2]::numeric, 6)
FROM (SELECT 'before', (linear).coef FROM fits UNION ALL
      SELECT 'rows', ("Far away".linreg_fit(t.*, 'y ~ x')).coef FROM t UNION ALL
      SELECT 'arrays', ("Far away".linreg_fit(y, v)).coef FROM t UNION ALL
      SELECT 'sharded', ("Far away".linreg_fit_sharded('t', 'y ~ x')).coef UNION ALL
      SELECT 'merged', ("Far away".linreg_merge(p)).coef
      FROM (SELECT "Far away".linreg_accumulate(t.*, 'y ~ x') AS p FROM t GROUP BY y) partials) ways (way, coef);

-- Each way to score agrees.
SELECT "Far away".logreg_to_sql(logistic) AS logistic_sql, "Far away".linreg_to_sql(linear) AS linear_sql FROM fits \gset
SELECT ARRAY["Far away".logreg_predict(logistic, t.*), "Far away".logreg_predict(logistic, '{"x": 6}', 1),
             ("Far away".logreg_interval(logistic, t.*)).fit, :logistic_sql,
             (SELECT 1 / (1 + exp(-sum(contribution))) FROM "Far away".logreg_explain(logistic, t.*))]::numeric(7, 6)[],
       "Far away".logreg_classify(logistic, t.*)
FROM fits, t WHERE x = 6;
SELECT ARRAY["Far away".linreg_predict(linear, t.*), ("Far away".linreg_interval(linear, t.*)).fit, :linear_sql,
             (SELECT sum(contribution) FROM "Far away".linreg_explain(linear, t.*))]::numeric(7, 6)[]
FROM fits, t WHERE x = 6;

-- Reports.
CREATE TEMP TABLE evaluations AS
SELECT "Far away".logreg_evaluate(logistic, t.*) AS of_logistic, "Far away".linreg_evaluate(linear, t.*) AS of_linear
FROM fits, t;
SELECT (SELECT array_agg(term) FROM "Far away".logreg_coefficients(logistic)), ("Far away".logreg_statistics(logistic)).n,
       "Far away".logreg_summary(logistic) LIKE '%converged%', "Far away".logreg_plot(logistic, 'loss') LIKE '%<svg%',
       "Far away".logreg_plot(of_logistic, 'roc') LIKE '%<svg%',
       (SELECT max(true_positive_rate) FROM "Far away".logreg_curve(of_logistic))
FROM fits, evaluations;
SELECT (SELECT array_agg(term) FROM "Far away".linreg_coefficients(linear)), ("Far away".linreg_statistics(linear)).n,
       "Far away".linreg_summary(linear) LIKE '%converged%', "Far away".linreg_plot(linear, 'coefficients') LIKE '%<svg%',
       "Far away".linreg_plot(of_linear, 'fit') LIKE '%<svg%'
FROM fits, evaluations;

-- It installs there too.
SET LOCAL client_min_messages = warning;
DROP EXTENSION pgfit CASCADE;
CREATE EXTENSION pgfit SCHEMA "Far away";
SELECT round(coef[2]::numeric, 6) FROM "Far away".logreg_train_sharded('t', 'y ~ x');
ROLLBACK;
