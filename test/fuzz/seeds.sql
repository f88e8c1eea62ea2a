-- The valid values that the fuzzer starts from.
CREATE TYPE size AS ENUM ('small', 'large');
CREATE TABLE d AS
SELECT i * 37 % 23 / 4::float8 AS a, nullif(i * i % 17, 2)::numeric AS b, i % 5 < 2 AS flag,
       (ARRAY['red', 'green', 'blue'])[1 + i % 3] AS g, (enum_range(NULL::size))[1 + i / 7 % 2] AS h,
       ARRAY[sin(i), cos(i * i)] AS v, '{}'::int[] AS empty, date '2024-01-01' + i % 4 AS day,
       timestamptz '2024-01-01Z' + i * i % 7 * interval '1 hour' AS at, i % 3 * interval '1 day' AS span,
       1 + i % 4 AS w, i % 7 + sin(i) AS y, i * i * i % 29 < 14 AS z, 'k' || i * i % 5 AS k,
       ARRAY['t' || i % 3, 'T' || i * i % 4] AS tags, array_to_tsvector(ARRAY['w' || i % 4, 'x' || i % 5]) AS words,
       inet '10.0.0.1' + i % 3 AS host, (i % 9 / 4.0)::money AS price, time '08:00' + i % 5 * interval '1 h' AS clock
FROM generate_series(1, 30) i;

CREATE TABLE fits (formula text, options jsonb);
INSERT INTO fits VALUES
    ('a + g', '{"reference": {"g": "red"}, "errors": "hc3"}'),
    ('a * g + v:h + offset(b)', '{"unseen": "average", "weights": "w", "weight_type": "frequency"}'),
    ('b + g:h + v - 1', '{"nulls": "impute", "missing": ["blue"], "exact_text": true}'),
    ('factor(day) + at + factor(span) + flag', '{"l1": 0.1, "l2": 1, "standardize": false}'),
    ('(a + v):(b + empty)', '{"l2": "cv", "folds": 2}'),
    ('. - tags - words - y - z - k - at - span - host - price - clock', '{"solver": "gd", "max_iter": 5, "learning_rate": 0.1, "tol": 0.001}'),
    ('"a" + factor(flag)', '{"cluster": "day", "covariance": true, "intercept": false}'),
    ('b + a', '{"cluster": ["g", "day", "host"], "errors": "hc1"}'),
    ('log1p(a) + I(-b^2/(a + 1) > flag):g + sqrt(b) + offset(exp(-abs(a - 2)))', '{}'),
    ('cut(log10(a + 1), c(-Inf, 0.5, 9))/b + factor(host) + factor(a > 3)', '{"nulls": "impute"}'),
    ('(poly(a, 2) + flag)^2 + ns(log2(b + 1), 2) + ns(day, knots = c(19724.5))', '{"nulls": "impute"}'),
    ('a + flag | g + day:h', '{"weights": "w", "unseen": "average"}'),
    ('b | host:flag + cut(a, c(-1, 2, 9))', '{"nulls": "impute", "cluster": "day"}'),
    ('s(log(b + 1)) + s(g) + (1 | host) + a', '{"unseen": "error"}'),
    ('sqrt(price) + clock + k:a + s(factor(b))', '{"min_count": 7, "nulls": "impute"}'),
    ('a + tags + words + factor(empty)', '{}'),
    ('tags + factor(v)', '{"l2": 1, "nulls": "impute"}'),
    ('s(day, g) + s(flag, span)', '{}'),
    ('s(.) - tags - words - v - empty - y - z - k - a - b - at - host - price - clock', '{"pairs": 2}');

CREATE TABLE linreg AS
SELECT linreg_fit(d.*, 'y ~ ' || formula, options) AS m FROM d, fits GROUP BY formula, options
UNION ALL SELECT linreg_fit(y, v, '{"names": ["p", "q"]}') FROM d
UNION ALL SELECT linreg_from_coefficients('{"(Intercept)": 1, "log(w)": 2, "a:g=red": 3, "a:g=blue": 0}', '{"label": "y"}')
UNION ALL SELECT linreg_fit(d.*, 'b ~ g + v') FROM d WHERE b IS NULL;

CREATE TABLE logreg AS
SELECT logreg_train(d.*, 'z ~ ' || formula, options) AS m FROM d, fits GROUP BY formula, options
UNION ALL SELECT logreg_train(z, v, '{"firth": true}') FROM d
UNION ALL SELECT logreg_train(d.*, 'cbind(w, 4 - w) ~ a + g', '{"weights": "w"}') FROM d
UNION ALL SELECT logreg_train(d.*, 'cbind(flag, b) ~ s(a)') FROM d
UNION ALL SELECT logreg_train(a > 2, ARRAY[a, y]) FROM d
UNION ALL SELECT logreg_train(d.*, 'z ~ a + g') FROM d WHERE z
UNION ALL SELECT logreg_train(d.*, 'k ~ a + g', '{"multinomial": true}') FROM d
UNION ALL SELECT logreg_train(d.*, 'k ~ g', '{"multinomial": true}') FROM d WHERE k = 'k1'
UNION ALL SELECT logreg_train(k, v, '{"multinomial": true, "l2": 1}') FROM d;

CREATE TABLE families (label text, choice jsonb);
INSERT INTO families VALUES
    ('w', '{"family": "poisson"}'), ('w', '{"family": "quasipoisson", "link": "log"}'),
    ('I(w^3)', '{"family": "negative_binomial"}'), ('w', '{"family": "negative_binomial", "theta": 2}'),
    ('w', '{"family": "gamma"}'), ('w', '{"family": "gamma", "link": "inverse"}'),
    ('I(w - 1)', '{"family": "tweedie", "power": 1.2}'), ('y', '{"family": "gaussian"}'),
    ('w', '{"family": "gaussian", "link": "log"}'), ('z', '{"family": "binomial", "link": "probit"}'),
    ('cbind(w, 4 - w)', '{"family": "binomial"}'), ('cbind(w, z)', '{"family": "quasibinomial", "link": "cloglog"}');

CREATE TABLE glm AS
SELECT glm_fit(d.*, label || ' ~ ' || formula, choice || (options - 'weight_type')) AS m
FROM d, families, fits WHERE formula ~ '^(a |s\(log)' GROUP BY label, choice, formula, options
UNION ALL SELECT glm_fit(w, v, '{"family": "poisson", "l1": "cv", "folds": 2}') FROM d
UNION ALL SELECT glm_fit(d.*, 'I(w * flag) ~ flag', '{"family": "poisson"}') FROM d;

CREATE TABLE partials AS
SELECT linreg_accumulate(t.*, 'y ~ ' || formula, '{"weights": "w"}') AS p
FROM (SELECT y, a, g, v, w, day FROM d) t, unnest('{a * g, v:g + factor(day), a, "log(w):g + cut(a, c(-1, 2, 9))"}'::text[]) formula
GROUP BY formula
UNION ALL SELECT linreg_accumulate(y, v, '{"l1": 0.1, "names": ["p", "q"]}', w) FROM d;

CREATE VIEW linreg_evaluations AS
SELECT linreg_evaluate(m, d.*) AS e FROM linreg, d WHERE (m).design ? 'formula' GROUP BY (m).design;
CREATE VIEW glm_evaluations AS
SELECT glm_evaluate(m, d.*) AS e FROM glm, d WHERE (m).design ? 'formula' GROUP BY (m).design;
CREATE VIEW logreg_evaluations AS
SELECT logreg_evaluate(m, d.*) AS e FROM logreg, d
WHERE (m).design ? 'formula' AND cardinality((m).classes) > 1 GROUP BY (m).design;

-- Run each query on a value, which is its $1.  True if any accepts it; only a user's error is caught.
CREATE FUNCTION attempt(value anyelement, queries text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    query text;
    accepted boolean := false;
BEGIN
    FOREACH query IN ARRAY queries LOOP
        BEGIN
            EXECUTE format('SELECT count(q::text) FROM (SELECT %s) q', query) USING value;
            accepted := true;
        EXCEPTION WHEN data_exception OR syntax_error_or_access_rule_violation OR feature_not_supported
                       OR program_limit_exceeded OR serialization_failure OR object_not_in_prerequisite_state THEN
            NULL;
        END;
    END LOOP;
    RETURN accepted;
END $$;
