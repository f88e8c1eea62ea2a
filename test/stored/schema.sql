-- A database that scores in each of the ways that a dump must preserve.
\ir format_1.sql
\ir scores.sql

SELECT model AS of_arrays FROM logistic WHERE name = 'arrays' \gset
SELECT model AS of_rows FROM linear WHERE name = 'interactions' \gset

CREATE TABLE generated (id int, v float8[], p float8 GENERATED ALWAYS AS (logreg_predict(:'of_arrays', v)) STORED);
INSERT INTO generated SELECT id, v FROM inputs;

CREATE INDEX by_score ON inputs (linreg_predict(:'of_rows', inputs.*));
CREATE VIEW ranked AS SELECT id, linreg_predict(:'of_rows', inputs.*) AS score FROM inputs ORDER BY score;
CREATE MATERIALIZED VIEW kept AS
SELECT id, logreg_predict(model, inputs.*) AS p FROM logistic, inputs WHERE name = 'numbers';
