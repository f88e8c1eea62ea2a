-- The demo on UCI Adult: train on adult.data, and hold out adult.test.
\ir ../load_adult.sql

CREATE TABLE income_model AS
SELECT logreg_train(t.*, 'income ~ s(.)', '{"positive": ">50K"}') AS model FROM adult t;

CREATE TABLE straight_model AS
SELECT logreg_train(t.*, 'income ~ .',
                    '{"l2": 1, "standardize": false, "positive": ">50K", "unseen": "average"}') AS model
FROM adult t;

CREATE VIEW holdout AS
SELECT *, upper(income) = '>50K' AS high_income, initcap(trim(education)) AS segment FROM adult_test;

\set source 'UCI Adult'
\set segment education
\set features t.*
\set labelled t.*
\ir report.sql
