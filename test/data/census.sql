-- The census, against the figures of its tutorial, scikit-learn and a linear program.
\o /dev/null
\ir ../../examples/income.sql
\ir ../../examples/load_census_raw.sql
\o

-- The walk-through
SELECT agrees(solver || ': loss', r.loss, v.loss),
       agrees(solver || ': training accuracy', r.accuracy, v.accuracy)
FROM (VALUES ('gd', 0.318559503202, 0.875332),
             ('adagrad', 0.398974746987, 0.855021),
             ('exact', 0.287413935827, 0.881064)) AS v (solver, loss, accuracy)
LEFT JOIN income_results r USING (solver);

SELECT equals(solver || ': steps', (model).iterations, 1000),
       agrees(solver || ': starts from zero', (model).loss_history[1], round(ln(2.0), 12))
FROM income_models
WHERE solver <> 'exact';

-- One optimum through every interface
\set ridge '{"l2": 1, "standardize": false}'
\set by_name 'y ~ . - id + factor("detailed industry recode") + factor("detailed occupation recode")'
\set optimum 0.266531403960

SELECT format('CREATE VIEW census_wide AS SELECT label, %s FROM (SELECT label, x::int[] FROM census OFFSET 0) t',
              string_agg(format('x[%1$s] AS x%1$s', position), ', ' ORDER BY position))
FROM census_features \gexec

SELECT agrees('optimum from float8[]', (logreg_train(label, x, :'ridge')).loss, :optimum) FROM census;
SELECT agrees('optimum from 510 columns', (logreg_train(t.*, 'label', :'ridge')).loss, :optimum)
FROM census_wide t;
SELECT agrees('optimum from 40 raw columns', (logreg_train(t.*, :'by_name', :'ridge')).loss, :optimum)
FROM census_raw t;

-- With defaults there is no finite optimum.
CREATE TABLE plain AS SELECT logreg_train(label, x) AS model FROM census;

SELECT equals('defaults: status', (model).status, 'separated'),
       equals('defaults: rank', (logreg_statistics(model)).rank, 410),
       equals('defaults: aliased terms', cardinality(array_positions((model).coef, NULL)), 511 - 410),
       equals('defaults: terms without an estimate',
              (SELECT count(*) FROM unnest((model).coef, (model).std_err) AS t (coef, std_err)
               WHERE coef IS NOT NULL AND std_err IS NULL), 60)
FROM plain;

SELECT equals('raw columns with defaults: status', (model).status, 'separated'),
       equals('raw columns with defaults: rank', (logreg_statistics(model)).rank, 410)
FROM (SELECT logreg_train(t.*, :'by_name') AS model FROM census_raw t) fit;

-- The tutorial's split
CREATE TABLE split AS
SELECT logreg_train(label, x) AS plain, logreg_train(label, x, :'ridge') AS ridge
FROM census
WHERE id < 48830;

SELECT at_least('hold-out accuracy with defaults', (plain).accuracy, 0.8734),
       equals('hold-out rows', (ridge).n, 5426),
       agrees('hold-out accuracy', (ridge).accuracy, 0.879285),
       agrees('hold-out AUC', (ridge).auc, 0.916811),
       agrees('hold-out log loss', (ridge).log_loss, 0.282276)
FROM (SELECT logreg_evaluate(plain, label, x) AS plain, logreg_evaluate(ridge, label, x) AS ridge
      FROM census, split
      WHERE id >= 48830) evaluations;

-- LightGBM has a log loss of 0.2464 with its defaults, and mgcv's bam 0.2536.
\set smooth 'y ~ s(.) - id - "detailed industry recode" - "detailed occupation recode" + (1 | "detailed industry recode") + (1 | "detailed occupation recode")'
SELECT at_most('s(.): log loss', (curves).log_loss, 0.2485),
       at_most('with pairs: log loss', (pairs).log_loss, 0.2465)
FROM (SELECT logreg_evaluate(curves, t.*) AS curves, logreg_evaluate(pairs, t.*) AS pairs
      FROM census_raw t,
           (SELECT logreg_train(t.*, :'smooth') AS curves,
                   logreg_train(t.*, :'smooth', '{"pairs": "auto"}') AS pairs
            FROM census_raw t WHERE id % 5 <> 0) fit
      WHERE id % 5 = 0) evaluations;
