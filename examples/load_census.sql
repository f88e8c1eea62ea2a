-- Load the census files X_train and Y_train as census (id, label, x), with the 510 features in x.
-- Their names go to census_features.
--
-- Hung-yi Lee, NTU Machine Learning 2020, homework 2; from UCI Census-Income (KDD), US Census
-- Bureau, donated by Terran Lane and Ronny Kohavi.
\ir csv.sql

CREATE TEMP TABLE census_labels (id int PRIMARY KEY, label boolean);

\echo Loading Y_train
\copy census_labels FROM PROGRAM 'cat <"$PGFIT_FOLDER/Y_train"' (FORMAT csv, HEADER match)

-- The header repeats names, so COPY cannot match it with columns.  It is loaded as a row instead,
-- and constraints make COPY refuse a file that has no header, or a row of another width.
\echo Loading X_train
CREATE TEMP TABLE census_header (id text NOT NULL CHECK (id = 'id'), names text[] NOT NULL);
\copy census_header FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY; q" <"$PGFIT_FOLDER/X_train"' (FORMAT csv, ENCODING 'UTF8')
SELECT names, cardinality(names) AS width FROM census_header \gset

CREATE TABLE census_features AS
SELECT position::int, name FROM census_header, unnest(names) WITH ORDINALITY AS n (name, position);

CREATE TEMP TABLE census_rows (id int NOT NULL, x float8[] NOT NULL CHECK (cardinality(x) = :width));
\copy census_rows FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY" <"$PGFIT_FOLDER/X_train"' (FORMAT csv, HEADER)

CREATE TABLE census AS
SELECT id, (SELECT label FROM census_labels l WHERE l.id = r.id), x FROM census_rows r;
