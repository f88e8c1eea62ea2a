-- Write format_2.sql afresh.  Do so only when the format changes, and never once it is released:
--
--     scripts/with-server psql -Xq -f test/stored/write_format_2.sql
\set ON_ERROR_STOP on
SET client_min_messages = error;
BEGIN;
\ir format_1.sql
\ir scores.sql
\ir generalized.sql
TRUNCATE linear, logistic, partials;
\set add_column 'ALTER TABLE inputs ADD clock time, ADD tags text[], ADD words tsvector, ADD price money; UPDATE inputs SET price = a::numeric::money, tags = ARRAY[k, g], words = array_to_tsvector(ARRAY[k, ''W'' || w]), clock = time ''08:00'' + id % 3 * interval ''1 h'''
:add_column;

-- Enough rows, and a strong enough interaction, for "pairs" to find it.
CREATE VIEW training AS
SELECT a, flag, day, g, size, w, clock, tags, words, price, k, v, y + 9 * (flag = (w > 2))::int + sin(id * copy) AS y, z <> (copy = 1) AS z
FROM inputs, generate_series(1, 8) copy WHERE id > 0;

CREATE TABLE fits (name text, terms text, options jsonb);
INSERT INTO fits VALUES
    ('logarithms', 'log(w) + log1p(a) + log2(a + 1):flag + log10(w + 2):a + offset(log(w))', '{}'),
    ('arithmetic', 'sqrt(a) + exp(-a) + abs(a - 2) + I(a^2/w - flag * 3) + I(w^0.7)', '{"nulls": "impute"}'),
    ('comparisons', 'I((a < 1) + 2 * (a <= 3.5) + 4 * (w == 2) + 8 * (w != 3) + 16 * (a >= 4.75)) + I(a > 3)', '{}'),
    ('categories', 'cut(a, c(-Inf, 1.25, 3, Inf)) + factor(clock) + factor(w > 2)', '{"nulls": "impute"}'),
    ('rare', 'clock + factor(a) + s(g)', '{"min_count": 9, "covariance": false}'),
    ('bases', 'poly(a, 2) + ns(log(w), 2) + ns(day, knots = 18275)', '{"nulls": "impute"}'),
    ('absorbed', 'a | g + size:flag + day:clock', '{"unseen": "average"}'),
    ('smooth', 's(a) + s(log(w)) + s(day) + s(g) + (1 | clock) + flag', '{"covariance": false}'),
    ('sets', 'a + tags + words + factor(v)', '{"l2": 1}'),
    ('money', 'price + clock', '{"errors": "hc1"}'),
    ('pair', 's(a, size) + s(w, flag)', '{"covariance": false}'),
    ('pairs', 's(w) + s(flag) + s(size)', '{"pairs": "auto"}');

INSERT INTO linear
SELECT name, linreg_fit(t.*, CASE name WHEN 'logarithms' THEN 'log(y) ~ ' ELSE 'y ~ ' END || terms, options)
FROM training t, fits GROUP BY name;
INSERT INTO logistic SELECT name, logreg_train(t.*, 'z ~ ' || terms, options) FROM training t, fits GROUP BY name;
INSERT INTO logistic SELECT 'counts', logreg_train(t.*, 'cbind(w, 5 - w) ~ a + g') FROM training t;
INSERT INTO logistic SELECT 'multinomial', logreg_train(t.*, 'k ~ log(w)', '{"multinomial": true}') FROM training t;
INSERT INTO logistic SELECT 'arrays', logreg_train(z, v, '{"l1": "cv", "folds": 2}') FROM training;
INSERT INTO logistic
SELECT 'imported', logreg_from_coefficients('{"(Intercept)": -1, "log(w)": 0.5, "a:size=small": 0.25, "a:size=large": 0}');
INSERT INTO linear SELECT 'tags', linreg_fit(t.*, 'y ~ a + tags + words', '{"l2": 1}') FROM training t;
INSERT INTO generalized
SELECT name, glm_fit(t.*, 'abs(y) ~ ' || terms, options || '{"family": "quasipoisson"}')
FROM training t, fits WHERE name IN ('absorbed', 'sets', 'smooth') GROUP BY name;
INSERT INTO generalized
SELECT name, glm_fit(t.*, label || ' ~ a + g + offset(flag / 100)', options)
FROM training t,
     (VALUES ('log', 'w', '{"family": "poisson"}'::jsonb),
             ('theta', 'I(w^3)', '{"family": "negative_binomial"}'),
             ('power', 'I(w - 1)', '{"family": "tweedie", "power": 1.25}'),
             ('inverse', 'w', '{"family": "gamma", "link": "inverse"}'),
             ('identity', 'y', '{"family": "gaussian"}'),
             ('logit', 'cbind(w, 5 - w)', '{"family": "binomial"}'),
             ('probit', 'z', '{"family": "binomial", "link": "probit"}'),
             ('cloglog', 'cbind(w, z)', '{"family": "quasibinomial", "link": "cloglog"}')) f (name, label, options)
GROUP BY name;
INSERT INTO partials
SELECT name, linreg_accumulate(t.*, (model).design ->> 'formula', coalesce((model).design -> 'options', '{}'))
FROM training t, linear WHERE name IN ('logarithms', 'comparisons', 'tags') GROUP BY name;
INSERT INTO evaluations
SELECT logreg_evaluate(l.model, t.*, '{"weights": "w"}'), glm_evaluate(g.model, t.*)
FROM logistic l, generalized g, training t WHERE l.name = 'bases' AND g.name = 'log';
INSERT INTO readings TABLE readings_now;

\o test/stored/format_2.sql
\qecho '-- Models and partials in format 2, and the bits of their scores, which write_format_2.sql wrote.'
\qecho '-- They take the place of those in format_1.sql, which must be loaded first.'
\qecho 'TRUNCATE linear, logistic, partials, bits;'
\qecho :add_column';'
\qecho '\\ir generalized.sql'
\qecho '\nCOPY linear FROM stdin;'
COPY (TABLE linear ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY logistic FROM stdin;'
COPY (TABLE logistic ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY generalized FROM stdin;'
COPY (TABLE generalized ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY evaluations FROM stdin;'
COPY evaluations TO stdout;
\qecho '\\.\n\nCOPY readings FROM stdin;'
COPY readings TO stdout;
\qecho '\\.\n\nCOPY partials FROM stdin;'
COPY (TABLE partials ORDER BY name) TO stdout;
\qecho '\\.\n\nCOPY bits FROM stdin;'
COPY (TABLE scores UNION ALL TABLE generalized_scores ORDER BY family, name) TO stdout;
\qecho '\\.'
ROLLBACK;
