-- _from_coefficients.  test/r/test_imports.R compares imported models with R's.
\set ECHO none
\i sql/common.psql

-- These numbers are from scikit-learn 1.9.1: LogisticRegression() of z on a, b and a one-hot g in the
-- table d, its predict_proba() of the first six rows, and its metrics of all.
CREATE TABLE fit AS
SELECT logreg_from_coefficients('{"(Intercept)": -2.3672582799107693, "a": 0.6796686151799723, "b": 0.11710420851057916,
    "g=blue": -0.007168260159323226, "g=green": 0.04156339435555337, "g=red": -0.03435386263897346}', '{"label": "z"}') AS m;
SELECT near(array_agg(logreg_predict(m, d.*) ORDER BY id),
            '{0.31721847690093485, 0.11991264975906198, 0.719890392945802, 0.5769610050331854, 0.09934627499122718, 0.364593924072784}', 1e-14)
FROM d, fit WHERE id <= 6;
SELECT near(ARRAY[ks, average_precision, auc, (e).log_loss],
            '{0.48571428571428577, 0.7741045697549442, 0.8045714285714286, 0.5230562865687325}', 1e-13)
FROM (SELECT logreg_evaluate(m, d.*) AS e FROM d, fit) s, logreg_metrics(e);

-- It explains and exports, and has no errors.
SELECT logreg_to_sql(m) AS exported FROM fit \gset
SELECT bool_and(near(:exported, logreg_predict(m, d.*), 1e-14) AND
                near((SELECT 1 / (1 + exp(-sum(contribution))) FROM logreg_explain(m, d.*)), logreg_predict(m, d.*)))
FROM d, fit;
SELECT logreg_summary(m) FROM fit;
SELECT (logreg_statistics(m)).* FROM fit;
SELECT failure('SELECT logreg_%s FROM fit, d', call)
FROM unnest(ARRAY['interval(m, d.*)', 'importance(m)', 'set(m, ''{"nulls": "impute"}'')', 'set(m, ''{"unseen": "error"}'')']) call;

-- Every form of term.  The score is 1 + 2 * 3 + 4 + 5 * 2 + 6 * 20 + 7 * 2 + 8 + 9 + 100.
SELECT (m).terms, linreg_predict(m, '{"my col": 3, "g": "RED", "p": 100, "v": [10, 20], "at": "12:30", "a:b": 1, "o": 100}')
FROM linreg_from_coefficients('{"Intercept": 1, "my col": 2, "g=red": 4, "g=blue": 0, "log10(p)": 5, "v[2]": 6,
    "log10(p):g=Red": 7, "at=12:30": 8, "at=\"a:b\"": null, "\"a:b\"": 9, "offset(o)": 1}'::json) m;
SELECT linreg_predict(linreg_from_coefficients('{"x[1]": 2, "x[2]": 3}'), ARRAY[1, 10]),
       logreg_classify(logreg_from_coefficients('{"a": 1}', '{"classes": ["stay", "leave"]}'), '{"a": 2}'),
       glm_predict(glm_from_coefficients('{"a": 0.25}', '{"family": "gamma", "link": "inverse"}'), '{"a": 2}'),
       linreg_predict(linreg_from_coefficients('{"(Intercept)": 7}'), '{}');

-- A model's own terms come back.
SELECT bool_and(near(linreg_predict(m, d.*), linreg_predict(imported, d.*)))
FROM d, (SELECT linear('y ~ a * g + I(b^2) + cut(a, c(-1, 2, Inf))') AS m) s,
     LATERAL (SELECT linreg_from_coefficients(jsonb_object_agg(term, estimate) || '{"g=blue": 0, "cut(a, c(-1, 2, Inf))=(-1,2]": 0}') AS imported
              FROM linreg_coefficients(m)) i;

SELECT terms, failure('SELECT linreg_from_coefficients(%L)', terms)
FROM unnest(ARRAY['[1]', '{}', '{"a": "1"}', '{"a": [1, 2]}', '{"a": 1e999}', '{"": 1}', '{"a:": 1}', '{"a:a": 1}', '{"a:b": 1, "b:a": 1}',
                  '{"g=a": 1}', '{"g=a": 1, "g=A": 2, "g=b": 0}', '{"g=": 1}', '{"x[0]": 1}', '{"\"a": 1}', '{"ns(a, 3)1": 1}',
                  '{"sin(a)": 1}', '{"factor(k)2": 1}', '{"offset(a)": 2}', '{"x[20000]:y[20000]": 1}']) terms;
SELECT prefix, options, failure('SELECT %s_from_coefficients(''{"a": 1}'', %L)', prefix, options)
FROM (VALUES ('linreg', '{"l2": 1}'), ('linreg', '{"classes": [0, 1]}'), ('linreg', '{"nulls": "impute"}'),
             ('logreg', '{"classes": ["a", "A"]}'), ('logreg', '{"classes": [1, 2, 3]}'), ('glm', '{}'),
             ('glm', '{"family": "negative_binomial"}')) c (prefix, options);

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
