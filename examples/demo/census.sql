-- The demo on the census's encoded files: hold out the last tenth of X_train, and then classify
-- X_test.  The features are an array, mostly of 0s and 1s, so the model is a straight line.
\ir ../load_census.sql

-- X_test must have the columns of X_train, in the same order.
\echo Loading X_test
ALTER TABLE census_header ADD CONSTRAINT same_as_x_train CHECK (names = :'names');
\copy census_header FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY; q" <"$PGFIT_FOLDER/X_test"' (FORMAT csv, ENCODING 'UTF8')
CREATE TABLE census_test (LIKE census_rows INCLUDING CONSTRAINTS);
\copy census_test FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY" <"$PGFIT_FOLDER/X_test"' (FORMAT csv, HEADER)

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
