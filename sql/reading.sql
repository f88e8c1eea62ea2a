-- Reading a model.  The numbers are those of R's lm, glm and nnet::multinom for the same rows.
\set VERBOSITY terse
\pset format unaligned
SET client_min_messages = error;

CREATE TEMP TABLE t AS
SELECT i, i % 7 AS x, 2 * (i % 7) AS twice, (ARRAY['a', 'b''c', '日本'])[1 + i % 3] AS g,
       i % 7 + i % 3 + i * i % 11 / 4.0 AS y, i * i % 11 + i % 7 > 6 AS b, i % 5 / 4.0 AS shift
FROM generate_series(1, 60) i;
CREATE TEMP TABLE m AS
SELECT linreg_fit(t.*, 'y ~ x + twice + g') AS linear, logreg_train(t.*, 'b ~ x + g') AS logistic,
       logreg_train(t.*, 'g ~ y', '{"multinomial": true}') AS multinomial,
       logreg_train(t.*, 'b ~ x*g + offset(shift)') AS shifted
FROM t;

\pset tuples_only on
SELECT linreg_summary(linear) FROM m;
SELECT regexp_replace(logreg_summary(model), 'after \d+', 'after N')
FROM m, LATERAL (VALUES (logistic), (multinomial)) v (model);

-- How a model was fitted, and what went wrong.
SELECT substring(linreg_summary(linreg_fit(t.*, 'y ~ x', options)) FROM 'Rows: 60\n(.*)\nStatus')
FROM t, unnest('{"{\"l1\": 2, \"l2\": 3}", "{\"solver\": \"gd\"}", "{\"errors\": \"hc3\"}",
                 "{\"cluster\": \"g\"}", "{\"weights\": \"i\"}"}'::jsonb[]) WITH ORDINALITY o (options, n)
GROUP BY n ORDER BY n;
SELECT linreg_summary(linreg_fit(t.*, 'y ~ x', '{"l2": "cv"}')) ~ 'l2 = .* 5-fold cross-validation' FROM t;
SELECT logreg_summary(logreg_train(t.*, 'b ~ x')) FROM t WHERE b;
SELECT linreg_summary(linreg_fit(NULL::float8, ARRAY[x])) FROM t;
\pset tuples_only off

SELECT term, estimate::numeric(9, 5), conf_low::numeric(9, 5), conf_high::numeric(9, 5), note
FROM m, linreg_coefficients(linear, 0.9);
SELECT class, term, odds_ratio::numeric(9, 4) FROM m, logreg_coefficients(logistic);
SELECT term, note
FROM logreg_coefficients((SELECT logreg_train(s.*, 'b ~ x + g')
                          FROM (SELECT b OR g = 'b''c' AS b, x, g FROM t) s));
SELECT n, rank, df_residual, r2::numeric(9, 5), adjusted_r2::numeric(9, 5), f_statistic::numeric(9, 3)
FROM linreg_statistics((SELECT linreg_fit(t.*, 'y ~ x - 1') FROM t));
SELECT r2, adjusted_r2, f_statistic FROM linreg_statistics((SELECT linreg_fit(t.*, 'y ~ 1') FROM t));

-- Intervals take what scoring takes.
SELECT fit::numeric(9, 5), low::numeric(9, 5), high::numeric(9, 5)
FROM m, linreg_interval(linear, '{"x": 2, "twice": 4, "g": "a"}');
SELECT linreg_interval(linear, '{"x": null, "twice": 4, "g": "a"}') IS NULL AS missing FROM m;
SELECT fit::numeric(9, 5), low::numeric(9, 5), high::numeric(9, 5)
FROM logreg_interval((SELECT logreg_train(b, ARRAY[x]) FROM t), ARRAY[2]);

-- Hard data gives no bounds; an option or a size that rules them out is an error.
SELECT (model).status, fit IS NOT NULL AS has_fit, low, high
FROM (SELECT logreg_train(x > 3, ARRAY[x]) FROM t UNION ALL
      SELECT logreg_train(true, ARRAY[x]) FROM t UNION ALL
      SELECT logreg_train(NULL::boolean, ARRAY[x]) FROM t) fits (model),
     logreg_interval(model, ARRAY[2]);
SELECT low, high FROM linreg_interval((SELECT linreg_fit(y, ARRAY[x]) FROM t WHERE i < 3), '{2}');
\set VERBOSITY default
SELECT linreg_interval(linreg_fit(y, ARRAY[x], '{"l2": 1}'), '{2}') FROM t;
SELECT linreg_interval(linreg_fit(y, ARRAY[x], '{"solver": "gd"}'), '{2}') FROM t;
SELECT linreg_interval(linreg_fit(y, ARRAY[x], '{"errors": "none"}'), '{2}') FROM t;
SELECT linreg_interval(linreg_fit(y, ARRAY[x], '{"covariance": false}'), '{2}') FROM t;
SELECT linreg_interval(linreg_fit(y, array_fill(x, '{256}')), array_fill(2, '{256}')) FROM t;
SELECT logreg_interval(multinomial, t.*) FROM m, t;
SELECT linreg_interval(linear, t.*, 95) FROM m, t;
SELECT linreg_interval(linear, t.*, kind => 'tolerance') FROM m, t;
SELECT linreg_coefficients(linear, 'NaN') FROM m;
\set VERBOSITY terse

-- Contributions add up to the linear predictor.
SELECT term, value, contribution::numeric(9, 5) FROM m, t, linreg_explain(linear, t.*) WHERE i = 2;
SELECT term, value FROM m, t, logreg_explain(shifted, t.*) WHERE i = 2;
SELECT bool_and(abs(linreg_predict(linear, t.*) -
                    (SELECT sum(contribution) FROM linreg_explain(linear, t.*))) < 1e-12) AS linear,
       bool_and(abs(logreg_predict(shifted, t.*) -
                    (SELECT 1 / (1 + exp(-sum(contribution)))
                     FROM logreg_explain(shifted, to_jsonb(t.*)))) < 1e-12) AS positive,
       bool_and(abs(logreg_predict(shifted, t.*, false) -
                    (SELECT 1 / (1 + exp(-sum(contribution)))
                     FROM logreg_explain(shifted, t.*, false))) < 1e-12) AS negative,
       bool_and(abs(ln(logreg_predict(multinomial, t.*, '日本') / logreg_predict(multinomial, t.*, 'a')) -
                    (SELECT sum(contribution) FROM logreg_explain(multinomial, t.*, '日本'))) < 1e-12) AS class,
       bool_and(ARRAY(SELECT logreg_explain(multinomial, t.*)) =
                ARRAY(SELECT logreg_explain(multinomial, t.*, logreg_classify(multinomial, t.*)))) AS likeliest
FROM m, t;
SELECT count(*) FROM m, logreg_explain(logistic, '{"x": null, "g": "a"}');
SELECT logreg_explain(multinomial, t.*, 'z') FROM m, t;
SELECT linreg_explain(linreg_fit(y, ARRAY[x]), '{NaN}') FROM t;

-- Whatever numbers an edited model holds, its p-values are probabilities or NULL.
SELECT bool_and(coalesce(c.p_value BETWEEN 0 AND 1, true) AND coalesce(s.f_p_value BETWEEN 0 AND 1, true)
                AND linreg_summary(edited.*) LIKE 'Linear%' AND i.fit IS NOT NULL) AS survives
FROM m, unnest('{NULL,NaN,-Infinity,-1,0,5e-324,1e-300,1,1e300,Infinity}'::float8[]) a,
     unnest('{NULL,-1,0,5e-324,3,1e300,Infinity}'::float8[]) z,
     jsonb_populate_record(linear, jsonb_build_object('std_err', array_fill(z, '{5}'),
                                                      'statistics', ARRAY[a, 4, a, a, z, 1, z])) edited,
     linreg_coefficients(edited.*) c, linreg_statistics(edited.*) s,
     linreg_interval(edited.*, '{"x": 2, "twice": 4, "g": "a"}') i;
SELECT linreg_statistics(jsonb_populate_record(linear, '{"statistics": [1, 1e30, 1, 1, 1, 1, 1]}')) FROM m;
