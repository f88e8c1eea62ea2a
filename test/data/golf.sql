-- The golf walk-through gives the tutorial's figures.
\o /dev/null
\ir ../../examples/golf.sql
\o

SELECT equals('golfers', (model).n, 197),
       agrees('line in raw units', (model).coef, '{174.925460676, -0.387887174}')
FROM golf_line;

SELECT agrees('exact standardised slope', (linreg_fit(g.*, 'accuracy ~ distance')).coef[2], -0.60759882)
FROM golf_standardized g;

SELECT equals('steps at rate ' || rate, (model).iterations, steps),
       equals('losses at rate ' || rate, cardinality((model).loss_history), steps + 1),
       agrees('slope at rate ' || rate, (model).coef[2], slope, 1e-13)
FROM (VALUES (0.1, 51, -0.6046983166379609), (0.01, 411, -0.59762563824647)) AS v (rate, steps, slope)
LEFT JOIN golf_descents USING (rate);
