-- Reading, evaluating and exporting the models of glm_fit.  test/r/test_glm_reading.R has R's numbers.
\set ECHO none
\i sql/common.psql

CREATE VIEW counts AS
SELECT id, a, b, g, w, site, z::int AS hit, (id * id % 7 + floor(a))::int AS visits,
       (id * id % 7 * (id % 4)) ^ 2 AS bursts, 3 + id % 2 AS steady, 1 + id % 5 / 2.0 AS years,
       exp(y / 5) AS cost, id * id % 11 / 10.0 AS share, 50 AS trials
FROM d;
CREATE FUNCTION general(formula text, family text, options jsonb DEFAULT '{}') RETURNS glm_model
LANGUAGE sql AS $$ SELECT glm_fit(c.*, formula, options || jsonb_build_object('family', family)) FROM counts c $$;

-- Summaries.
SELECT glm_summary(general('visits ~ a + offset(log(years))', 'quasipoisson'));
SELECT glm_summary(general('bursts ~ a', 'poisson'));
SELECT family, options, line
FROM (VALUES ('bursts', 'negative_binomial', '{}'::jsonb), ('bursts', 'negative_binomial', '{"theta": 2}'),
             ('steady', 'negative_binomial', '{}'), ('bursts', 'tweedie', '{"power": 1.2}'),
             ('cost', 'gamma', '{"link": "inverse"}'), ('cost', 'gaussian', '{}'),
             ('share', 'binomial', '{"weights": "trials"}')) v (label, family, options),
     string_to_table(glm_summary(general(label || ' ~ a', family, options)), E'\n') line
WHERE line ~ 'amily|Dispersion|Theta|vary|overdispersed';

-- None of these is called overdispersed.
SELECT glm_summary(general(formula, family, options)) ~ 'overdispersed' AS overdispersed
FROM (VALUES ('visits ~ a', 'poisson', '{}'::jsonb), ('bursts ~ a', 'poisson', '{"errors": "hc0"}'),
             ('hit ~ a', 'binomial', '{"weights": "trials"}')) v (formula, family, options);

-- Zeros that a term predicts perfectly, and groups that have nothing else.
SELECT (glm_fit(t.*, 'y ~ x', '{"family": "poisson"}')).status
FROM unnest('{0,0,1,2,3,1,4,2}'::int[], '{1,1,0,0,0,0,0,0}'::int[]) t (y, x);
SELECT (glm_fit(t.*, 'y ~ x', '{"family": "binomial"}')).status
FROM unnest('{1,1,0.5,0.2,0}'::float8[], '{1,1,0,0,0}'::int[]) t (y, x);
CREATE TABLE zeros AS SELECT glm_fit(c.*, 'y ~ a', '{"family": "negative_binomial"}') AS model FROM (SELECT 0 AS y, a FROM d) c;
SELECT glm_summary(model), glm_predict(model, '{"a": 1}') < 1e-15 AS predicts_zero FROM zeros;

-- A penalised fit's ratios are against the reference level.
SELECT term, near(ratio, glm_predict(m, jsonb_build_object('g', substr(term, 3))) / glm_predict(m, '{"g": "blue"}'))
FROM (SELECT general('visits ~ g', 'poisson', '{"l2": 20}') AS m) fit, glm_coefficients(m) WHERE term ~ '^g';

-- The inverse link: far from the pole, with an interval that reaches it, and beyond it.
CREATE TABLE inverse AS SELECT general('cost ~ a', 'gamma', '{"link": "inverse"}') AS m;
SELECT score, low < fit AND fit < high AS ordered, high = 'Infinity' AS unbounded
FROM inverse, unnest('{0.3, 0.001, -0.1}'::float8[]) score,
     glm_interval(m, jsonb_build_object('a', (score - (m).coef[1]) / (m).coef[2]));
SELECT glm_interval(m, '{"a": 1}', kind => 'prediction') FROM inverse;

-- Exported SQL, for a model whose score is the column z.  The probit's series has a zero at 6.
CREATE TABLE scores AS
SELECT sign * size AS z FROM unnest('{0, 1e-200, 1e-9, 0.3, 1, 2.5, 6, 6.000000000000002, 6.000002, 20, 36, 40, 700, 800, 1e300}'::float8[]) size,
                             unnest('{-1, 1}'::int[]) sign
UNION ALL SELECT NULL;
CREATE FUNCTION exported(m glm_model) RETURNS TABLE (z float8, mean float8) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT z, %s FROM scores', glm_to_sql(m));
END $$;
SELECT link, count(*), bool_and(coalesce(near(mean, predicted, 1e-12) OR greatest(abs(mean), abs(predicted)) < 1e-290
                                         OR least(mean, predicted) > 1e290, false) AND z IS NOT NULL
                                OR num_nulls(z, mean, predicted) = 3) AS agrees
FROM (VALUES ('gaussian', 'identity'), ('poisson', 'log'), ('gamma', 'inverse'), ('binomial', 'logit'),
             ('binomial', 'probit'), ('binomial', 'cloglog')) v (family, link),
     LATERAL (SELECT edited(glm_fit(t.*, 'y ~ z', jsonb_build_object('family', family, 'link', link)), '{"coef": [0, 1]}') AS m
              FROM (SELECT share / 2 + 0.1 AS y, a AS z FROM counts) t) fit,
     exported(m), glm_predict(m, jsonb_build_object('z', z)) predicted
GROUP BY link ORDER BY link;

-- Evaluating the training rows gives the fit's own measures.
CREATE TABLE fit AS SELECT general('visits ~ a + g + offset(log(years))', 'negative_binomial', '{"weights": "w"}') AS m;
SELECT (e).n, (e).label, near((e).mean_deviance * (SELECT sum(w) FROM d), deviance) AS deviance,
       near((e).deviance_explained, pseudo_r2) AS explained
FROM fit, glm_statistics(m), LATERAL (SELECT glm_evaluate(m, c.*) AS e FROM counts c) evaluation;

-- Rows of one rate share a decile, whatever their exposures.
SELECT decile, exposure::numeric(9, 3), actual, predicted::numeric(9, 3)
FROM glm_deciles((SELECT glm_evaluate((SELECT general('visits ~ g + offset(log(years))', 'poisson')), c.*) FROM counts c));

-- Skipped rows, no rows, and measures that are undefined.
SELECT (glm_evaluate(m, row)).* FROM fit, CAST('{"visits": null, "a": 1, "g": "red", "years": 1}' AS jsonb) row;
SELECT glm_evaluate(m, c.*) FROM fit, counts c WHERE false;
SELECT label, (e).mean_deviance > 0 AS has_deviance, (e).deviance_explained
FROM unnest('{0, 3, 1e6}'::float8[]) label, fit,
     LATERAL (SELECT glm_evaluate(m, label, jsonb_build_object('a', a, 'g', g, 'years', 2)) AS e FROM d) evaluation;
SELECT (glm_evaluate(m, 1, '{"a": 1000}'::jsonb)).mean_deviance FROM inverse;
SELECT (e).mean_deviance, (e).rmse > 0 AS has_rmse
FROM (SELECT glm_evaluate(general('visits ~ a', 'negative_binomial', jsonb_build_object('theta', id)), c.*) AS e
      FROM counts c WHERE id < 4) evaluation;

-- A window's last row has the whole evaluation.
SELECT near((e).deciles, (SELECT (glm_evaluate(m, c.*)).deciles FROM counts c, fit))
FROM (SELECT id, glm_evaluate(m, c.*) OVER (ORDER BY id DESC) AS e FROM counts c, fit) running WHERE id = 1;

-- Neither the order of the rows, nor workers, nor spilling changes it.
CREATE TABLE many AS SELECT id, a, g, w, 1 + id % 5 / 2.0 AS years, id % 7 AS visits FROM sample(100000);
CREATE VIEW measured AS
SELECT ARRAY[(e).n, (e).mean_deviance, (e).deviance_explained, (e).rmse, (e).mae] AS measures, (e).deciles
FROM (SELECT glm_evaluate((SELECT m FROM fit), t.*) AS e FROM many t OFFSET 0) evaluation;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial AS SELECT * FROM measured;
SELECT near((glm_evaluate((SELECT m FROM fit), t.* ORDER BY visits, id DESC)).deciles, (SELECT deciles FROM serial), 1e-14) FROM many t;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET pgfit.work_mem = '1MB';
DO $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) SELECT * FROM measured' INTO plan;
    ASSERT plan::text ~ '"Partial Mode": "Partial"';
END $$;
SELECT near(p.measures, s.measures, 1e-11) AS measures, near(p.deciles, s.deciles, 1e-14) AS deciles FROM measured p, serial s;
RESET pgfit.work_mem;

-- Plots.
SELECT kind, substring(glm_plot(e, kind) FROM '[^>]* of visits') AS axis
FROM (SELECT glm_evaluate(m, c.*) AS e FROM counts c, fit) evaluation, unnest('{lift, calibration}'::text[]) kind;
SELECT link, substring(glm_plot(general('share ~ g', family, jsonb_build_object('link', link)), 'effects') FROM 'Effects on [^<]*')
FROM (VALUES ('poisson', 'log'), ('binomial', 'logit'), ('binomial', 'cloglog'), ('binomial', 'probit')) v (family, link);
SELECT kind, glm_plot(edited(e, '{"deciles": null}'), kind) ~ '</svg>' AS draws
FROM (SELECT glm_evaluate(m, c.*) AS e FROM counts c, fit) evaluation, unnest('{lift, calibration}'::text[]) kind;

-- Errors.
SELECT general('b ~ a', 'poisson');
SELECT general('visits ~ a', 'gamma');
SELECT general('visits ~ a', 'binomial');
SELECT general('visits ~ a', 'poison');
SELECT general('visits ~ a', 'poisson', '{"link": "probit"}');
SELECT general('visits ~ a', 'tweedie', '{"power": 2}');
SELECT glm_fit(c.*, 'visits ~ a') FROM counts c;
SELECT glm_evaluate(m, '{"visits": -1, "a": 1, "g": "red", "years": 1}'::jsonb) FROM fit;
SELECT glm_evaluate(m, 'NaN'::float8, '{"a": 1, "g": "red", "years": 1}'::jsonb) FROM fit;
SELECT glm_evaluate(m, 1, '{"a": 1e9, "g": "red", "years": 1}'::jsonb) FROM fit;
SELECT glm_evaluate(m, 1, '{"a": 1, "g": "red", "years": 1e-200}'::jsonb) FROM fit;
SELECT glm_evaluate(general('visits ~ a', family), c.*) FROM counts c, unnest('{poisson, tweedie}'::text[]) family;
SELECT glm_plot(glm_evaluate(m, c.*), 'roc') FROM counts c, fit;
SELECT glm_deciles(edited(glm_evaluate(m, c.*), '{"deciles": [1, 2]}')) FROM counts c, fit;

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
