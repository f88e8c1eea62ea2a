-- Functions in a formula, against R's glm and lm.
-- folders: adult classic
\ir ../../examples/load_adult.sql

CREATE TABLE fit AS
SELECT logreg_train(t.*, 'income ~ ns(age, 4) + log1p(capital_gain) + sex * marital_status'
                         ' + poly(hours_per_week, 2)') AS model FROM adult t;

SELECT agrees('Adult: deviance', deviance, 24919.69712) FROM fit, logreg_statistics(model);

-- From car::Anova.  R takes its covariance from the iteration before the last.
SELECT agrees('Adult: type II Wald tests', array_agg(statistic),
              '{917.05093, 1237.30973, 0.43329, 2436.83825, 516.60429, 210.27303}', 1e-5)
FROM fit, logreg_anova(model);

-- Silverman's motorcycle crashes; MASS
CREATE TABLE mcycle (times float8, accel float8);
\copy mcycle FROM PROGRAM 'cat <"$PGFIT_FOLDER/mcycle.csv"' (FORMAT csv, HEADER match)

SELECT agrees('mcycle: residual sum of squares', sum((accel - linreg_predict(model, t.*)) ^ 2), 62877.35634)
FROM mcycle t, (SELECT linreg_fit(t.*, 'accel ~ ns(times, 8)') AS model FROM mcycle t) fit;
