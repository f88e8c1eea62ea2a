-- Load train.csv as census_raw: the people of X_train, as 40 raw columns and the label y.
-- To get the features of X_train, fit
--
--     'y ~ . - id + factor("detailed industry recode") + factor("detailed occupation recode")'
\ir csv.sql

CREATE TABLE census_raw (
    id int,
    age int,
    "class of worker" text,
    "detailed industry recode" int,
    "detailed occupation recode" int,
    education text,
    "wage per hour" int,
    "enroll in edu inst last wk" text,
    "marital stat" text,
    "major industry code" text,
    "major occupation code" text,
    race text,
    "hispanic origin" text,
    sex text,
    "member of a labor union" text,
    "reason for unemployment" text,
    "full or part time employment stat" text,
    "capital gains" int,
    "capital losses" int,
    "dividends from stocks" int,
    "tax filer stat" text,
    "region of previous residence" text,
    "state of previous residence" text,
    "detailed household and family stat" text,
    "detailed household summary in household" text,
    "migration code-change in msa" text,
    "migration code-change in reg" text,
    "migration code-move within reg" text,
    "live in this house 1 year ago" text,
    "migration prev res in sunbelt" text,
    "num persons worked for employer" int,
    "family members under 18" text,
    "country of birth father" text,
    "country of birth mother" text,
    "country of birth self" text,
    citizenship text,
    "own business or self employed" text,
    "fill inc questionnaire for veteran's admin" text,
    "veterans benefits" text,
    "weeks worked in year" int,
    year text,
    y text CHECK (y IN ('50000+.', '- 50000.'))
);

\echo Loading train.csv
\copy census_raw FROM PROGRAM 'LC_ALL=C sed "$PGFIT_UCI" <"$PGFIT_FOLDER/train.csv"' (FORMAT csv, HEADER match, ENCODING 'UTF8')
