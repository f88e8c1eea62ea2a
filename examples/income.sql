-- Who earns more than $50,000?  Logistic regression by gradient descent, by Adagrad and exactly.
--
--     psql -v data=FOLDER -f examples/income.sql      where FOLDER holds X_train and Y_train
CREATE EXTENSION IF NOT EXISTS pgfit;
\ir load_census.sql

-- The tutorial standardises the features, starts from zero and takes 1,000 full-batch steps with
-- an L2 penalty.  pgfit standardises by itself, and "tol": 0 makes it take every step.
CREATE TABLE income_models AS
SELECT 'gd' AS solver,
       logreg_train(label, x, '{"l2": 1000, "solver": "gd",
                                "learning_rate": 0.01, "max_iter": 1000, "tol": 0}') AS model
FROM census
UNION ALL
SELECT 'adagrad',
       logreg_train(label, x, '{"l2": 1000, "solver": "adagrad",
                                "learning_rate": 0.01, "max_iter": 1000, "tol": 0}')
FROM census
UNION ALL
-- The default solver goes straight to the optimum that those two are heading for.
SELECT 'exact', logreg_train(label, x, '{"l2": 1000}')
FROM census;

-- The loss on the way down.
SELECT solver, step, (model).loss_history[step + 1] AS loss
FROM income_models, unnest(ARRAY[0, 1, 10, 100, 1000]) step
WHERE step <= (model).iterations
ORDER BY solver, step;

-- Accuracy on the training rows, at a threshold of 0.5.
CREATE TABLE income_results AS
SELECT solver, (model).iterations, (model).loss,
       (SELECT avg(((logreg_predict(model, x) >= 0.5) = label)::int)::float8 FROM census) AS accuracy
FROM income_models;

SELECT * FROM income_results ORDER BY loss;
