-- Absorbed effects on the flights and trade panels, against fixest 0.14.
\o /dev/null
\ir ../../examples/load_flights.sql
\ir ../../examples/load_trade.sql
\o

CREATE TABLE delays AS
SELECT linreg_fit(t.*, 'arr_delay ~ dep_delay + air_time | tailnum + dest + month:day',
                  '{"cluster": ["tailnum", "dest"]}') AS model
FROM flights t;

SELECT equals('flights: rows', ARRAY[(model).n, (model).n + (model).n_skipped], '{327177, 336776}'),
       agrees('flights: coefficients', (model).coef[:2], '{0.9943674991, 0.9204468995}'),
       agrees('flights: errors', (model).std_err[:2], '{0.001993991, 0.022392913}'),
       equals('flights: degrees of freedom of t', (model).statistics[4], 102)
FROM delays;

SELECT equals('flights: the rows that were fitted are those that score', (e).n, 327177),
       agrees('flights: their scores give the fit''s R-squared', (e).r2 / r2, 1.000000000)
FROM (SELECT linreg_evaluate((SELECT model FROM delays), t.*) AS e FROM flights t) evaluation,
     delays, linreg_statistics(model);

SELECT equals('trade: rows', (model).n, 38325),
       agrees('trade: coefficient', (model).coef[1], -1.527874371),
       agrees('trade: error', (model).std_err[1], 0.130734055)
FROM (SELECT glm_fit(t.*, 'Euros ~ log(dist_km) | Origin + Destination + Product + Year',
                     '{"family": "poisson", "cluster": ["Origin", "Destination"]}') AS model
      FROM trade t) gravity;
