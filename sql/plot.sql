-- The _plot functions: sound documents from any value, with names intact and marks in place.
SET client_min_messages = error;

CREATE FUNCTION pg_temp.texts(svg text, path text DEFAULT '//s:text | //s:title') RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT * FROM xmltable(XMLNAMESPACES('http://www.w3.org/2000/svg' AS s), path
                           PASSING xmlparse(DOCUMENT svg) COLUMNS text text PATH '.') $$;

-- Well formed, of modest size, and with every coordinate a number.
CREATE FUNCTION pg_temp.is_sound(svg text) RETURNS boolean LANGUAGE sql
RETURN xml_is_well_formed_document(svg) AND length(svg) < 60000 AND svg !~* '<[^>]*(nan|inf)';

CREATE TEMP TABLE t AS
SELECT i, sin(i) AS x, 'level ' || i % 500 AS g, sin(i) + cos(7 * i) AS z, sin(i) > cos(7 * i) AS y
FROM generate_series(1, 5000) i;
CREATE TEMP TABLE fit AS
SELECT logreg_train(t.*, 'y ~ x', '{"l2": "cv"}') AS logistic, linreg_fit(t.*, 'z ~ x') AS linear,
       linreg_fit(t.*, 'z ~ x + g') AS wide
FROM t;
CREATE TEMP TABLE evaluation AS
SELECT logreg_evaluate(logistic, t.*) AS logistic, linreg_evaluate(linear, t.*) AS linear,
       linreg_evaluate(wide, t.*) AS wide
FROM t, fit;

-- The last two texts are the titles of the axes.
SELECT kind, pg_temp.is_sound(svg),
       ARRAY(SELECT pg_temp.texts(svg, '//s:text[position() >= last() - 1]')) AS axes
FROM (SELECT kind, logreg_plot(logistic, kind) FROM fit, unnest('{loss,coefficients,cv}'::text[]) kind
      UNION ALL
      SELECT kind, logreg_plot(logistic, kind) FROM evaluation, unnest('{roc,calibration,lift}'::text[]) kind
      UNION ALL
      SELECT kind, linreg_plot(linear, kind) FROM evaluation, unnest('{fit,residuals}'::text[]) kind
      UNION ALL
      SELECT 'fit', linreg_plot(wide, 'fit') FROM evaluation) plots (kind, svg);

-- 499 levels and x
SELECT pg_temp.texts(linreg_plot(wide, 'coefficients'), '//s:text[starts-with(., "The ")]') FROM fit;

-- Points on y = 2x lie on the fitted line: its ends are the outer two, and the third is midway.
WITH line AS (SELECT x, 2 * x AS y FROM generate_series(1, 3) x),
     plot AS (SELECT linreg_plot(linreg_evaluate(model, line.*), 'fit') AS svg
              FROM line, (SELECT linreg_fit(line.*, 'y ~ x') AS model FROM line) m),
     dots AS (SELECT array_agg(point(xy[1]::float8, xy[2]::float8) ORDER BY xy[1]::float8) AS dot
              FROM plot, regexp_matches(svg, 'cx="(.*?)" cy="(.*?)"', 'g') xy)
SELECT replace(ends, ' ', ',')::lseg = lseg(dot[1], dot[3]) AS ends,
       dot[2] <-> center(box(dot[1], dot[3])) < 0.1 AS middle,
       (dot[1])[1] > (dot[3])[1] AS rises
FROM plot, dots, pg_temp.texts(svg, '//s:polyline/@points') ends;

-- Names come out as they went in; XML has only pictures for most control characters.
CREATE TEMP TABLE names (name, shown) AS
SELECT name, name
FROM unnest(ARRAY['a"b''c\d', '<b>&amp;]]>', E'tab\tline\nend', 'größe 日本語 🙂', repeat('long ', 99) || 'end']) name
UNION ALL VALUES (E'bell\007', U&'bell\2407');
SELECT bool_and('name=' || shown IN (SELECT pg_temp.texts(svg))) AS intact,
       bool_and(svg ~ '^[\n -~]*$') AS ascii
FROM names,
     (SELECT linreg_plot(linreg_fit(n.*, 'y ~ name - 1'), 'coefficients') AS svg
      FROM (SELECT name, length(name) AS y FROM names) n) plot;

-- Edited values
CREATE TEMP TABLE extremes AS
SELECT a, b
FROM unnest('{NULL,NaN,Infinity,-Infinity,1.7e308,-1.7e308,1e250,5e-324,1e-249,0,1,1.0000000000000002}'::float8[]) a,
     unnest('{NULL,-1.7e308,-1e250,0,2e-249,1}'::float8[]) b;
SELECT bool_and(pg_temp.is_sound(linreg_plot(ROW(-5, NULL, a, a, b, NULL, predictor,
                                                 ARRAY[[a, b, a], [b, a, b]])::linreg_evaluation, kind)))
FROM extremes, unnest('{fit,residuals}'::text[]) kind, unnest('{x,NULL}'::text[]) predictor;
SELECT bool_and(pg_temp.is_sound(linreg_plot(
           jsonb_populate_record(linear, jsonb_build_object('loss_history', ARRAY[a, b]::text,
                                                            'std_err', ARRAY[b, a]::text)), kind)))
FROM fit, extremes, unnest('{loss,coefficients}'::text[]) kind;
SELECT pg_temp.is_sound(linreg_plot(jsonb_populate_record(linear, jsonb_build_object(
           'loss_history', ARRAY(SELECT i % 7 FROM generate_series(1, 200000) i)::text)), 'loss'))
FROM fit;
SELECT bool_and('Nothing to plot' IN (SELECT pg_temp.texts(logreg_plot(
           jsonb_populate_record(NULL::logreg_evaluation, '{"curve": []}'), kind))))
FROM unnest('{roc,calibration,lift}'::text[]) kind;

SELECT linreg_plot(jsonb_populate_record(linear, '{"sample": [[1, 2]]}'), 'fit') FROM evaluation;
SELECT logreg_plot(logistic, 'roc') FROM fit;
SELECT linreg_plot(linear, 'cv') FROM fit;
SELECT logreg_plot(logreg_evaluate(model, i % 3, ARRAY[x]), 'roc')
FROM t, (SELECT logreg_train(i % 3, ARRAY[x], '{"multinomial": true}') AS model FROM t) m;
