-- Load adult.data and adult.test as adult and adult_test.  "?" stays, as a level of its own.
--
-- UCI Adult; Ronny Kohavi and Barry Becker.
\ir csv.sql

CREATE TABLE adult (
    age float8, workclass text, fnlwgt float8, education text, education_num float8,
    marital_status text, occupation text, relationship text, race text, sex text,
    capital_gain float8, capital_loss float8, hours_per_week float8, native_country text, income text
);
CREATE TABLE adult_test (LIKE adult);

\echo Loading adult.data
\lo_import :data/adult.data
INSERT INTO adult SELECT * FROM pg_temp.csv_table(NULL::adult, :LASTOID, header => false);

\echo Loading adult.test
\lo_import :data/adult.test
INSERT INTO adult_test SELECT * FROM pg_temp.csv_table(NULL::adult, :LASTOID, header => false);

-- The labels of adult.test end in a full stop.
UPDATE adult_test SET income = rtrim(income, '.');
