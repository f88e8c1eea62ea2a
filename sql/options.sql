-- The options of a fit.  Expected numbers are from R, with sandwich, glmnet and nnet.
\set ECHO none
\i sql/common.psql

-- Ridge, on raw and on standardised terms
SELECT near(coef, '{1.4812402313, 1.933429567, -0.52023104332}'), std_err
FROM linear('y ~ a + b', '{"l2": 10, "standardize": false}');
SELECT near(coef, '{2.0133579927, 1.7372230867, -0.44331308003}') FROM linear('y ~ a + b', '{"l2": 10}');

-- The loss includes the penalty
SELECT near((m).loss, (sum((y - linreg_predict(m, d.*)) ^ 2) / 2 + 5 * (m).coef[2] ^ 2 + 3 * abs((m).coef[2])) / 60)
FROM d, linear('y ~ a', '{"l2": 10, "l1": 3, "standardize": false}') m GROUP BY m.*, m.loss, m.coef;

-- A penalised fit keeps every level
SELECT terms FROM logistic('z ~ g', '{"l2": 1}');

-- The lasso gives exact zeros
SELECT near(coef, '{1.7606488778, 1.8293626747, -0.46060859189, 0, 0}', 1e-7), coef[4:]
FROM linear('y ~ a + b + w + site', '{"l1": 20}');
SELECT near(coef, '{-1.5872146094, 0.43089224489, 0.050318238612, 0, 0}', 1e-7), coef[4:]
FROM logistic('z ~ a + b + w + site', '{"l1": 4}');
SELECT near(coef[1], 6.7604166667), coef[2:] FROM linear('y ~ a + g', '{"l1": 1e9}');

-- Cross-validation: one penalty for any row order, and the fit that this penalty gives
SELECT key, count(DISTINCT (m).extra #> '{cv, chosen}') AS logistic, count(DISTINCT (l).extra #> '{cv, chosen}') AS linear,
       bool_and(near((m).coef, (logistic('z ~ a + b + g', jsonb_build_object(key, (m).extra #> '{cv, chosen}'))).coef, 1e-7) AND
                near((l).coef, (linear('y ~ a + b + g', jsonb_build_object(key, (l).extra #> '{cv, chosen}'))).coef, 1e-7)) AS refit
FROM (SELECT key, logreg_train(d.*, 'z ~ a + b + g', jsonb_build_object(key, 'cv') ORDER BY id * step % 61) AS m,
             linreg_fit(d.*, 'y ~ a + b + g', jsonb_build_object(key, 'cv', 'folds', 3) ORDER BY id * step % 61) AS l
      FROM d, unnest('{l1, l2}'::text[]) key, unnest('{1, 17, 60}'::int[]) step GROUP BY key, step) fits
GROUP BY key ORDER BY key;

-- Duplicates spread over the folds, so a few informative patterns are barely shrunk
SELECT key, near((logreg_train(z, ARRAY[x], jsonb_build_object(key, 'cv'))).coef[2], 2 * ln(4), 0.02)
FROM (SELECT i % 2 AS x, (i % 5 = 0) = (i % 2 = 0) AS z FROM generate_series(1, 2000) i) t,
     unnest('{l1, l2}'::text[]) key
GROUP BY key ORDER BY key;

-- Fewer rows than folds
SELECT count, (linreg_fit(y, ARRAY[a], '{"l2": "cv"}')).n, (logreg_train(id % 2, ARRAY[a], '{"l1": "cv"}')).n
FROM d JOIN generate_series(1, 3) count ON id <= count GROUP BY count ORDER BY count;

-- The gradient solvers start from zero, and with "tol" 0 run every iteration without a warning
SELECT solver, status, iterations, near(loss_history[1], ln(2)) AS from_zero, near(coef, expected::float8[])
FROM (VALUES ('gd', '{-0.002531815332, 0.004142081726, 0.021910506388}'),
             ('adagrad', '{-0.023268202417, 0.021415576115, 0.021921305086}')) v (solver, expected),
     logistic('z ~ a + b', '{"max_iter": 3, "tol": 0, "standardize": false}' || jsonb_build_object('solver', solver));
SELECT iterations FROM linear('y ~ a', '{"solver": "gd", "tol": 0}');
SELECT status, near(coef, '{1.1436938914, 2.0555940832, -0.52657220203}', 1e-5), std_err
FROM linear('y ~ a + b', '{"solver": "gd", "learning_rate": 0.5, "tol": 1e-14}');
SELECT abs(loss_history[iterations] - loss) <= 1e-6 AND abs(loss_history[iterations - 1] - loss_history[iterations]) > 1e-6
FROM logistic('z ~ a', '{"solver": "gd", "learning_rate": 1}');

-- The array form's intercept and names
SELECT (m).terms, same_numbers(m, linear('y ~ a + b - 1'))
FROM (SELECT linreg_fit(y, ARRAY[a, b], '{"intercept": false, "names": ["first", "second"]}') AS m FROM d) fit;

-- Weights as precisions, and as counts
SELECT n, near(coef, '{0.99753295083, 2.0715964846, -0.52684986389}') AS coef,
       near(std_err, '{0.29898237593, 0.093388107072, 0.027289703289}') AS std_err
FROM linear('y ~ a + b', '{"weights": "w"}');
SELECT options, (counted).n, same_numbers(counted, repeated), near((counted).loss, (repeated).loss) AS loss,
       near((counted).statistics, (repeated).statistics) AS statistics
FROM unnest(ARRAY['{"errors": "classical"}', '{"errors": "hc1"}', '{"errors": "hc3"}', '{"cluster": "site"}',
                  '{"l1": 2, "l2": 1}', '{"firth": true}']::jsonb[]) options,
     LATERAL (SELECT logistic('z ~ a + g', options || '{"weights": "w", "weight_type": "frequency"}') AS counted,
                     logreg_train(d.*, 'z ~ a + g', options) AS repeated FROM d, generate_series(1, w)) fits;
SELECT errors, same_numbers(linreg_fit(d.*, 'y ~ a + g', jsonb_build_object('errors', errors)),
    linear('y ~ a + g', jsonb_build_object('errors', errors, 'weights', 'w', 'weight_type', 'frequency')))
FROM d, generate_series(1, w), unnest('{classical, hc1, hc3}'::text[]) errors GROUP BY errors ORDER BY errors;
SELECT same_fit(linreg_fit(y, ARRAY[a], '{}', (id > 10)::int), linreg_fit(y, ARRAY[a]) FILTER (WHERE id > 10)) AS zero
FROM d;
SELECT weight, failure('SELECT linreg_fit(y, ARRAY[a], NULL, %L) FROM d', weight)
FROM unnest('{-1, NaN, Infinity}'::text[]) weight;

-- The positive class, and reference levels
SELECT classes, near(coef, '{2.4538925521, -0.70839799212, -0.11873746949}')
FROM logistic('z ~ a + b', '{"positive": false}');
SELECT classes FROM logistic('h ~ a', '{"positive": " U"}');
SELECT terms FROM linear('y ~ g + factor(w)', '{"reference": {"g": "RED", "w": 3.0}}');
SELECT h, (linreg_fit(d.*, 'y ~ g', '{"reference": {"g": "red"}}')).terms
FROM d WHERE h = 'u' OR g <> 'red' GROUP BY h ORDER BY h;

-- Multinomial: the first class is the base, unless there is a penalty
SELECT classes, near(coef, '{{0, 0}, {-1.1522050115, 0.59098745961}, {-2.9412407597, 1.0789692435}}', 1e-6) AS coef,
       near(std_err, '{{NULL, NULL}, {0.6153405534, 0.24350043888}, {0.90366416804, 0.29262952909}}', 1e-6) AS std_err
FROM logistic('k ~ a', '{"multinomial": true}');
SELECT coef[1][2] < 0 AS no_base, near(coef[1][2] + coef[2][2], -coef[3][2], 1e-7) AS balanced
FROM logistic('k ~ a', '{"multinomial": true, "l2": 1}');
SELECT near(coef[2:2], '{{-2.4538925521, 0.70839799212, 0.11873746949}}') AS two_classes
FROM logistic('z ~ a + b', '{"multinomial": true}');

-- Firth: on a separated two-by-two table, it adds a half to each cell
SELECT near(coef, '{-2.2724702741, 0.65499645313, 0.11032770543}', 1e-8) FROM logistic('z ~ a + b', '{"firth": true}');
SELECT (m).status, near((m).coef, ARRAY[ln(0.5 / 4.5), ln(4.5 / 0.5 * 6.5 / 0.5)]::float8[], 1e-8)
FROM (SELECT logreg_train(i > 4, ARRAY[i > 4], '{"firth": true}') AS m FROM generate_series(1, 10) i) fit;

-- Robust and clustered errors
SELECT options, near((linear('y ~ a + b', options::jsonb)).std_err, lm::float8[]) AS linear,
       near((logistic('z ~ a + b', options::jsonb)).std_err, glm::float8[]) AS logistic
FROM (VALUES
    ('{"errors": "hc0"}', '{0.23583151117, 0.087281357344, 0.026389872256}', '{0.70712173424, 0.20090558235, 0.054365008166}'),
    ('{"errors": "hc1"}', '{0.2419580252, 0.089548783175, 0.027075437649}', '{0.72549159161, 0.2061247783, 0.05577732149}'),
    ('{"errors": "hc3"}', '{0.24959164057, 0.092567896238, 0.02790693153}', '{0.7457500882, 0.21334473645, 0.057725024644}'),
    ('{"errors": "none"}', '{NULL, NULL, NULL}', '{NULL, NULL, NULL}'),
    ('{"cluster": "site"}', '{0.28976582786, 0.046239746898, 0.018695556981}', '{0.72268531569, 0.22842751817, 0.063464986542}'),
    ('{"cluster": "site", "errors": "hc0"}', '{0.28481220083, 0.045449265627, 0.01837595126}', '{0.72268531569, 0.22842751817, 0.063464986542}'),
    ('{"cluster": "site", "errors": "hc1"}', '{0.28976582786, 0.046239746898, 0.018695556981}', '{0.73525469826, 0.2324004685, 0.06456880819}')
) v (options, lm, glm);
SELECT (linreg_fit(d.*, 'y ~ a', '{"cluster": "g"}')).std_err AS one_cluster FROM d WHERE g = 'red';

-- The covariance is kept up to 256 terms, and standard errors do not need it
SELECT nterms, options, cardinality((m).covariance) > 0 AS kept, (m).std_err[2] > 0 AS std_err
FROM (VALUES (256, NULL), (257, NULL), (257, '{"covariance": true}'), (2, '{"covariance": false}')) v (nterms, options),
     LATERAL (SELECT linreg_fit(t.*, 'y ~ factor(x)', options::jsonb) AS m
              FROM (SELECT y, id % nterms AS x FROM sample(600)) t) fit;

-- Missing values: more of them, refused, or imputed
CREATE TABLE holes AS
SELECT y, z, w, CASE WHEN id % 9 > 0 THEN a END AS a, ARRAY[b, nullif(site, 0)] AS x,
       CASE WHEN id % 11 = 0 THEN ' na' WHEN id % 13 > 0 THEN g END AS g FROM d;
SELECT (m).terms, (m).n_skipped FROM (SELECT linreg_fit(t.*, 'y ~ g', '{"missing": ["?", "NA"]}') AS m FROM holes t) fit;
SELECT failure($$SELECT linreg_fit(t.*, 'y ~ a', '{"nulls": "error"}') FROM holes t$$);
WITH filled AS (
    SELECT y, z, w, coalesce(a, (SELECT sum(w * a) / sum(w) FROM holes WHERE a IS NOT NULL)) AS a,
           ARRAY[x[1], coalesce(x[2], (SELECT sum(w * x[2]) / sum(w) FROM holes WHERE x[2] IS NOT NULL))] AS x,
           coalesce(nullif(g, ' na'), 'unknown') AS g FROM holes)
SELECT (m).terms, (m).n, same_numbers(m, (SELECT logreg_train(t.*, 'z ~ a*x + g', '{"weights": "w"}') FROM filled t))
FROM (SELECT logreg_train(t.*, 'z ~ a*x + g', '{"weights": "w", "nulls": "impute", "missing": ["NA"]}') AS m
      FROM holes t) fit;
SELECT (linreg_fit(a, ARRAY[y], '{"nulls": "impute"}')).n_skipped AS label_is_never_imputed FROM holes;
SELECT (linreg_fit(y, ARRAY[NULL, w], '{"nulls": "impute"}')).coef[2] AS nothing_to_average FROM holes;

-- Unknown keys, bad values, and combinations that make no sense
SELECT linear('y', '{"standardise": true}');
SELECT linear('y', '{"solver": "newton"}');
SELECT options, failure($$SELECT logistic('z ~ a + g', %L)$$, options)
FROM unnest(ARRAY[
    '[]', '1', '{"l2": -1}', '{"l2": "1"}', '{"l1": 1e400}', '{"l1": "cv", "l2": "cv"}', '{"l2": "cv", "folds": 1}',
    '{"standardize": 1}', '{"solver": "gd", "learning_rate": 0}', '{"max_iter": 0}', '{"max_iter": 1.5}',
    '{"tol": -1}', '{"intercept": "no"}', '{"weights": "absent"}', '{"weights": "g"}', '{"weights": ["w"]}',
    '{"weight_type": "survey"}', '{"positive": {}}', '{"reference": ["g"]}', '{"reference": {"a": 1}}',
    '{"multinomial": 1}', '{"firth": "yes"}', '{"errors": "hc2"}', '{"cluster": "absent"}', '{"covariance": 0}',
    '{"missing": [[]]}', '{"nulls": "zero"}', '{"unseen": true}', '{"exact_text": []}',
    '{"folds": 3}', '{"learning_rate": 1}', '{"names": ["a"]}', '{"weight_type": "precision"}',
    '{"solver": "gd", "l1": 1}', '{"solver": "gd", "l2": "cv"}', '{"firth": true, "l2": 1}',
    '{"firth": true, "solver": "gd"}', '{"firth": true, "multinomial": true}', '{"firth": true, "errors": "hc0"}',
    '{"multinomial": true, "positive": true}', '{"multinomial": true, "cluster": "site"}',
    '{"cluster": "site", "errors": "hc3"}', '{"errors": "hc1", "l2": 1}']) options;
SELECT options, failure('SELECT linreg_fit(y, ARRAY[a, b], %L) FROM d', options)
FROM unnest(ARRAY['{"positive": 1}', '{"multinomial": true}', '{"firth": true}', '{"weights": "w"}',
                  '{"cluster": "site"}', '{"reference": {"x": 1}}', '{"names": ["a", "b", "c"]}']) options;
SELECT failure($$SELECT logistic('h ~ a', '{"positive": "w"}')$$);
SELECT failure($$SELECT logistic('k ~ offset(a)', '{"multinomial": true}')$$);

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
