-- Load california_housing.csv as california, with the rows numbered from 0 in id.
--
-- Pace and Barry 1997; from the 1990 US census.
\ir csv.sql

CREATE TABLE california (
    longitude float8, latitude float8, housing_median_age float8, total_rooms float8,
    total_bedrooms float8, population float8, households float8, median_income float8,
    median_house_value float8, ocean_proximity text,
    id int GENERATED ALWAYS AS IDENTITY (MINVALUE 0)
);

\echo Loading california_housing.csv
\copy california (longitude, latitude, housing_median_age, total_rooms, total_bedrooms, population, households, median_income, median_house_value, ocean_proximity) FROM PROGRAM 'cat <"$PGFIT_FOLDER/california_housing.csv"' (FORMAT csv, HEADER match)
