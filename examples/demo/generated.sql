-- The demo without files: people whose income follows a made-up rule.
\echo 'The data is generated, not real.  For real files, run: make demo DATA=folder'

SELECT setseed(0.5) \gset

CREATE TABLE people AS
WITH drawn AS (
    SELECT id,
           18 + floor(50 * random())::int AS age,
           10 * (2 + floor(2.5 * (random() + random())))::int AS hours_per_week,
           1 + floor(5 * random() ^ 1.6)::int AS school,
           1 + floor(5 * random())::int AS job,
           CASE WHEN random() < 0.9 THEN 0 ELSE round(exp(6 + 5 * random()))::int END AS capital_gain,
           random() < 0.55 AS married
    FROM generate_series(1, 20000) id
)
SELECT id, age, hours_per_week, capital_gain, married,
       (ARRAY['High school', 'Some college', 'Bachelors', 'Masters', 'Doctorate'])[school] AS education,
       (ARRAY['Service', 'Clerical', 'Craft', 'Sales', 'Management'])[job] AS occupation,
       random() < 1 / (1 + exp(-log_odds)) AS high_income
FROM drawn,
     LATERAL (SELECT -8 - ((age - 50) / 13.0) ^ 2 + 0.08 * least(hours_per_week, 50)
                     + 0.8 * school + 0.4 * job + 1.8 * married::int
                     + CASE WHEN capital_gain > 7000 THEN 3 ELSE 0 END AS log_odds) rule;

CREATE TABLE income_model AS
SELECT logreg_train(t.*, 'high_income ~ s(.) - id') AS model FROM people t WHERE id % 5 <> 0;

CREATE TABLE straight_model AS
SELECT logreg_train(t.*, 'high_income ~ . - id') AS model FROM people t WHERE id % 5 <> 0;

CREATE VIEW holdout AS SELECT *, education AS segment FROM people WHERE id % 5 = 0;

\set source 'Generated data'
\set segment education
\set features t.*
\set labelled t.*
\ir report.sql
