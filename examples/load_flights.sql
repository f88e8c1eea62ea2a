-- Load flights.csv as flights, with a row for each departure from New York in 2013.
--
-- US Bureau of Transportation Statistics; Wickham, nycflights13.
\ir csv.sql

CREATE TABLE flights (
    year int, month int, day int, dep_time int, sched_dep_time int, dep_delay float8, arr_time int,
    sched_arr_time int, arr_delay float8, carrier text, flight int, tailnum text, origin text, dest text,
    air_time float8, distance float8, hour int, minute int
);

\echo Loading flights.csv
\copy flights FROM PROGRAM 'cat <"$PGFIT_FOLDER/flights.csv"' (FORMAT csv, HEADER)
ANALYZE flights;
