-- Load adult.data and adult.test as adult and adult_test.  "?" stays, as a level of its own.
--
-- UCI Adult; Ronny Kohavi and Barry Becker.
\ir csv.sql

CREATE TABLE adult (
    age int, workclass text, fnlwgt int, education text, education_num int, marital_status text,
    occupation text, relationship text, race text, sex text, capital_gain int, capital_loss int,
    hours_per_week int, native_country text, income text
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
