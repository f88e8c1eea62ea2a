-- The kinds of value that training reads.
\set ECHO none
\i sql/common.psql

CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE DOMAIN amount AS numeric;
CREATE DOMAIN word AS varchar(9);
CREATE DOMAIN amounts AS amount[];

-- The fit of y on an expression.
CREATE FUNCTION on_x(expression text, formula text DEFAULT 'y ~ x', options jsonb DEFAULT NULL, OUT m linreg_model)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT (linreg_fit(t.*, $1, $2)).* FROM (SELECT y, %s AS x FROM d) t', expression)
    INTO m USING formula, options;
END $$;

-- Numbers, and times as days or seconds since 1970 in any time zone
SET timezone = 'Asia/Kathmandu';
SELECT x, same_numbers(on_x(x), linear('y ~ b'))
FROM unnest(ARRAY['b::int2', 'b::int4', 'b::int8', 'b::real', 'b::numeric(30, 20)', 'b::amount',
                  'ARRAY[b::int2]', 'ARRAY[b::int8]', 'ARRAY[b::amount]::amounts',
                  $$date '1970-01-01' + b::int$$, $$timestamp 'epoch' + b * interval '1s'$$,
                  'to_timestamp(b)', $$b * interval '1s'$$]) x;
SELECT same_numbers(on_x('z'), on_x('z::int')) AS boolean,
       same_numbers(on_x('make_interval(0, id, 0, w)'), on_x('extract(epoch FROM make_interval(0, id, 0, w))')) AS months,
       same_numbers(on_x('id / -7.0 * 1e9'), on_x('(id / -7.0 * 1e9)::float8')) AS long_numeric;

-- Categories
SELECT x, same_fit(on_x(x), on_x('g'))
FROM unnest(ARRAY['g::varchar', 'g::char(9)', 'g::name', 'g::word', 'g COLLATE "POSIX"']) x;

-- Sorted order: folded bytes, an enum's own, or that of numbers
SELECT (on_x($$(ARRAY['é', 'Z', ' b', 'a'])[w]$$)).terms;
SELECT (on_x($$(ARRAY['large', 'small', 'medium'])[1 + id % 3]::size$$)).terms;
SELECT (on_x('(ARRAY[10, 9, -1, 1, 1.0, 0.5, -20])[1 + site]', 'y ~ factor(x)')).terms;
SELECT (on_x('9007199254740991 + w', 'y ~ factor(x)')).terms;
SELECT (on_x($$date '2024-02-27' + w$$, 'y ~ factor(x)')).terms;

-- Spellings merge, and the commonest names the level
SELECT same_fit(on_x($$CASE id WHEN 1 THEN 'GREEN' WHEN 3 THEN E'\tred ' ELSE g END$$), on_x('g'));
SELECT (on_x($$(ARRAY['a', 'A', 'a ', 'b'])[w]$$, options => '{"exact_text": true}')).terms;
SELECT (on_x($$(ARRAY['é', 'É'])[1 + id % 2]$$, 'y ~ x - 1')).terms;

-- Missing values
SELECT x, n, n_skipped
FROM unnest(ARRAY['nullif(id, 1)', 'ARRAY[a, nullif(id, 1)]', 'CASE WHEN id > 1 THEN ARRAY[a] END',
                  $$CASE WHEN id > 1 THEN g ELSE '' END$$, $$CASE WHEN id > 1 THEN g ELSE E' \t' END$$]) x,
     on_x(x);
SELECT (logreg_train(CASE WHEN id > 2 THEN z END, ARRAY[a])).n_skipped FROM d;

-- A skipped row leaves no level or class behind
SELECT (m).terms, (m).classes
FROM (SELECT logreg_train(t.*, 'z ~ a + g') AS m
      FROM (SELECT NULL AS a, 'aqua' AS g, 7 AS z UNION ALL SELECT a, g, z::int FROM d) t) fit;

-- In jsonb, an array may be the text of one of pgvector's types.
SELECT x, linreg_predict(m, jsonb_build_object('x', x)) = linreg_predict(m, '{"x": [0.5, 0, -2]}') AS same
FROM on_x('ARRAY[a, b, w]') m, unnest(ARRAY['[0.5,0,-2]', ' [ 5e-1 , 0, -2 ] ', '{1:0.5,3:-2}/3', '{ 3 : -2, 1:.5 } / 3']) x;
SELECT x, failure($$SELECT linreg_predict(on_x('ARRAY[a, b, w]'), jsonb_build_object('x', %L))$$, x)
FROM unnest(ARRAY['', '[]', '[1,2', '[1,2]', '[1,2,NaN]', '[1,2,3]4', '{}/3', '{4:1}/3', '{0:1}/3', '{1:1,1:2}/3',
                  '{1:1}', '{1:1}/99999999999']) x;

-- Bad values
SELECT x, failure('SELECT on_x(%L)', x)
FROM unnest(ARRAY[$$'NaN'::float8$$, $$'-Infinity'::real$$, $$'NaN'::numeric$$, '1e400', $$ARRAY[a, 'Infinity']$$,
                  $$'infinity'::date$$, $$'-infinity'::timestamptz$$, 'array_fill(a, ARRAY[w])',
                  'ARRAY[[a], [b]]', 'ARRAY[g]', 'to_jsonb(a)', $$timetz '12:00+01'$$]) x;
SELECT failure($$SELECT linreg_fit('NaN'::float8, ARRAY[a]) FROM d$$);
SELECT on_x('point(a, b)', 'y');
SELECT (on_x('point(a, b)', 'y ~ . - x')).terms;

-- Magnitudes whose squares would overflow or vanish are refused, and those within the limits are exact
SELECT x, failure('SELECT on_x(%L)', x) AS linear, failure('SELECT logreg_train(z, ARRAY[%s]) FROM d', x) AS logistic
FROM unnest(ARRAY['sign(a) * 1e300', 'a * 1e-300']) x;
SELECT y, failure('SELECT linreg_fit(%s, ARRAY[a]) FROM d', y) FROM unnest(ARRAY['sign(a) * 1e300', 'y * 1e-300']) y;
SELECT s, near((linreg_fit(y, ARRAY[a * s, b / s], '{"errors": "hc3"}')).std_err[2] * s, 0.092567896238) AS linear,
       near((linreg_fit(y * s, ARRAY[a, b])).coef[2] / s, 2.0555940832) AS label,
       near((logreg_train(z, ARRAY[a * s, b / s])).coef[2] * s, 0.70839799212) AS logistic
FROM d, unnest('{1e-55, 1e55}'::float8[]) s GROUP BY s ORDER BY s;
SELECT same_fit(on_x('greatest(a, 1e-300)'), on_x('a')) AS some_tiny;

-- Numbers loaded as text: more than 20 different ones
SELECT cardinality((on_x('(id % 20)::text')).terms), cardinality((on_x('(id % 21)::text', 'y ~ factor(x)')).terms);
SELECT on_x('(id % 21)::text');
\echo :LAST_ERROR_SQLSTATE

-- Labels: well-known pairs pass in silence
SELECT (logreg_train(z, ARRAY[a])).classes, (logreg_train(z::int * 1.0, ARRAY[a])).classes,
       (logreg_train(CASE WHEN z THEN 'Yes' ELSE 'NO' END, ARRAY[a])).classes
FROM d;
SELECT (logreg_train(CASE WHEN z THEN ' >50K' ELSE ' <=50K' END, ARRAY[a])).classes FROM d;
SELECT (logreg_train(CASE WHEN z THEN 10 ELSE 9 END, ARRAY[a])).classes FROM d;
SELECT (logreg_train(CASE WHEN z THEN 'large' ELSE 'small' END::size, ARRAY[a])).classes FROM d;
SELECT (logreg_train(CASE WHEN id = 1 THEN 'YES' WHEN z THEN 'yes' ELSE 'no' END, ARRAY[a])).classes FROM d;
SELECT same_fit(linreg_fit(z, ARRAY[a]), linreg_fit(z::int, ARRAY[a])) FROM d;
SELECT logistic('g ~ a');
\echo :LAST_ERROR_SQLSTATE
SELECT label, failure('SELECT logreg_train(%s, ARRAY[a]) FROM d', label)
FROM unnest(ARRAY['z::int / 2.0', 'current_date', 'ARRAY[z]']) label;

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
