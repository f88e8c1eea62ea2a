-- Penalised fits without a square matrix.  A low pgfit.max_terms leaves only the sparse solver.
SET client_min_messages = error;
CREATE TEMP TABLE visits AS
SELECT id, a, b, 'g' || g AS g, 'h' || h AS h, 1 + id % 3 AS w, 1 + id % 5 / 2.0 AS years, y,
       y > 0.5 AS hit, (y > 0)::int + (y > 1)::int AS kind, floor(2 * exp(y / 2)) AS count, exp(y / 2) AS cost
FROM generate_series(1, 900) id,
     LATERAL (SELECT sin(id) AS a, 50 + cos(id * id) AS b, id * id % 53 AS g, id % 17 AS h) x,
     LATERAL (SELECT a + b - 50 + sin(g) + h % 3 / 2.0 + 2 * sin(id ^ 3 / 7) AS y) response;

CREATE FUNCTION pg_temp.fit(prefix text, formula text, options jsonb, max_terms int, memory text,
                            OUT status text, OUT coef float8[], OUT importance float8[], OUT loss float8,
                            OUT chosen float8, OUT has_df bool)
LANGUAGE plpgsql SET pgfit.max_terms = 5000 SET pgfit.work_mem = '1GB' AS $$
BEGIN
    PERFORM set_config('pgfit.max_terms', max_terms::text, true), set_config('pgfit.work_mem', memory, true);
    EXECUTE format('SELECT (m).status, ARRAY(SELECT unnest((m).coef)),
                           ARRAY(SELECT importance FROM %1$s_importance(m) ORDER BY variable), (m).loss,
                           (m).extra #>> ''{cv, chosen}'', (SELECT bool_and(df IS NOT NULL) FROM %1$s_importance(m))
                    FROM (SELECT %1$s_%2$s(v.*, %3$L, %4$L) AS m FROM visits v) fit',
                   prefix, CASE prefix WHEN 'logreg' THEN 'train' ELSE 'fit' END, formula, options)
    INTO status, coef, importance, loss, chosen, has_df;
END $$;
CREATE FUNCTION pg_temp.gap(a float8[], b float8[]) RETURNS float8
RETURN (SELECT max(coalesce(abs(x - y), 'Infinity')) FROM unnest(a, b) u (x, y));

CREATE TEMP TABLE families (prefix, label, offset_term, family) AS
VALUES ('linreg', 'y', ' + offset(years)', '{}'::jsonb), ('logreg', 'hit', ' + offset(log(years))', '{}'),
       ('logreg', 'kind', '', '{"multinomial": true}'), ('glm', 'count', ' + offset(log(years))', '{"family": "poisson"}'),
       ('glm', 'count', '', '{"family": "negative_binomial", "theta": 3}'), ('glm', 'cost', '', '{"family": "gamma"}'),
       ('glm', 'count', ' + offset(log(years))', '{"family": "tweedie", "power": 1.5}');

-- Both solvers give the same model, whether or not the rows fit in memory.  Only a ridge loses its df.
SELECT label, family, penalty, bool_and(sparse.status = 'converged' AND dense.status = 'converged') AS converged,
       max(pg_temp.gap(sparse.coef || sparse.importance || sparse.loss, dense.coef || dense.importance || dense.loss)) < 1e-6 AS same,
       bool_and(sparse.has_df) AS has_df
FROM families,
     unnest('{"{\"l2\": 2}", "{\"l1\": 2, \"l2\": 1}"}'::jsonb[]) penalty,
     (VALUES ('', false, '{}'::jsonb, '1GB'), (' - 1', false, '{"standardize": false}', '1GB'),
             ('', true, '{"weights": "w"}', '1GB'), ('', true, '{"weights": "w", "standardize": false}', '64kB'))
         v (intercept, has_offset, options, memory),
     concat(label, ' ~ poly(a, 2) + b + g + h', intercept, CASE WHEN has_offset THEN offset_term END) formula,
     pg_temp.fit(prefix, formula, family || penalty || options, 5000, '1GB') dense,
     pg_temp.fit(prefix, formula, family || penalty || options, 20, memory) sparse
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- Cross-validation has the same folds and grid, and so makes the same choice.
SELECT label, penalty, abs(sparse.chosen / dense.chosen - 1) < 1e-6 AS same_choice,
       abs(sparse.loss / dense.loss - 1) < 1e-6 AS same_loss
FROM (SELECT * FROM families LIMIT 4) families,
     unnest('{"{\"l2\": \"cv\"}", "{\"l1\": \"cv\", \"weights\": \"w\"}"}'::jsonb[]) penalty,
     pg_temp.fit(prefix, label || ' ~ a + b + g', family || penalty, 5000, '1GB') dense,
     pg_temp.fit(prefix, label || ' ~ a + b + g', family || penalty, 20, '1GB') sparse
ORDER BY 1, 2;

-- It also finds an effect that lies only in the difference of two nearly equal columns.
SELECT abs(sparse.chosen / dense.chosen - 1) < 1e-6 AS same_choice,
       abs(sparse.coef[3] / dense.coef[3] - 1) < 1e-6 AS same_effect, sparse.coef[3] > 1000 AS found
FROM pg_temp.fit('linreg', 'y ~ a + I(a + b / 5000) + h', '{"l2": "cv"}', 5000, '1GB') dense,
     pg_temp.fit('linreg', 'y ~ a + I(a + b / 5000) + h', '{"l2": "cv"}', 10, '1GB') sparse;

-- Past the default limit.  Each level has two rows, so its ridge coefficient is their sum over 2 + l2.
CREATE TEMP TABLE pairs AS SELECT 'u' || id / 2 AS person, (id % 7)::float8 AS y FROM generate_series(0, 39999) id;
WITH fit AS (SELECT linreg_fit(p.*, 'y ~ person - 1', '{"l2": 3, "standardize": false}') AS m FROM pairs p)
SELECT count(*) AS terms, max(abs(estimate - total / 5)) < 1e-7 AS exact
FROM fit, linreg_coefficients(m)
JOIN (SELECT 'person=' || person AS term, sum(y) AS total FROM pairs GROUP BY 1) sums USING (term);

-- And its lasso coefficient is that sum, less l1, over 2.
WITH fit AS (SELECT linreg_fit(p.*, 'y ~ person - 1', '{"l1": 4, "standardize": false}') AS m FROM pairs p)
SELECT count(*) AS terms, max(abs(estimate - greatest(total - 4, 0) / 2)) < 1e-7 AS exact,
       bool_and((estimate = 0) = (total <= 4)) AS zeros
FROM fit, linreg_coefficients(m)
JOIN (SELECT 'person=' || person AS term, sum(y) AS total FROM pairs GROUP BY 1) sums USING (term);

-- What needs a ridge's degrees of freedom is NULL.
SELECT (m).status, aic, importance > 0 AS has_importance, df
FROM (SELECT logreg_train(p.*, 'high ~ person', '{"l2": 1}') AS m FROM (SELECT *, y > 3 AS high FROM pairs) p) fit,
     logreg_statistics(m), logreg_importance(m);

-- The limit on iterations applies.
SELECT status FROM pg_temp.fit('logreg', 'hit ~ a + g', '{"l2": 1, "max_iter": 1}', 20, '1GB');
