-- The demo on the census: hold out the last tenth of X_train, and then classify X_test.
\ir ../load_census.sql

\echo Loading X_test
\lo_import :data/X_test
CREATE TABLE census_test AS
SELECT fields[1]::int AS id, fields[2:]::float8[] AS x FROM pg_temp.csv_rows(:LASTOID) WHERE n > 0;

SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY id) AS first_held_out FROM census \gset

-- Some groups have no high earner at all, so the fit needs a penalty to stay finite.  The file
-- uses many a name more than once, so each gets its position too.
SELECT jsonb_build_object('l2', 1, 'standardize', false,
                          'names', jsonb_agg(format('%s [%s]', name, position) ORDER BY position))
           AS options
FROM census_features \gset

CREATE TABLE income_model AS
SELECT logreg_train(label, x, :'options') AS model FROM census WHERE id < :first_held_out;

-- The first feature is the age.
CREATE VIEW holdout AS
SELECT label AS high_income, x, to_char(floor(x[1] / 10), 'FM990"0s"') AS segment
FROM census
WHERE id >= :first_held_out;

\set source 'Census-Income (KDD)'
\set segment age
\set features x
\set labelled 'high_income, x'
\ir report.sql

COPY (SELECT id, logreg_classify(model, x)::boolean::int AS label
      FROM census_test, income_model
      ORDER BY id) TO STDOUT (FORMAT csv, HEADER) \g :out/predictions.csv
\echo Wrote :out/predictions.csv
