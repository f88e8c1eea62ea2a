-- Marginal effects and influence.  test/r/test_diagnostics.R compares their values with R's.
\set ECHO none
\i sql/common.psql
\set ECHO none
\i test/stored/format_1.sql
\set ECHO all
SET client_min_messages = error;

CREATE FUNCTION numbers(margins pgfit_margin[]) RETURNS float8[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT array_agg(estimate) || array_agg(std_err) FROM unnest(margins)';
CREATE FUNCTION margins(model linreg_model) RETURNS pgfit_margin[]
LANGUAGE sql AS 'SELECT linreg_margins(model, d.*) FROM d';
CREATE FUNCTION margins(model logreg_model) RETURNS pgfit_margin[]
LANGUAGE sql AS 'SELECT logreg_margins(model, d.*) FROM d';
ALTER TABLE d ADD twice float8, ADD tags text[], ADD v float8[], ADD holed float8;
UPDATE d SET twice = 2 * a, tags = ARRAY[g, h], v = ARRAY[a, b], holed = CASE WHEN id % 5 > 0 THEN a END;

-- Without functions or interactions, a linear model's margins are its coefficients.
SELECT variable, level, reference,
       near(ARRAY[m.estimate, m.std_err, m.statistic, m.p_value, m.conf_low, m.conf_high],
            ARRAY[c.estimate, c.std_err, c.statistic, c.p_value, c.conf_low, c.conf_high])
FROM (SELECT linear('y ~ a + g + z', '{"reference": {"g": "green"}}') AS model) fit,
     unnest(margins(model)) WITH ORDINALITY m
     JOIN linreg_coefficients(model) WITH ORDINALITY c ON c.ordinality = m.ordinality + 1;

-- Arrays, JSON and the array form agree with rows.
SELECT near(numbers(margins(logistic('z ~ v * h'))), numbers(margins(logistic('z ~ (a + b) * h'))), 1e-7) AS array_column;
CREATE TABLE fit AS
SELECT logreg_train(d.*, 'z ~ a + b') AS of_rows, logreg_train(z, v, '{"names": ["a", "b"]}') AS of_arrays FROM d;
SELECT near(numbers(logreg_margins(of_arrays, v)), numbers(logreg_margins(of_rows, d.*))) AS array_form,
       (logreg_margins(of_arrays, v))[2].variable,
       logreg_margins(of_rows, to_jsonb(d)) = logreg_margins(of_rows, d.*) AS json,
       bool_and(near((logreg_influence(of_arrays, z, v)).cooks_distance,
                     (logreg_influence(of_rows, d.*)).cooks_distance)) AS array_influence,
       bool_and(logreg_influence(of_rows, d.*) = ALL (ARRAY[logreg_influence(of_rows, to_jsonb(d)), logreg_influence(of_rows, to_json(d))])) AS json_influence
FROM d, fit;
SELECT near(sum((linreg_influence(model, y, v, w)).leverage), 3) AS weighted_leverages
FROM d, (SELECT linreg_fit(y, v, NULL, w) AS model FROM d) f;

-- A curve's slope is the central difference, or the inner one at its ends.  Shrunk levels get no row.
CREATE TABLE curved AS SELECT logistic('z ~ s(a) + b + s(g)') AS model;
SELECT variable, std_err > 0 AS has_error FROM curved, unnest(margins(model));
SELECT near((logreg_margins(model, d.*))[2].estimate,
            avg((logreg_predict(model, to_jsonb(d) || jsonb_build_object('a', high)) -
                 logreg_predict(model, to_jsonb(d) || jsonb_build_object('a', low))) / (high - low)), 1e-5)
FROM d, curved, least(a + 1e-6, 5.5) high, greatest(a - 1e-6, 0) low GROUP BY model;
SELECT near(sum((linreg_influence(model, d.*)).leverage), 60 - (linreg_statistics(model)).df_residual, 1e-6)
FROM d, (SELECT linear('y ~ s(a) + b') AS model) f GROUP BY model;

-- A row whose number is imputed has no slope in it.
SELECT near((logreg_margins(model, d.*))[1].estimate,
            (logreg_margins(model, d.*) FILTER (WHERE holed IS NOT NULL))[1].estimate)
FROM d, (SELECT logistic('z ~ holed + b', '{"nulls": "impute"}') AS model) f;

-- Steps count as columns of their own.
SELECT variable, level, reference FROM unnest(margins(linear('y ~ a + I(a > 3) + cut(b, c(-Inf, 0, Inf))')));

-- What the data do not determine is NULL, and so are errors without a covariance.
SELECT variable, estimate IS NOT NULL AS estimate, std_err IS NOT NULL AS std_err
FROM unnest(margins(linear('y ~ a + twice + b')) || margins(logistic('z ~ a + twice + b')) ||
            margins(logistic('z ~ a + h', '{"l2": 1}')) ||
            margins(linear('y ~ a + twice + b', '{"covariance": false}')));
SELECT margins(linear('y ~ 1')) AS no_columns, margins(NULL::linreg_model) AS no_model,
       (SELECT logreg_margins(of_rows, d.*) FROM d, fit WHERE false) AS no_rows,
       (SELECT logreg_influence(of_rows, '{"a": 1, "b": 2, "z": null}') FROM fit) AS no_label;
SELECT standardized, leverage, cooks_distance
FROM d, linreg_influence(linear('y ~ a + I(id == 7)'), d.*) WHERE id = 7;

-- Each group may have its own model, and a parallel plan or a window changes nothing.
CREATE TABLE many AS SELECT * FROM sample(5000);
CREATE TABLE fits AS SELECT h, logreg_train(t.*, 'z ~ a * g + b', '{"weights": "w"}') AS model FROM many t GROUP BY h;
CREATE VIEW by_group AS SELECT h, numbers(logreg_margins(model, t.*)) FROM many t JOIN fits USING (h) GROUP BY h;
CREATE TABLE serial AS
SELECT h, (SELECT numbers(logreg_margins(model, t.*)) FROM many t WHERE t.h = fits.h) FROM fits;
ANALYZE many, fits;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
CREATE FUNCTION is_partial(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN plan::text LIKE '%"Partial Mode": "Partial"%';
END $$;
SELECT is_partial('TABLE by_group');
CREATE TABLE parallel AS TABLE by_group;
SELECT h, near(parallel.numbers, serial.numbers) FROM parallel JOIN serial USING (h) ORDER BY h;

-- The workers' rows with unseen levels make one warning.  Sums too large for a parcel go by a file.
CREATE TABLE unseen AS SELECT a, b, w, h, id % 150 AS lot, CASE WHEN id % 10 = 0 THEN 'pink' ELSE g END AS g FROM many;
CREATE TABLE wide AS SELECT linreg_fit(t.*, 'y ~ a + g + factor(lot)') AS model FROM (SELECT *, id % 150 AS lot FROM many) t;
ANALYZE unseen;
CREATE VIEW with_unseen AS SELECT h, numbers(linreg_margins((TABLE wide), t.*)) FROM unseen t GROUP BY h;
SELECT is_partial('TABLE with_unseen'), count(*) AS pink FROM unseen WHERE g = 'pink';
SET client_min_messages = warning;
CREATE TABLE split AS TABLE with_unseen;
SET client_min_messages = error;
SET max_parallel_workers_per_gather = 0;
SELECT h, near(split.numbers, whole.numbers) FROM split JOIN with_unseen whole USING (h) ORDER BY h;
RESET max_parallel_workers_per_gather;

-- The sample of an evaluation keeps the largest residuals, in any order of the rows and any plan.
UPDATE many SET y = y + sin(id) / (1.0001 + cos(id));
CREATE TABLE sampled AS SELECT (linreg_evaluate((SELECT linreg_fit(d.*, 'y ~ a') FROM d), t.*)).sample FROM many t;
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;
RESET parallel_leader_participation;
WITH shown AS (SELECT sample[i][1] - sample[i][2] AS residual FROM sampled, generate_subscripts(sample, 1) i),
     every AS (SELECT y - linreg_predict((SELECT linear('y ~ a')), t.*) AS residual FROM many t)
SELECT count(*) AS extremes_shown, (SELECT count(*) FROM shown) AS points
FROM ((TABLE every ORDER BY 1 LIMIT 10) UNION ALL (TABLE every ORDER BY 1 DESC LIMIT 10)) extremes
WHERE residual IN (TABLE shown);
SELECT (linreg_evaluate((SELECT linear('y ~ a')), t.* ORDER BY y)).sample = (TABLE sampled) AS ascending,
       (linreg_evaluate((SELECT linear('y ~ a')), t.* ORDER BY y DESC)).sample = (TABLE sampled) AS descending
FROM many t;

SELECT running = margins(of_rows) AS in_a_window
FROM (SELECT id, of_rows, logreg_margins(of_rows, d.*) OVER (ORDER BY id) AS running FROM d, fit) w WHERE id = 60;

-- A model of format 1 gives what a new one does.
SELECT near(numbers(linreg_margins(model, t.*)), numbers(linreg_margins(fresh, t.*))) AS margins,
       near(array_agg((linreg_influence(model, t.*)).cooks_distance),
            array_agg((linreg_influence(fresh, t.*)).cooks_distance)) AS influence
FROM linear, inputs t, (SELECT linreg_fit(t.*, 'y ~ a + flag') AS fresh FROM inputs t WHERE id > 0) fit
WHERE name = 'numbers' AND id > 0;

-- The coefficient plot shows a number per standard deviation, or else says that it does not.
CREATE FUNCTION lines(svg text) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(m[1]) FROM regexp_matches(svg, '>([^<>]*(?: per | vs |Effect on)[^<>]*)</text>', 'g') m
$$;
SELECT lines(logreg_plot(logistic('z ~ a * h'), 'coefficients')), round(stddev_pop(a)::numeric, 3) AS sd FROM d;
SELECT strpos(linreg_plot(model, 'coefficients'),
              '>' || round(((model).coef[2] * stddev_pop(a))::numeric, 3)::float8 || '<') > 0 AS shows_effect
FROM d, (SELECT linear('y ~ a') AS model) f GROUP BY model;
SELECT lines(linreg_plot(model, 'coefficients')) FROM linear WHERE name = 'numbers';

-- Refusals
SELECT failure('SELECT margins(%s)', model) FROM unnest(ARRAY[
    $$logistic('k ~ a', '{"multinomial": true}')$$, $$linear('y ~ tags')$$, $$logistic('z ~ a | site')$$,
    $$linear('y ~ s(a, b)')$$, $$linear('y ~ w + factor(w)')$$, $$linear('y ~ I(a * z)')$$,
    $$linear('y ~ sqrt(a)')$$]) model;
SELECT failure('SELECT logreg_margins(model, t.*) FROM many t JOIN fits USING (h)');
SELECT failure('SELECT %s FROM d', call) FROM unnest(ARRAY[
    $$linreg_influence(linear('y ~ a', '{"errors": "hc1"}'), d.*)$$,
    $$linreg_influence(linear('y ~ a', '{"l2": 1}'), d.*)$$,
    $$linreg_influence(linear('y ~ a | site'), d.*)$$,
    $$logreg_influence(logistic('k ~ a', '{"multinomial": true}'), d.*)$$,
    $$linreg_influence(linear('y ~ a', '{"weights": "w"}'), to_jsonb(d) - 'w')$$,
    $$linreg_influence(linear('y ~ a'), '{"a": 1, "y": "Infinity"}')$$,
    $$logreg_influence((SELECT of_arrays FROM fit), to_jsonb(v))$$,
    $$logreg_influence((SELECT of_arrays FROM fit), z, v, -1)$$]) call;

-- With a constant model, the planner passes only the columns that are read.  Those include the label and the weight.
CREATE TABLE noted AS SELECT *, (SELECT string_agg(md5(id || '-' || i), '') FROM generate_series(1, 40) i) AS note FROM sample(2000);
ANALYZE noted;
SELECT linreg_fit(t.*, 'y ~ a + g', '{"weights": "w"}') AS weighted FROM noted t \gset
SELECT (SELECT array_agg(linreg_influence(:'weighted', t.*) ORDER BY id) FROM noted t) =
       (SELECT array_agg(linreg_influence(:'weighted', t.*) ORDER BY id) FROM (SELECT * FROM noted OFFSET 0) t) AS same;
SELECT count((linreg_influence(:'weighted', t.*)).cooks_distance) FROM noted t;

DROP SCHEMA checks CASCADE;
