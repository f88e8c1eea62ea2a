-- UCI Adult, against scikit-learn with C = 1 on raw values and "?" as a level.
\ir ../../examples/load_adult.sql

CREATE TABLE fit AS
SELECT logreg_train(t.*, 'income', '{"l2": 1, "standardize": false}') AS model FROM adult t;

SELECT equals('status', (model).status, 'converged'),
       equals('rows', (model).n, 32561),
       equals('classes', (model).classes, ARRAY['<=50K', '>50K'])
FROM fit;

SELECT agrees('accuracy of the classes', avg((logreg_classify(model, t.*) = income)::int), 0.853142)
FROM adult_test t, fit;

SELECT equals('rows evaluated', (e).n, 16281),
       agrees('accuracy', (e).accuracy, 0.853142),
       agrees('AUC', (e).auc, 0.905431)
FROM (SELECT logreg_evaluate(model, t.*) AS e FROM adult_test t, fit) evaluation;

SELECT equals('"?" as missing skips its rows',
              (logreg_train(t.*, 'income', '{"l2": 1, "missing": ["?"]}')).n_skipped,
              count(*) FILTER (WHERE '?' IN (workclass, occupation, native_country)))
FROM adult t;

-- From R's sandwich.
SELECT agrees('the error of age under sampling weights',
              (logreg_train(t.*, 'income ~ age + sex + hours_per_week', options || '{"weights": "fnlwgt"}')).std_err[2],
              0.001098562, 1e-5)
FROM adult t, unnest(ARRAY['{"errors": "hc0"}', '{"weight_type": "sampling"}']::jsonb[]) options GROUP BY options;

-- LightGBM has a log loss of 0.2764 with its defaults, and 0.2733 when tuned.
SELECT at_most('s(.): log loss', (curves).log_loss, 0.2730),
       at_least('s(.): accuracy', (curves).accuracy, 0.875),
       at_most('with pairs: log loss', (pairs).log_loss, 0.2710)
FROM (SELECT logreg_evaluate(curves, t.*) AS curves, logreg_evaluate(pairs, t.*) AS pairs
      FROM adult_test t,
           (SELECT logreg_train(t.*, 'income ~ s(.)') AS curves,
                   logreg_train(t.*, 'income ~ s(.)', '{"pairs": "auto"}') AS pairs
            FROM adult t) fit) evaluations;
