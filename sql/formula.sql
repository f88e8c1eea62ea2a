-- Formulas.  Expected terms and numbers are from R.
\set ECHO none
\i sql/common.psql

SELECT formula, terms, near(coef, expected::float8[])
FROM (VALUES
    ('y ~ 1', '{6.7604166667}'),
    ('y ~ a - 1', '{2.2929942708}'),
    ('y ~ 0 + a', '{2.2929942708}'),
    ('y ~ a + offset(b)', '{2.3795745403, 1.5269204667}'),
    ('y ~ factor(w) + a', '{2.2254393837, -0.25839706239, -1.3975917352, -0.79046253425, 1.8574159817}'),
    ('y ~ g + h - 1', '{4.4677083333, 4.3052083333, 6.2739583333, 2.9079861111}'),
    ('y ~ a*g', '{3.1169530118, 1.1572138274, -3.3543883287, -1.4631981564, 1.2379996267, 0.95564763142}'),
    ('y ~ a:g', '{1.580555502, 1.5611316002, 1.8824155065, 2.1318558536}'),
    ('y ~ a + a:g', '{1.580555502, 1.5611316002, 0.32128390628, 0.57072425337}'),
    ('y ~ a:g + h - 1', '{1.4314588899, 1.9997349533, 1.4865341514, 1.8092128241, 2.0708095927}'),
    ('y ~ a:b + g + a', '{1.5752549436, -0.92307740463, 0.6127979458, 1.97838698, -0.14354851835}'),
    ('y ~ (a + b):h', '{1.128848694, 2.0975832715, 2.0481269012, -0.54794093015, -0.51153007892}'),
    ('y ~ g*h', '{4.875, -1.609375, 2.03125, 2.2291666667, 2.4114583333, -0.375}'),
    ('y ~ g:h', '{8.7604166667, -3.8854166667, -5.4947916667, -1.8541666667, -1.65625, -0.85416666667, NULL}')
) v (formula, expected), linear(formula);
SELECT near(coef, '{-9.5968043571, 2.6867663145}') FROM logistic('z ~ a + offset(b)');

-- What the dot stands for
CREATE TABLE few AS SELECT a, y, b, w, site FROM d;
SELECT formula, options, (SELECT (linreg_fit(t.*, formula, options::jsonb)).terms FROM few t)
FROM (VALUES ('y', NULL), ('y ~ .', NULL), ('y ~ . - b - site', NULL), ('y ~ . - 1', NULL),
             ('y ~ . + factor(w)', NULL), ('y ~ . + offset(b)', NULL), ('y ~ . + a:b + a', NULL),
             ('y', '{"weights": "w", "cluster": "site"}')) v (formula, options);

-- Other ways to write one model
SELECT formula, same_fit(linear(formula), linear('y ~ a + b + a:b'))
FROM unnest(ARRAY['y~a*b', E' y\t~\na * b ', 'Y ~ A*B', '"y" ~ "a"*"b"', 'y ~ a*b + b:a + a:a',
                  'y ~ a*b*g - g - a:g - b:g - a:b:g', 'y ~ 1 + (a + b)*(a + b)']) formula;

-- Quoted names, and names that differ in case
CREATE TABLE named AS
SELECT y AS "net pay", a AS "Age", b AS "say ""hi""", w AS xy, site AS "XY", g AS "größe", id AS factor FROM d;
SELECT (linreg_fit(t.*, '"net pay" ~ age + "say ""hi""" + xy + XY + größe + factor')).terms FROM named t;
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM named t', formula)
FROM unnest(ARRAY['"net pay" ~ Xy', '"net pay" ~ "age"', 'net pay ~ age']) formula;

-- A name that stands twice is an error only if it is used
SELECT formula, failure('SELECT linreg_fit(t.*, %L) FROM (SELECT y, a, b, w AS b FROM d) t', formula)
FROM unnest('{y ~ a, y ~ b, y ~ .}'::text[]) formula;

-- Array columns
SELECT (m).terms, same_numbers(m, linear('y ~ a + b + h + a:h + b:h'))
FROM (SELECT linreg_fit(t.*, 'y ~ emb*h') AS m FROM (SELECT y, ARRAY[a, b] AS emb, h FROM d) t) fit;

SELECT formula, failure('SELECT linear(%L)', formula)
FROM unnest(ARRAY['', '~ a', 'y ~', 'y ~ a +', 'y ~ a b', 'y ~ (a', 'y ~ "a', 'y ~ sin(a)', 'y ~ a^2', 'y ~ 2',
                  'y ~ a ~ b', 'y ~ a - offset(b)', 'y ~ offset(g)', 'y ~ - 1', 'y ~ y', 'y ~ absent',
                  'y ~ . - absent', 'g ~ a']) formula;
SELECT linear('y ~ sitte');
SELECT failure('SELECT linear(%L)', 'y ~ ' || repeat('(', 10000) || 'a' || repeat(')', 10000));
SELECT failure('SELECT linear(%L)', 'y ~ .' || repeat('*.', 50));

SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
