-- Write pgvector.sql afresh.  Do so only when the format changes, and never once it is released:
--
--     scripts/with-postgres 17+pgvector scripts/with-server psql -Xq -f test/stored/write_pgvector.sql
\set ON_ERROR_STOP on
SET client_min_messages = error;
BEGIN;
CREATE EXTENSION vector;
\ir format_1.sql
\ir scores.sql
TRUNCATE linear, logistic, partials;

-- Each model reads v as one of pgvector's types, and is scored on the array.
SELECT format($$WITH training AS (SELECT y, a, v::real[]::vector::%1$s AS v FROM inputs WHERE id > 0),
                     partial AS (INSERT INTO partials SELECT %1$L, linreg_accumulate(t.*, 'y ~ a + v') FROM training t)
                INSERT INTO linear SELECT %1$L, linreg_fit(t.*, 'y ~ a + v') FROM training t
                UNION ALL SELECT %1$L || ' features', linreg_fit(y, v) FROM training$$, type)
FROM unnest('{vector, halfvec, sparsevec}'::text[]) type \gexec

\o test/stored/pgvector.sql
\qecho '-- Models and partials of pgvector''s types, and the bits of their scores, which write_pgvector.sql wrote.'
\qecho '-- They join those in format_2.sql, and need no pgvector.'
\qecho '\nCOPY linear FROM stdin;'
COPY (TABLE linear ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY partials FROM stdin;'
COPY (TABLE partials ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY bits FROM stdin;'
COPY (TABLE scores ORDER BY family, name) TO stdout;
\qecho '\\.'
ROLLBACK;
