-- What the examples need to load their files with \copy.
--
-- "data" is the folder of the files: psql -v data=folder, or else the current one.  \copy expands
-- no psql variable, so the folder reaches it through the environment, where no character of its
-- name is syntax:
--
--     \copy golf FROM PROGRAM 'cat <"$PGFIT_FOLDER/pga.csv"' (FORMAT csv, HEADER match)
\set ON_ERROR_STOP on
\if :{?data}
\else
    \set data .
\endif
\setenv PGFIT_FOLDER :data

-- A sed script for files in UCI's style.  It drops blank lines and comments, which begin with "|",
-- makes no-break spaces plain, and drops the spaces around commas unless the line has quotes.
\setenv PGFIT_UCI '/^[,[:space:]]*$/d; /^|[^,]*$/d; s/\302\240/ /g; /"/!s/ *, */,/g'

-- A sed script that makes one array of all the fields after the first: 7,1,2 becomes 7,"{1,2}".
-- The array ends at the first control character, so that COPY still sees a carriage return.
\setenv PGFIT_ARRAY 's/,\\([^[:cntrl:]]*\\)/,"{\\1}"/'
