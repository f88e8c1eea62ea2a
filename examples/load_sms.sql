-- Load sms_spam.csv as sms, with the words of each message as a set.
--
-- The SMS Spam Collection; Almeida and Gómez Hidalgo, UCI Machine Learning Repository.
\ir csv.sql

CREATE TABLE sms (
    id int, label text, text text,
    words text[] GENERATED ALWAYS AS (regexp_split_to_array(lower(text COLLATE "C"), '[^a-z0-9]+')) STORED
);

\echo Loading sms_spam.csv
\copy sms FROM PROGRAM 'cat <"$PGFIT_FOLDER/sms_spam.csv"' (FORMAT csv, HEADER)
ANALYZE sms;
