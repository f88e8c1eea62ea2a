-- Load the census files X_train and Y_train as census (id, label, x), with the 510 features in x.
-- Their names go to census_features.
--
-- Hung-yi Lee, NTU Machine Learning 2020, homework 2; from UCI Census-Income (KDD), US Census
-- Bureau, donated by Terran Lane and Ronny Kohavi.
\ir csv.sql

CREATE TABLE census (id int, label boolean, x float8[]);
CREATE TABLE census_features (position int, name text);
CREATE TEMP TABLE census_labels (id int PRIMARY KEY, label boolean);

\echo Loading Y_train
\lo_import :data/Y_train
INSERT INTO census_labels SELECT * FROM pg_temp.csv_table(NULL::census_labels, :LASTOID);

\echo Loading X_train
\lo_import :data/X_train
WITH file AS (
    SELECT * FROM pg_temp.csv_rows(:LASTOID)
), header AS (
    INSERT INTO census_features
    SELECT position, trim(name)
    FROM file, unnest(fields[2:]) WITH ORDINALITY AS names (name, position)
    WHERE n = 0
)
INSERT INTO census
SELECT fields[1]::int, (SELECT label FROM census_labels WHERE id = fields[1]::int), fields[2:]::float8[]
FROM file
WHERE n > 0;
