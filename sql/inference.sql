-- Tests, comparisons, contrasts, covariances and inflation factors.  test/r has the comparisons with R.
\set ECHO none
\i sql/common.psql
\set ECHO none
\i test/stored/format_1.sql
\set ECHO all
SET client_min_messages = error;

-- One term's test, contrast and variance are those of its coefficient.
SELECT term, near(a.statistic, c.statistic ^ 2) AS f, near(a.p_value, c.p_value) AS p,
       near(ARRAY[s.estimate, s.std_err, s.p_value, s.conf_low], ARRAY[c.estimate, c.std_err, c.p_value, c.conf_low]) AS contrast,
       near(v.covariance, c.std_err ^ 2) AS variance
FROM (SELECT linear('y ~ a + b + g', '{"cluster": "site"}') AS m) fit,
     LATERAL linreg_coefficients(m) c JOIN linreg_anova(m) a ON variable = term JOIN linreg_vcov(m) v USING (term),
     linreg_contrast(m, jsonb_build_object(term, 1)) s
WHERE other_term = term ORDER BY term;

-- A difference of two levels is a coefficient under another reference.  The reference counts as 0.
SELECT term, near(s.estimate, scale * c.estimate) AS estimate, near(s.std_err, scale * c.std_err) AS std_err
FROM (VALUES ('g=red', '{"g=red": 1, "g=green": -1}'::jsonb, 1), ('g=red', '{"g=red": 1e200, "g=green": -1e200}', 1e200),
             ('g=blue', '{"g=blue": 1, "g=green": -1}', 1)) v (term, weights, scale)
     JOIN linreg_coefficients(linear('y ~ a + g', '{"reference": {"g": "green"}}')) c USING (term),
     linreg_contrast(linear('y ~ a + g'), weights) s;

-- With two predictors, the inflation factor is 1 / (1 - r^2).
SELECT variable, near(vif, (SELECT 1 / (1 - corr(a, y) ^ 2) FROM d)) FROM linreg_vif(linear('b ~ a + y'));

-- Aliased terms: only what the data determine is tested.
SELECT variable, test, df, note FROM linreg_anova(linear('y ~ a + I(2 * a) + b'));
SELECT variable, vif = 'Infinity' AS infinite, note FROM linreg_vif(linear('y ~ a + I(2 * a) + b'));
SELECT weights, near(estimate, (linear('y ~ a + b')).coef[2]), note
FROM (SELECT linear('y ~ a + I(2 * a) + b') AS m) fit,
     unnest(ARRAY['{"a": 1}', jsonb_build_object('a', 1, (m).terms[3], 2)]) weights, linreg_contrast(m, weights);

-- Separation, too few clusters, and a fit that has not converged.
SELECT variable, test, df, note FROM logreg_anova(logistic('I((a > 2) * (site > 0) + (id > 50) * (site > 0) > 0) ~ b + factor(site)'));
SELECT variable, test, df, note FROM linreg_anova(linear('y ~ a + factor(site)', '{"cluster": "g"}'));
SELECT variable, test, df, note FROM logreg_anova(logistic('z ~ b + factor(w)', '{"cluster": "g"}'));
SELECT variable, test, note FROM logreg_anova(logistic('z ~ a + b', '{"max_iter": 1}'));
SELECT count(*) FROM linreg_anova((SELECT linreg_fit(d.*, 'y ~ a') FROM (SELECT NULL::float8 AS y, a FROM d) d));

-- Sets, arrays, absorbed effects, smooth terms and several classes.
SELECT variable, df FROM linreg_anova((SELECT linreg_fit(t.*, 'y ~ tags + v')
FROM (SELECT y, ARRAY[a, b] AS v, ARRAY['t' || id % 3, 't' || id % 4] AS tags FROM d) t));
SELECT variable, test, df, note FROM linreg_anova(linear('y ~ a + g | site'));
SELECT variable, df FROM linreg_vif(linear('y ~ a + g | site'));
SELECT variable, test, p_value < 0.001 AS matters, note FROM linreg_anova(linear('y ~ b + s(a) + s(h)'));
SELECT term, other_term, covariance IS NULL AS unknown FROM linreg_vcov(linear('y ~ b + s(a)'));
SELECT variable, test, df, note FROM logreg_anova(logistic('k ~ b + g', '{"multinomial": true}'));

-- A large model stores the tests that its covariance would give.
CREATE TABLE large AS
SELECT linreg_fit(t.*, 'y ~ a * h + factor(shop) + I(2 * b) + b') AS stored,
       linreg_fit(t.*, 'y ~ a * h + factor(shop) + I(2 * b) + b', '{"covariance": true}') AS kept
FROM (SELECT *, id % 263 AS shop FROM sample(900)) t;
SELECT variable, s.df, s.note, near(ARRAY[s.statistic, s.df], ARRAY[k.statistic, k.df]) AS same
FROM large, LATERAL linreg_anova(stored) s JOIN linreg_anova(kept) k USING (variable) ORDER BY variable;
SELECT failure('SELECT linreg_vcov(stored) FROM large'),
       failure($$SELECT linreg_anova(edited(stored, '{"extra": {"test_df": [1], "test_chi_squares": [1]}}')) FROM large$$);

-- Comparisons that have no test still have their AICs.
SELECT smaller, larger, options, test, round(df::numeric) AS df, aic_larger IS NOT NULL AS aic, note
FROM (VALUES ('a', 'a + g', '{}'::jsonb), ('a + g', 'a', '{}'), ('a', 'b + g', '{}'), ('a', 'ns(a, 3)', '{}'),
             ('a', 'a + g', '{"l2": 1}'), ('a', 'a + g', '{"errors": "hc3"}'), ('a', 'ns(a, 3)', '{"errors": "hc3"}'),
             ('a', 'a + g', '{"errors": "none"}'), ('b', 'b + s(a)', '{}')) v (smaller, larger, options),
     linreg_compare(linear('y ~ ' || smaller, options), linear('y ~ ' || larger, options));

-- Refusals.
SELECT linreg_compare(linear('y ~ a'), (SELECT linreg_fit(d.*, 'y ~ a + b') FROM d WHERE id > 1));
SELECT linreg_compare(linear('y ~ a'), linear('y ~ a + b', '{"weights": "w"}'));
SELECT linreg_compare(linear('y ~ a'), linear('b ~ a + g - 1'));
SELECT glm_compare(glm_fit(d.*, 'w ~ a', '{"family": "poisson"}'), glm_fit(d.*, 'w ~ a + b', '{"family": "gamma"}')) FROM d;
SELECT weights, failure($$SELECT linreg_contrast(linear('y ~ a + g'), %L)$$, weights)
FROM unnest(ARRAY['[1]', '1', '{}', '{"a": 0}', '{"a": "1"}', '{"a": {"a": 1}}', '{"g=pink": 1}']) weights;
SELECT failure('SELECT ' || call) FROM unnest(ARRAY[
    $$linreg_contrast(linear('y ~ a'), '{"a": 1}', 95)$$,
    $$linreg_contrast(linear('y ~ a | g'), '{"g=red": 1}')$$,
    $$linreg_contrast(linear('y ~ s(a)'), '{"(Intercept)": 1}')$$,
    $$linreg_vif(linear('y ~ b + s(a)'))$$,
    $$linreg_anova(linear('y ~ a', '{"l2": 1}'))$$,
    $$linreg_anova(linear('y ~ a', '{"covariance": false}'))$$,
    $$logreg_vcov(logistic('k ~ b', '{"multinomial": true}'))$$]) call;

-- Models of format 1 give what a new one does, or say to train again.
SELECT near(ARRAY(SELECT statistic FROM linreg_anova(model)), ARRAY(SELECT statistic FROM linreg_anova(fresh))) AS anova,
       near(ARRAY(SELECT vif FROM linreg_vif(model)), ARRAY(SELECT vif FROM linreg_vif(fresh))) AS vif,
       near((linreg_compare(smaller, model)).p_value, (linreg_compare(smaller, fresh)).p_value) AS compare
FROM linear, (SELECT linreg_fit(t.*, 'y ~ a + flag') AS fresh, linreg_fit(t.*, 'y ~ a') AS smaller FROM inputs t WHERE id > 0) fit
WHERE name = 'numbers';
SELECT failure('SELECT linreg_anova(%L)', model::text), count(*) FROM linear GROUP BY 1 ORDER BY 1;
SELECT failure('SELECT logreg_anova(%L)', model::text), count(*) FROM logistic GROUP BY 1 ORDER BY 1;
SELECT linreg_anova(edited(m, jsonb_build_object('format', 1, 'statistics', (m).statistics[:7])))
FROM (SELECT linear('y ~ a + I(2 * a)') AS m) fit;

DROP SCHEMA checks CASCADE;
