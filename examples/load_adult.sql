-- Load adult.data and adult.test as adult and adult_test.  "?" stays, as a level of its own.
--
-- UCI Adult; Ronny Kohavi and Barry Becker.
\ir csv.sql

CREATE TABLE adult (
    age float8, workclass text, fnlwgt float8, education text, education_num float8,
    marital_status text, occupation text, relationship text, race text, sex text,
    capital_gain float8, capital_loss float8, hours_per_week float8, native_country text,
    income text CHECK (income ~* '^(<=|>)50K[.]?$')
);
CREATE TABLE adult_test (LIKE adult INCLUDING CONSTRAINTS);

\echo Loading adult.data
\copy adult FROM PROGRAM 'LC_ALL=C sed "$PGFIT_UCI" <"$PGFIT_FOLDER/adult.data"' (FORMAT csv, ENCODING 'UTF8')

\echo Loading adult.test
\copy adult_test FROM PROGRAM 'LC_ALL=C sed "$PGFIT_UCI" <"$PGFIT_FOLDER/adult.test"' (FORMAT csv, ENCODING 'UTF8')

-- The labels of adult.test end in a full stop.
UPDATE adult_test SET income = rtrim(income, '.');
