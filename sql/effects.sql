-- _effects, _importance and their plots, and how the other readers show the terms of s().
\set ECHO none
\i sql/common.psql
SET client_min_messages = error;

CREATE FUNCTION texts(svg text, path text DEFAULT '//s:text') RETURNS SETOF text LANGUAGE sql AS $$
    SELECT * FROM xmltable(XMLNAMESPACES('http://www.w3.org/2000/svg' AS s), path
                           PASSING xmlparse(DOCUMENT svg) COLUMNS text text PATH '.') $$;
CREATE FUNCTION is_sound(svg text) RETURNS boolean LANGUAGE sql
RETURN xml_is_well_formed_document(svg) AND length(svg) < 200000 AND svg !~* '<[^>]*(nan|inf)';

CREATE TABLE t AS
SELECT id, nullif(a, 0) AS a, b, g, h, w, date '2020-01-30' + id % 4 AS day,
       y + 4 * sin(2 * a) + 3 * (id % 2) + CASE h WHEN 'u' THEN b ELSE -b END AS y, z
FROM sample(600);
CREATE TABLE fit AS
SELECT linreg_fit(t.*, 'y ~ w + g + s(a) + s(day) + s(b, h)') AS m,
       logreg_train(t.*, 'z ~ w + s(a) + s(g)') AS two
FROM t;

-- a has 22 values and is sometimes missing, and b has 9.
SELECT variable, count(*) > 0 AS listed, count(value) AS knots, bool_and(std_err > 0) AS errors
FROM fit, linreg_effects(m) WITH ORDINALITY GROUP BY variable ORDER BY min(ordinality);
SELECT variable, level, value FROM fit, linreg_effects(m, 'Day');
SELECT variable, level, value FROM fit, linreg_effects(m, 's(a)') WHERE value IS NULL OR value < 1;
SELECT level, effect = coalesce(estimate, 0) AS effect, e.std_err = c.std_err AS std_err
FROM fit, linreg_effects(m, 'g') e LEFT JOIN linreg_coefficients(m) c ON term = 'g=' || level;

-- A row's explanation has one line for each s(), with the effect of its knot, level or cell.
SELECT term, value FROM fit, t, linreg_explain(m, t.*) WHERE id = 1;
SELECT term, count(*), bool_and(near(ARRAY[contribution], ARRAY[effect])) AS agrees
FROM fit, t, linreg_explain(m, t.*) x, linreg_effects(m) e
WHERE term = variable
  AND CASE term WHEN 's(a)' THEN e.value IS NOT DISTINCT FROM a WHEN 's(day)' THEN level::date = day
                WHEN 's(h)' THEN level = h WHEN 's(b, h)' THEN level = b || ' : ' || h END
GROUP BY term ORDER BY term;

-- The lines add up to the score, also between knots, beyond them, and for values never seen.
CREATE TABLE probes (x) AS
VALUES (jsonb '{"w": 1, "g": "red", "a": 1.1, "day": "2020-01-31", "b": 0.3, "h": "u"}'),
       ('{"w": 1, "g": "red", "a": 99, "day": "1999-01-01", "b": -99, "h": "v"}'),
       ('{"w": 1, "g": "red", "a": null, "day": null, "b": null, "h": "new"}');
SELECT near((SELECT sum(contribution) FROM linreg_explain(m, x)), linreg_predict(m, x)) AS linear,
       near((SELECT 1 / (1 + exp(-sum(contribution))) FROM logreg_explain(two, x, false)),
            1 - logreg_predict(two, x)) AS negative_class,
       ARRAY(SELECT value FROM linreg_explain(m, x) WHERE term LIKE 's(%') AS "values"
FROM fit, probes;

-- Importance is the SD of the contributions, in a plain model too, and the greatest comes first.
WITH models (m) AS (SELECT m FROM fit UNION ALL SELECT linreg_fit(t.*, 'y ~ b * g + w') FROM t),
     by_row AS (SELECT m, id, regexp_replace(term, '=\w+', '') AS variable, contribution
                FROM models, t, linreg_explain(m, t.*))
SELECT variable, importance <= lag(importance, 1, 'Infinity') OVER (PARTITION BY (m).terms ORDER BY ordinality) AS sorted,
       near(importance, (SELECT stddev_pop(coalesce(contribution, 0))
                         FROM t LEFT JOIN by_row r ON r.id = t.id AND r.variable = i.variable
                                                  AND (r.m).terms = (models.m).terms)) AS is_sd
FROM models, linreg_importance(m) WITH ORDINALITY i ORDER BY (m).terms, variable;
SELECT variable, df FROM linreg_importance(linear('y ~ a + g * h')) ORDER BY variable;
SELECT variable, df
FROM linreg_importance((SELECT linreg_fit(y, ARRAY[a, b], '{"names": ["first", "second"]}') FROM d))
ORDER BY variable;

-- The other readers have the plain terms only, and count the rest by their effective df.
SELECT term, near(odds_ratio, exp(estimate)) FROM fit, logreg_coefficients(two);
SELECT rank, near(df_residual, n - k) AS df_residual, near(aic, 2 * (k + 1) - 2 * log_likelihood) AS aic,
       near(bic, ln(n) * (k + 1) - 2 * log_likelihood) AS bic,
       near(adjusted_r2, 1 - (1 - r2) * (n - 1) / (n - k)) AS adjusted_r2, f_statistic, f_p_value
FROM fit, linreg_statistics(m), LATERAL (SELECT 1 + sum(df) AS k FROM linreg_importance(m)) k;
SELECT regexp_replace(line, ' +(-?[0-9<][-0-9.e]*|[*.]+)(?=[ ,]|$)', ' #', 'g') AS line
FROM fit, string_to_table(logreg_summary(two), E'\n') line WHERE line !~ '^Status';
SELECT count(*) FROM fit, texts(linreg_plot(m, 'coefficients')) text WHERE text LIKE 's(%';
SELECT bool_and(low < i.fit AND i.fit < high) FROM fit, probes, linreg_interval(m, x) i;

-- The plots
SELECT kind, is_sound(linreg_plot(m, kind)) AS linear, is_sound(logreg_plot(two, kind)) AS logistic
FROM fit, unnest('{effects,importance}'::text[]) kind;
-- The effects leave out a plain number, and any term that was shrunk to nothing.
SELECT ARRAY(SELECT texts(linreg_plot(m, kind), path)) =
       ARRAY(SELECT variable FROM linreg_importance(m)
             WHERE kind = 'importance' OR variable <> 'w' AND df >= 0.005) AS in_order
FROM fit, (VALUES ('effects', '//s:text[@font-size = 14]'),
                  ('importance', '//s:text[@font-size = 12 and @text-anchor = "end"]')) k (kind, path);
SELECT DISTINCT split_part(text, ';', 1) AS text FROM fit, texts(logreg_plot(two, 'effects')) text
WHERE text ~ 'odds|Odds|missing' ORDER BY 1;

-- The ticks of a curve's x axis, and its title.
CREATE FUNCTION x_axis(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    svg text;
BEGIN
    EXECUTE format($q$SELECT linreg_plot(linreg_fit(r.*, 'y ~ s(x)'), 'effects')
                      FROM (SELECT %s AS x, sin(i / 9.0) AS y FROM generate_series(0, 100) i) r$q$,
                   expression) INTO svg;
    RETURN string_agg(text, '; ') FROM texts(svg, '//s:text[@text-anchor = "middle" and not(@transform)]') text
           WHERE is_sound(svg);
END $$;
SELECT x_axis(expression)
FROM (VALUES ('i'), ('round(1.12 ^ i)'), ('CASE i WHEN 0 THEN -9999 ELSE i END'),
             ($$date '2015-06-01' + 30 * i$$), ($$date '1969-11-20' + i$$),
             ($$CASE i WHEN 0 THEN '9999-12-31' ELSE date '2015-06-01' + 30 * i END$$),
             ($$timestamptz '2024-03-01 00:00Z' + i * interval '5 minutes'$$),
             ($$i * interval '1 day'$$)) e (expression);

-- An odds ratio of 9 between two levels: 1 in 4 against 3 in 4.
SELECT string_agg(text, ' ')
FROM (SELECT logreg_train(r.*, 'y ~ g') AS model
      FROM (SELECT CASE WHEN i < 40 THEN 'a' ELSE 'b' END AS g, (i % 4 = 0) = (i < 40) AS y
            FROM generate_series(0, 79) i) r) f,
     texts(logreg_plot(model, 'effects'), '//s:text[@text-anchor = "end"]') text;

-- A shrunk level's interval is for its difference from the average level.  With two levels that is
-- half of their difference, whose t value a plain fit gives, since there is hardly any shrinkage.
WITH r AS (SELECT h, b + CASE h WHEN 'u' THEN 9 ELSE 0 END AS y FROM t),
     plot AS (SELECT linreg_plot(linreg_fit(r.*, 'y ~ s(h)'), 'effects') AS svg FROM r),
     bars AS (SELECT split_part(points, ',', 1)::float8 AS low,
                     substring(points FROM ' (.*),')::float8 AS high
              FROM plot, texts(svg, '//s:polyline[@opacity]/@points') points)
SELECT near((max(low) - min(low)) / avg(high - low),
            (SELECT abs(statistic) / 1.964 FROM linreg_coefficients((SELECT linreg_fit(r.*, 'y ~ h') FROM r))
             WHERE term LIKE 'h=%'), 0.01)
FROM bars;
-- Only a jagged curve gets a trend, and a term that was shrunk to nothing gets no pane.
CREATE TABLE shapes AS
SELECT x, 7 AS constant, x / 20.0 + 3 * sin(x * x) + sin(i) / 9 AS jagged, sin(x / 3.0) + sin(i) / 9 AS wavy
FROM generate_series(0, 2999) i, LATERAL (SELECT i % 60 AS x) s;
SELECT formula, svg LIKE '%trend in orange%' AS trend,
       ARRAY(SELECT texts(svg, '//s:text[@font-size = 14]')) AS panes,
       (SELECT texts(svg, '//s:text[@font-size = 12]') LIMIT 1) AS subtitle
FROM unnest('{jagged ~ s(x), wavy ~ s(x) + s(constant), wavy ~ s(constant)}'::text[]) formula,
     LATERAL (SELECT linreg_plot(linreg_fit(r.*, formula), 'effects') AS svg FROM shapes r) plot;
-- A function of a column is one variable, however many terms it has.
SELECT variable, df, ARRAY(SELECT level FROM linreg_effects(m) e WHERE e.variable = i.variable) AS levels
FROM (SELECT linreg_fit(t.*, 'y ~ poly(b, 2) + ns(a, 2) + log(id) + cut(id, c(0, 200, 600))') AS m FROM t) f,
     linreg_importance(m) i
ORDER BY variable;
-- Names stay text, as titles, levels and bins.
WITH r AS (SELECT b AS "<b>&", CASE h WHEN 'u' THEN '</svg>' ELSE 'größe' END AS "'h'", y FROM t)
SELECT is_sound(svg), svg ~ '^[\n -~]*$' AS ascii,
       ARRAY(SELECT texts(svg)) @> ARRAY['<b>&', '''h''', '</svg>', 'größe'] AS intact
FROM (SELECT linreg_plot(linreg_fit(r.*, $$y ~ s("<b>&", "'h'")$$), 'effects') AS svg FROM r) plot;

-- Edited coefficients and errors, however wild, give a sound picture.
SELECT bool_and(is_sound(logreg_plot(edited(two, jsonb_build_object(
           'coef', ARRAY(SELECT c * (i % 3 - 1) FROM generate_subscripts((two).coef, 1) i)::text,
           'std_err', array_fill(s, ARRAY[cardinality((two).coef)])::text)), 'effects')))
FROM fit, unnest('{0,1e-300,1e-17,30,1e5,1e249,1e300}'::float8[]) c, unnest('{NULL,0,1,1e300}'::float8[]) s;

-- Models that have nothing to show
SELECT (model).status, (SELECT count(*) FROM linreg_effects(model)) AS effects,
       (SELECT count(*) FROM linreg_importance(model)) AS importance,
       linreg_plot(model, 'effects') LIKE '%Nothing to plot%' AS says_so,
       is_sound(linreg_plot(model, 'importance'))
FROM (SELECT linear('y ~ 1') UNION ALL SELECT linear('y ~ a')
      UNION ALL SELECT linreg_fit(r.*, 'y ~ s(a)') FROM (SELECT a, NULL::float8 AS y FROM d) r) m (model);

SELECT linreg_effects(m, 'w') FROM fit;
SELECT linreg_effects(linear('y ~ a'), 'nothing');
SELECT logreg_effects(logistic('k ~ g', '{"multinomial": true}'));

-- A model of format 1 has effects, but no importance.
\set ECHO none
\i test/stored/format_1.sql
\set ECHO all
SELECT DISTINCT failure('SELECT linreg_importance(%L)', model::text) FROM linear
WHERE (model).status = 'converged' AND cardinality((model).terms) > 1;
SELECT bool_and(is_sound(linreg_plot(model, 'effects'))), count(*) > 0 FROM linear, linreg_effects(model);

DROP SCHEMA checks CASCADE;
