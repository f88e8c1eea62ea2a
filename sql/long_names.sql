-- SQL cuts a name at 63 bytes.  The whole name finds the column, wherever it is given.
SET client_min_messages = error;
\pset format unaligned
\pset tuples_only on

-- The first name is cut to 62 bytes, between two characters.
\set wage 'Среднемесячная заработная плата: работники'
\set weight 'the_number_of_households_that_this_row_of_the_survey_stands_for_in_2024'
\set region 'the_region_in_which_the_household_lived_at_the_time_of_the_interview'
CREATE TEMP TABLE t AS
SELECT i AS :"wage", 1 + i % 3 AS :"weight", 'r' || i % 4 AS :"region", 2 * i + 1 AS y, sin(i) AS z
FROM generate_series(1, 20) i;
CREATE TEMP TABLE fit AS SELECT linreg_fit(t.*, format('y ~ "%s"', :'wage')) AS model FROM t;

-- 2 * 3 + 1, by the whole key and by the cut one
SELECT round(linreg_predict(model, jsonb_build_object(:'wage', 3))),
       round(linreg_predict(model, jsonb_build_object(:'wage'::name, 3)))
FROM fit;

-- A key that fits is not cut, so it is another name even if it starts with the column's.
SELECT linreg_predict(model, jsonb_build_object(:'wage'::name || '2', 3)) FROM fit;

-- Two keys that are cut to one name
SELECT linreg_predict(model, jsonb_build_object(:'wage', 3, :'wage' || ' в 2023', 4)) FROM fit;
SELECT linreg_predict(model, to_jsonb(t.*) || jsonb_build_object(:'wage', 3)) FROM t, fit;

-- Options, in which case is free as ever
SELECT (long).coef = (short).coef AND (long).std_err = (short).std_err
FROM (SELECT linreg_fit(t.*, 'z ~ y', jsonb_build_object('weights', upper(:'weight'), 'cluster', :'region')) AS long
      FROM t) a,
     (SELECT linreg_fit(t.*, 'z ~ y', '{"weights": "w", "cluster": "g"}') AS short
      FROM (TABLE t) t (x, w, g)) b;
SELECT split_part(term, '=', 2)
FROM unnest((SELECT (linreg_fit(t.*, 'z ~ ' || :'region',
                                jsonb_build_object('reference', jsonb_build_object(:'region', 'r2')))).terms[2:]
             FROM t)) term;
