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
           random() < 0.55 AS married
    FROM generate_series(1, 20000) id
)
SELECT id, age, hours_per_week, married,
       (ARRAY['High school', 'Some college', 'Bachelors', 'Masters', 'Doctorate'])[school] AS education,
       (ARRAY['Service', 'Clerical', 'Craft', 'Sales', 'Management'])[job] AS occupation,
       random() < 1 / (1 + exp(10.5 - 0.05 * age - 0.05 * hours_per_week - 0.8 * school - 0.4 * job
                               - 1.8 * married::int)) AS high_income
FROM drawn;

CREATE TABLE income_model AS
SELECT logreg_train(t.*, 'high_income ~ . - id') AS model FROM people t WHERE id % 5 <> 0;

CREATE VIEW holdout AS SELECT *, education AS segment FROM people WHERE id % 5 = 0;

\set source 'Generated data'
\set segment education
\set features t.*
\set labelled t.*
\ir report.sql
