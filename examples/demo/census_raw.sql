-- The demo on the raw census: hold out every fifth person of train.csv, and then classify
-- test_no_label.csv.
\ir ../load_census_raw.sql

\echo Loading test_no_label.csv
CREATE TABLE census_test (LIKE census_raw);
ALTER TABLE census_test DROP y;
\copy census_test FROM PROGRAM 'LC_ALL=C sed "$PGFIT_UCI" <"$PGFIT_FOLDER/test_no_label.csv"' (FORMAT csv, HEADER match, ENCODING 'UTF8')

ALTER TABLE census_raw RENAME y TO income;

-- These two columns are integers that stand for categories.
\set industry '"detailed industry recode"'
\set occupation '"detailed occupation recode"'

CREATE TABLE income_model AS
SELECT logreg_train(t.*, format('income ~ s(.) - id + s(factor(%s)) + s(factor(%s))', :'industry', :'occupation'),
                    '{"positive": "50000+."}') AS model
FROM census_raw t
WHERE id % 5 <> 0;

-- Some groups have no high earner at all, so a plain fit needs a penalty to stay finite.
CREATE TABLE straight_model AS
SELECT logreg_train(t.*, format('income ~ . - id + factor(%s) + factor(%s)', :'industry', :'occupation'),
                    '{"l2": 1, "standardize": false, "positive": "50000+.", "unseen": "average"}') AS model
FROM census_raw t
WHERE id % 5 <> 0;

CREATE VIEW holdout AS
SELECT *, income = '50000+.' AS high_income, to_char(age / 10, 'FM990"0s"') AS segment
FROM census_raw
WHERE id % 5 = 0;

\set source 'Census-Income (KDD)'
\set segment age
\set features t.*
\set labelled t.*
\ir report.sql

COPY (SELECT id, (logreg_classify(model, t.*) = '50000+.')::int AS label
      FROM census_test t, income_model
      ORDER BY id) TO STDOUT (FORMAT csv, HEADER) \g :out/predictions.csv
\echo Wrote :out/predictions.csv
