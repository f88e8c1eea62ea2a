-- Do long hitters miss more fairways?  A straight line, fitted exactly and by gradient descent.
--
--     psql -v data=FOLDER -f examples/golf.sql      where FOLDER holds pga.csv
CREATE EXTENSION IF NOT EXISTS pgfit;
\ir csv.sql

CREATE TABLE golf (distance float8, accuracy float8);
\copy golf FROM PROGRAM 'cat <"$PGFIT_FOLDER/pga.csv"' (FORMAT csv, HEADER match)

-- The normal equations, in yards and per cent.
CREATE TABLE golf_line AS
SELECT linreg_fit(g.*, 'accuracy ~ distance') AS model FROM golf g;

SELECT term, estimate, std_err, p_value FROM golf_line, linreg_coefficients(model);

-- The accuracy to expect of a golfer who drives 300 yards, with a 95% prediction interval.
SELECT i.* FROM golf_line, linreg_interval(model, '{"distance": 300}') i;

-- The tutorial descends on both columns standardised by the sample standard deviation.  pgfit
-- would use the population's, so do it by hand and set "standardize" to false.
CREATE VIEW golf_standardized AS
SELECT (distance - avg(distance) OVER ()) / stddev_samp(distance) OVER () AS distance,
       (accuracy - avg(accuracy) OVER ()) / stddev_samp(accuracy) OVER () AS accuracy
FROM golf;

-- Each descent starts from zero, and stops when the loss changes by at most 1e-6.
CREATE TABLE golf_descents AS
SELECT rate,
       linreg_fit(g.*, 'accuracy ~ distance',
                  jsonb_build_object('solver', 'gd', 'learning_rate', rate, 'standardize', false))
           AS model
FROM golf_standardized g, unnest(ARRAY[0.1, 0.01]) rate
GROUP BY rate;

-- Both stop a little short of the exact slope.
SELECT 'gd at ' || rate AS method, (model).iterations AS steps, (model).coef[2] AS slope
FROM golf_descents
UNION ALL
SELECT 'exact', NULL, (linreg_fit(g.*, 'accuracy ~ distance')).coef[2]
FROM golf_standardized g
ORDER BY steps;
