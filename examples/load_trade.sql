-- Load trade.csv as trade, with a row for each product that one country sold to another in a year.
--
-- Eurostat; Bergé, fixest.
\ir csv.sql

CREATE TABLE trade (destination text, origin text, product int, year int, dist_km float8, euros float8);

\echo Loading trade.csv
\copy trade FROM PROGRAM 'cat <"$PGFIT_FOLDER/trade.csv"' (FORMAT csv, HEADER)
ANALYZE trade;
