-- The ways in which the objects of objects.sql disagree with what 0.1.0 computed.  There should be none.

-- A fit may take other steps to the same optimum, so it need not keep the last digits.
CREATE FUNCTION pg_temp.near(a float8[], b float8[]) RETURNS boolean
RETURN (SELECT bool_and(coalesce(abs(x - y) <= 1e-8 * abs(y), false)) FROM unnest(a, b) pairs (x, y));

SELECT what
FROM (VALUES
    ('scores', NOT EXISTS (TABLE bits EXCEPT TABLE scores)),
    ('curve', NOT EXISTS (TABLE curve EXCEPT TABLE curve_now)),
    ('linear fit', (SELECT pg_temp.near((t.linear).coef, (model).coef)
                    FROM trained t, linear WHERE name = 'numbers')),
    ('logistic fit', (SELECT pg_temp.near((t.logistic).coef, (model).coef)
                      FROM trained t, logistic WHERE name = 'numbers')),
    ('merged fit', (SELECT pg_temp.near((m.linear).coef, (model).coef)
                    FROM merged m, linear WHERE name = 'arrays')),
    ('linear evaluation', (SELECT pg_temp.near(ARRAY[(linear).rmse, (linear).r2],
                                               ARRAY[(evaluation).rmse, (evaluation).r2])
                           FROM evaluated, linear_evaluations WHERE name = 'numbers')),
    ('logistic evaluation', (SELECT pg_temp.near(ARRAY[(logistic).auc, (logistic).log_loss],
                                                 ARRAY[(evaluation).auc, (evaluation).log_loss])
                             FROM evaluated, logistic_evaluations WHERE name = 'numbers'))) checks (what, same)
WHERE same IS NOT TRUE;
