-- Load 20news.csv as news, with the distinct words of each post as a set.
--
-- The 20 newsgroups collection; Ken Lang, with Jason Rennie's split by date.
\ir csv.sql

CREATE TABLE news (id int, split text, label text, article int, text text);

\echo Loading 20news.csv
\copy news FROM PROGRAM 'cat <"$PGFIT_FOLDER/20news.csv"' (FORMAT csv, HEADER)
ALTER TABLE news
    ADD is_comp boolean GENERATED ALWAYS AS (label LIKE 'comp.%') STORED,
    ADD words text[] GENERATED ALWAYS AS (tsvector_to_array(array_to_tsvector(
        array_remove(regexp_split_to_array(lower(text COLLATE "C"), '[^a-z0-9]+'), '')))) STORED;
ANALYZE news;
