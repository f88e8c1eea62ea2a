-- NIST's Statistical Reference Datasets for linear regression, against their certified values.
\ir ../../examples/csv.sql

CREATE TABLE certified (dataset text, quantity text, value numeric, std_error numeric);
\copy certified FROM PROGRAM 'cat <"$PGFIT_FOLDER/certified.csv"' (FORMAT csv, HEADER match)

-- The data sets differ in width, so their lines are loaded whole.  Each has y first.
CREATE TABLE lines (file text, line_number int, line text);
\copy lines FROM PROGRAM 'cd "$PGFIT_FOLDER" && grep -n "" [[:upper:]]*.csv' (DELIMITER ':')

-- Rounding Filip's inputs to float8 already costs all but 7.6 digits.
CREATE TABLE designs AS
SELECT dataset,
       bool_or(quantity = 'B0') AS intercept,
       max(substr(quantity, 2)::int) AS degree,
       array_agg(value ORDER BY substr(quantity, 2)::int) AS coef,
       array_agg(std_error ORDER BY substr(quantity, 2)::int) AS std_err,
       CASE dataset WHEN 'Filip' THEN 7 ELSE 12 END AS digits
FROM certified
WHERE quantity LIKE 'B%'
GROUP BY dataset;

-- All are polynomials in x, but Longley.
CREATE TABLE observations AS
SELECT dataset, line_number - 1 AS n, fields[1]::float8 AS y,
       CASE dataset
           WHEN 'Longley' THEN fields[2:]::float8[]
           ELSE ARRAY(SELECT fields[2]::float8 ^ k FROM generate_series(1, degree) k)
       END AS x,
       jsonb_build_object('intercept', intercept) AS options
FROM lines JOIN designs ON file = dataset || '.csv', string_to_array(line, ',') fields
WHERE line_number > 1;

CREATE TABLE fits AS
SELECT dataset, linreg_fit(y, x, options) AS model FROM observations GROUP BY dataset;

-- Each set in 2, 5 or one-row partials, merged in ten different orders.
CREATE TABLE merges AS
SELECT dataset, linreg_merge(partial ORDER BY hashint4(100 * part + shuffle)) AS model
FROM (SELECT dataset, parts, (n % parts)::int AS part, linreg_accumulate(y, x, options) AS partial
      FROM observations, unnest(ARRAY[2, 5, 100]) parts
      GROUP BY 1, 2, 3) partials,
     generate_series(1, 10) shuffle
GROUP BY dataset, parts, shuffle;

-- The fewest correct digits, by NIST's log relative error; the absolute error where 0 is certified.
CREATE FUNCTION correct_digits(got float8[], certified numeric[]) RETURNS float8
RETURN (SELECT -log(greatest(max(coalesce(abs(g - c) / coalesce(nullif(abs(c), 0), 1), 1)), 1e-15))
        FROM unnest(got, certified) pairs (g, c));

SELECT equals('data sets', count(*), 11) FROM fits;

SELECT at_least(dataset || ': digits of the coefficients', correct_digits((model).coef, coef), digits)
FROM fits JOIN designs USING (dataset)
ORDER BY dataset;

SELECT at_least(dataset || ': digits after merging', min(correct_digits((model).coef, coef)), digits)
FROM merges JOIN designs USING (dataset)
GROUP BY dataset, digits
ORDER BY dataset;

-- The errors of an exact fit are square roots of rounding noise, so they get half the digits.
SELECT at_least(dataset || ': digits of the standard errors',
                correct_digits((model).std_err, std_err), error_digits),
       at_least(dataset || ': digits of sigma',
                correct_digits(ARRAY[s.sigma], ARRAY[sd.value]), error_digits),
       at_least(dataset || ': digits of R squared', correct_digits(ARRAY[s.r2], ARRAY[r2.value]), digits)
FROM fits
JOIN designs USING (dataset)
JOIN (SELECT * FROM certified WHERE quantity = 'residual_sd') sd USING (dataset)
JOIN (SELECT * FROM certified WHERE quantity = 'r_squared') r2 USING (dataset),
linreg_statistics(model) s,
LATERAL (SELECT CASE sd.value WHEN 0 THEN 8 ELSE digits END AS error_digits) wanted
ORDER BY dataset;
