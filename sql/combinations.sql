-- Families, formulas, options, plans and forms of input, drawn at random.  A draw is either refused by name, or else
-- it gives the model of the plainest plan, and the same scores through every interface.
--
-- Each draw depends only on its number.  PGFIT_DRAWS=5000 runs more of them, and PGFIT_FIRST_DRAW=123 starts there.
\set ECHO none
\i sql/common.psql
\set ECHO none
\set draws 400
\set first_draw 1
\getenv draws PGFIT_DRAWS
\getenv first_draw PGFIT_FIRST_DRAW
SET client_min_messages = error;
SET jit = off;
SET statement_timeout = '2min';

-- The data have missing values, rare levels, levels with several spellings, and weights of 0.  Half of the rows are in
-- part 1.  The rest are in part 0, or in so many pieces that workers will share them.
CREATE TYPE shift AS ENUM ('night', 'day', 'Late:2');
CREATE TABLE large WITH (parallel_workers = 2, autovacuum_enabled = off) AS
SELECT id, id / 7 % 2 AS part, CASE id / 7 % 2 WHEN 1 THEN 1 ELSE -(id / 14 % 32) END AS piece,
       a, b, h, site, y, z, k, id * 13 % 41 AS firm, id % 5 < 2 AS flag,
       CASE WHEN id % 19 > 0 THEN sin(id) END AS gap,
       CASE WHEN id % 31 = 0 THEN NULL WHEN id % 37 = 0 THEN 'NA' WHEN id % 11 = 0 THEN upper(g) || ' '
            WHEN id % 53 < 2 THEN 'rare' || id % 53 ELSE g END AS g,
       (enum_range(NULL::shift))[1 + id / 5 % 3] AS shift, date '2024-01-01' + id / 3 % 4 * 30 AS day,
       CASE WHEN id % 43 > 0 THEN ARRAY['t' || id % 6, 'T' || id * id % 11] END AS tags,
       to_tsvector('simple', 'w' || id % 13 || ' w' || id / 9 % 5) AS words, ARRAY[sin(3 * id), cos(7 * id)] AS v,
       ARRAY[a, b, CASE WHEN id % 19 > 0 THEN sin(id) END] AS x,
       id * 11 % 17 % 4 AS copies, 0.5 + id % 9 / 4::float8 AS weight, 1 + id % 8 / 4::float8 AS exposure,
       round(exp(y / 8 + sin(5 * id)) - 0.6) AS visits, exp(y / 10 + sin(5 * id) / 2) AS amount,
       wins, 6 - wins + id % 3 AS losses, wins / 6::float8 AS share
FROM sample(6000), LATERAL (SELECT 2 * z::int + id * id % 5 AS wins) counts;
CREATE TABLE training WITH (parallel_workers = 2, autovacuum_enabled = off) AS SELECT * FROM large WHERE id <= 900;
ANALYZE large, training;

-- The rows to score.  Some have new levels, missing values and numbers beyond the range.
CREATE TABLE scoring AS SELECT * FROM training WHERE id <= 24 OR id IN (31, 37, 43, 53);
UPDATE scoring SET g = 'new', tags = '{new," t1"}', words = 'new' WHERE id = 13;
UPDATE scoring SET firm = 99 WHERE id = 14;
UPDATE scoring SET site = 99, day = '2024-06-01' WHERE id = 15;
UPDATE scoring SET a = 7, b = -10, x = '{7,-10,2}' WHERE id = 16;
UPDATE scoring SET a = NULL, x = NULL WHERE id = 17;
UPDATE scoring SET h = ' ', shift = NULL, flag = NULL WHERE id = 18;
UPDATE scoring SET firm = NULL, site = NULL, day = NULL WHERE id = 20;
UPDATE scoring SET v = '{1,NULL}', exposure = NULL WHERE id = 21;
UPDATE scoring SET tags = '{}', words = '', b = NULL WHERE id = 23;

CREATE TABLE families (prefix text, label text, link text, options jsonb);
INSERT INTO families VALUES
    ('linreg', 'y', 'identity', '{}'),
    ('linreg', 'y', 'identity', '{}'),
    ('linreg', 'log(amount)', 'identity', '{}'),
    ('logreg', 'z', 'logit', '{}'),
    ('logreg', 'z', 'logit', '{"firth": true}'),
    ('logreg', 'z', 'logit', '{"positive": false}'),
    ('logreg', 'I(y > 6)', 'logit', '{}'),
    ('logreg', 'cbind(wins, losses)', 'logit', '{}'),
    ('logreg', 'cbind(wins, losses)', 'logit', '{"firth": true}'),
    ('logreg', 'k', 'softmax', '{"multinomial": true}'),
    ('logreg', 'k', 'softmax', '{"multinomial": true}'),
    ('glm', 'visits', 'log', '{"family": "poisson"}'),
    ('glm', 'visits', 'log', '{"family": "quasipoisson"}'),
    ('glm', 'visits', 'log', '{"family": "negative_binomial"}'),
    ('glm', 'visits', 'log', '{"family": "negative_binomial", "theta": 2}'),
    ('glm', 'visits', 'log', '{"family": "tweedie", "power": 1.3}'),
    ('glm', 'amount', 'log', '{"family": "gamma"}'),
    ('glm', 'amount', 'inverse', '{"family": "gamma", "link": "inverse"}'),
    ('glm', 'amount', 'log', '{"family": "gaussian", "link": "log"}'),
    ('glm', 'y', 'identity', '{"family": "gaussian"}'),
    ('glm', 'share', 'logit', '{"family": "binomial"}'),
    ('glm', 'share', 'probit', '{"family": "quasibinomial", "link": "probit"}'),
    ('glm', 'cbind(wins, losses)', 'probit', '{"family": "binomial", "link": "probit"}'),
    ('glm', 'cbind(wins, losses)', 'cloglog', '{"family": "quasibinomial", "link": "cloglog"}');

-- A draw takes each feature with its chance, and then one of its variants.
CREATE TABLE features (place text, name text, chance float8, variants text[]);
INSERT INTO features VALUES
    ('formula', '1 number', 1, ARRAY['a', 'a + b', 'a + gap', 'flag', 'day + a', 'v']),
    ('formula', '2 category', 0.5, ARRAY['+ g', '+ h', '+ shift', '+ factor(site)', '+ factor(firm)', '+ factor(day)']),
    ('formula', '3 function', 0.35, ARRAY['+ log1p(a)', '+ I(b^2 / 9)', '+ I(gap > 0)', '+ poly(b, 2)', '+ ns(gap, 3)',
                                          '+ ns(sqrt(a), 2)', '+ cut(b, c(-Inf, -4, 2, Inf))']),
    ('formula', '4 interaction', 0.3, ARRAY['+ a:b', '+ g:b', '+ h*shift', '+ h/gap', '+ v:h', '+ poly(b, 2):h',
                                            '+ (b + h + flag)^2', '+ cut(a, c(-1, 2, 9)):shift']),
    ('formula', '5 set', 0.15, ARRAY['+ tags', '+ words', '+ tags + words', '+ tags + tags:h']),
    ('formula', '6 smooth', 0.3, ARRAY['+ s(b)', '+ s(gap) + s(g)', '+ (1 | firm)', '+ (1 | firm) + (1 | site)',
                                       '+ s(b, h)', '+ s(log1p(a)) + s(shift)', '+ s(b) + s(day) + s(flag)']),
    ('formula', '7 offset', 0.15, ARRAY['+ offset(log(exposure))', '+ offset(exposure / 9)']),
    ('formula', '8 no intercept', 0.06, ARRAY['- 1']),
    ('formula', '9 absorbed', 0.25, ARRAY['| firm', '| firm + site', '| g', '| site:h', '| g:shift + firm', '| day:flag',
                                          '| cut(b, c(-Inf, 0, Inf))']),
    ('options', 'weights', 0.3, ARRAY['{"weights": "copies"}', '{"weights": "weight"}',
                                      '{"weights": "copies", "weight_type": "frequency"}',
                                      '{"weights": "weight", "weight_type": "sampling"}',
                                      '{"weights": "weight", "weight_type": "precision"}']),
    ('options', 'penalty', 0.25, ARRAY['{"l2": 2}', '{"l1": 1.5}', '{"l1": 1, "l2": 1}', '{"l2": 3, "standardize": false}',
                                       '{"l2": "cv", "folds": 2}', '{"l1": "cv", "folds": 2}']),
    ('options', 'errors', 0.15, ARRAY['{"errors": "hc0"}', '{"errors": "hc1"}', '{"errors": "hc3"}', '{"errors": "none"}']),
    ('options', 'cluster', 0.15, ARRAY['{"cluster": "firm"}', '{"cluster": ["firm", "site"]}']),
    ('options', 'solver', 0.04, ARRAY['{"solver": "gd", "max_iter": 20}', '{"solver": "adagrad", "max_iter": 20}']),
    ('options', 'pairs', 0.06, ARRAY['{"pairs": 1}', '{"pairs": "auto"}']),
    ('options', 'min_count', 0.15, ARRAY['{"min_count": 22}', '{"min_count": 130}']),
    ('options', 'unseen', 0.3, ARRAY['{"unseen": "average"}', '{"unseen": "error"}']),
    ('options', 'nulls', 0.25, ARRAY['{"nulls": "impute"}']),
    ('options', 'text', 0.2, ARRAY['{"missing": ["NA"]}', '{"exact_text": true}']),
    ('options', 'intercept', 0.05, ARRAY['{"intercept": false}']),
    ('settings', 'node', 0.4, ARRAY['SET LOCAL pgfit.enable_scan = off;']),
    ('settings', 'memory', 0.2, ARRAY['SET LOCAL pgfit.work_mem = 64;']),
    ('settings', 'parallel', 0.3, ARRAY['SET LOCAL max_parallel_workers_per_gather = 2; SET LOCAL parallel_setup_cost = 0;
                                         SET LOCAL parallel_tuple_cost = 0; SET LOCAL min_parallel_table_scan_size = 0;']);
SET max_parallel_workers_per_gather = 0;

-- A number from 0 up to 1 that depends only on the arguments.
CREATE FUNCTION uniform(draw int, purpose text) RETURNS float8
LANGUAGE sql AS $$ SELECT ('x' || left(md5(draw || purpose), 7))::bit(28)::int / 2 ^ 28 $$;
CREATE FUNCTION one_of(variants anyarray, draw int, purpose text) RETURNS anyelement
LANGUAGE sql AS $$ SELECT variants[1 + floor(cardinality(variants) * uniform(draw, 'which ' || purpose))] $$;

-- The array form has no formula, takes a plain column as its label, and takes its weight as an argument.
-- A draw with little memory trains on the large table, so that its rows go to temporary files.
CREATE TABLE draws AS
SELECT draw, prefix, link, formula, options, settings, grouped,
       CASE WHEN grouped AND settings ~ 'parallel' THEN 'piece' WHEN grouped THEN 'part' END AS grouped_by,
       CASE WHEN settings ~ 'work_mem' THEN 'large' ELSE 'training' END AS source,
       CASE WHEN as_array THEN format('%s, x, %L%s', label, options - 'weights', ', ' || (options ->> 'weights'))
            ELSE format('t.*, %L, %L', formula, options) END AS arguments,
       CASE WHEN as_array THEN 'x' ELSE one_of('{t.*, to_jsonb(t.*)}'::text[], draw, 'input') END AS input
FROM generate_series(:first_draw, :first_draw + :draws - 1) draw,
     one_of(ARRAY(SELECT f FROM families f ORDER BY f), draw, 'family') family (prefix, label, link, family_options),
     LATERAL (SELECT label ~ '^\w+$' AND uniform(draw, 'array') < 0.12 AS as_array, uniform(draw, 'grouped') < 0.25 AS grouped) form,
     LATERAL (WITH taken AS (SELECT place, name, one_of(variants, draw, name) AS variant
                             FROM features WHERE uniform(draw, name) < chance)
              SELECT (SELECT label || ' ~ ' || string_agg(variant, ' ' ORDER BY name)
                      FROM taken WHERE place = 'formula' AND NOT as_array) AS formula,
                     (SELECT family_options || coalesce(jsonb_object_agg(key, value), '{}')
                      FROM (SELECT variant FROM taken WHERE place = 'options' OFFSET 0) o, jsonb_each(variant::jsonb)) AS options,
                     (SELECT coalesce(string_agg(variant, ' ' ORDER BY name), '')
                      FROM taken WHERE place = 'settings') AS settings) chosen;

-- A refusal must have a deliberate SQLSTATE and a hint, and its subject must be something that the draw has.
CREATE FUNCTION is_refusal(d draws, state text, message text, hint text) RETURNS boolean
LANGUAGE sql AS $$
    SELECT state IN ('0A000', '22023') AND hint <> '' AND
           (d.options ? substring(message, '^option "(\w+)" cannot be used .') OR
            strpos(d.formula, substring(message, '^(\w+\()\) cannot be used .')) > 0 OR
            strpos(d.formula, substring(message, '^set "(\w+)" cannot be used .')) > 0 OR
            message ~ '^s\(\) cannot be used .' AND d.formula ~ '\(1 \|' OR
            message ~ '^absorbed effects cannot be used .' AND d.formula ~ '[^1] \||- 1 \|') IS TRUE
$$;

-- The normal distribution function, from its series.
CREATE FUNCTION normal_cdf(x float8) RETURNS float8
LANGUAGE sql STRICT AS $$
    WITH RECURSIVE series (n, term) AS (SELECT 1, x UNION ALL
                                        SELECT n + 2, term * x * x / (n + 2) FROM series WHERE abs(term) > 1e-18)
    SELECT CASE WHEN abs(x) > 8 THEN (x > 0)::int
                ELSE 0.5 + (SELECT sum(term) FROM series) * exp(-x * x / 2) / sqrt(2 * pi()) END
$$;
CREATE FUNCTION bounded_exp(x float8) RETURNS float8
LANGUAGE sql AS 'SELECT exp(float8smaller(float8larger(x, -700), 700))';

-- The SQL for a prediction from the sum of its explanation.
CREATE FUNCTION explained(d draws) RETURNS text
LANGUAGE sql AS $$
    SELECT format(CASE d.link WHEN 'identity' THEN '%s'
                              WHEN 'log' THEN 'bounded_exp(%s)'
                              WHEN 'inverse' THEN '1 / %s'
                              WHEN 'logit' THEN '1 / (1 + bounded_exp(-%s))'
                              WHEN 'probit' THEN 'normal_cdf(%s)'
                              WHEN 'cloglog' THEN '1 - bounded_exp(-bounded_exp(%s))'
                              WHEN 'softmax' THEN '(SELECT 1 / sum(bounded_exp(%3$s - %2$s)) FROM unnest((m).classes) class)' END,
                  format(total, d.prefix, d.input, ''), format(total, d.prefix, d.input, ', ''mid''::text'),
                  format(total, d.prefix, d.input, ', class'))
    FROM (VALUES ('(SELECT sum(contribution) FROM %s_explain(m, %s%s))')) v (total)
$$;

-- An expression's values for the rows to score, under the model "m" in a table.  Where the option "unseen" asks for
-- errors, each row that raises one gets -1.
CREATE FUNCTION scores(d draws, expression text, models text DEFAULT 'drawn') RETURNS float8[]
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT array_agg(%s ORDER BY id) FROM %s, scoring t WHERE id = ANY ($1)', expression, models);
    ids int[];
    some_scores float8[];
    result float8[];
BEGIN
    FOR ids IN SELECT array_agg(id) FROM scoring
               GROUP BY CASE WHEN d.options ->> 'unseen' = 'error' AND id BETWEEN 13 AND 15 THEN id END ORDER BY min(id) LOOP
        BEGIN
            EXECUTE query INTO some_scores USING ids;
        EXCEPTION WHEN invalid_parameter_value OR invalid_text_representation THEN
            IF d.options ->> 'unseen' IS DISTINCT FROM 'error' OR SQLERRM !~ 'training never saw' THEN
                RAISE;
            END IF;
            some_scores := '{-1}';
        END;
        result := result || some_scores;
    END LOOP;
    RETURN result;
END $$;

CREATE PROCEDURE expect_same(what text, got float8[], expected float8[], tolerance float8)
LANGUAGE plpgsql AS $$
DECLARE
    difference text := (SELECT format('%s, not %s, at %s', x, y, i) FROM unnest(got, expected) WITH ORDINALITY t (x, y, i)
                        WHERE x IS DISTINCT FROM y AND (abs(x - y) <= tolerance * (1 + abs(y))) IS NOT TRUE LIMIT 1);
BEGIN
    IF difference IS NOT NULL THEN
        RAISE '% gives %', what, difference;
    END IF;
END $$;

-- The draws in which parallel workers shared the groups.
CREATE TABLE shared_groups (draw int);

-- Fit and check one draw, and return "refused" or the model's status.  A fault is an error.
CREATE FUNCTION check_draw(d draws) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    fit text := format('%s(%s) AS m FROM %s t', replace(d.prefix || '_fit', 'logreg_fit', 'logreg_train'),
                       d.arguments, d.source);
    class text := CASE d.link WHEN 'softmax' THEN ', ''mid''::text' END;
    predict text := format('%s_predict(m, %s%s)', d.prefix, d.input, class);
    hint text;
    plan jsonb;
    status text;
    exported text;
    expected float8[];
    errors float8[];
    plain_errors float8[];
BEGIN
    BEGIN
        SET LOCAL pgfit.enable_scan = off;
        EXECUTE format('CREATE TABLE plain AS SELECT %s WHERE part = 1 OR NOT %L', fit, d.grouped);
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        IF is_refusal(d, SQLSTATE, SQLERRM, hint) THEN
            RETURN 'refused';
        END IF;
        RAISE;
    END;

    SET LOCAL pgfit.enable_scan = on;
    EXECUTE d.settings;
    EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON) CREATE TABLE drawn AS SELECT %s AS part, %s %s',
                   coalesce(d.grouped_by, '1'), fit, 'GROUP BY ' || d.grouped_by) INTO plan;
    DELETE FROM drawn WHERE part <> 1;
    IF d.grouped AND plan @? '$.** ? (@."Custom Plan Provider" == "pgfit" && @."Workers Planned" > 0)' THEN
        INSERT INTO shared_groups VALUES (d.draw);
    END IF;
    SET LOCAL max_parallel_workers_per_gather = 0;
    EXECUTE format('SELECT (m).status, (m).std_err, %s_to_sql(m%s) FROM drawn', d.prefix, class) INTO status, errors, exported;
    expected := scores(d, predict);

    -- The plan may change estimates that the data do not determine.
    IF status = 'converged' THEN
        EXECUTE 'SELECT (m).std_err FROM plain' INTO plain_errors;
        CALL expect_same('the plain plan', scores(d, predict, 'plain'), expected, 1e-6);
        CALL expect_same('the plain plan''s std_err', plain_errors, errors, 1e-6);
    END IF;
    CALL expect_same('the text form', scores(d, predict, format('(SELECT m::text::%s_model AS m FROM drawn OFFSET 0) dumped', d.prefix)),
                     expected, 0);
    IF d.input <> 'x' THEN
        CALL expect_same('the row', scores(d, replace(predict, d.input, 't.*')), expected, 0);
    END IF;
    CALL expect_same('_explain', scores(d, explained(d)), expected, 1e-9);
    CALL expect_same('_to_sql', scores(d, exported), expected, 1e-12);
    EXECUTE format('SELECT %s_summary(m) FROM drawn', d.prefix);
    DROP TABLE plain, drawn;
    RETURN CASE WHEN cardinality(array_remove(array_remove(expected, NULL), -1)) >= 10 THEN status ELSE 'few scores' END;
END $$;

CREATE TABLE outcomes (draw int, outcome text, fault text);
CREATE PROCEDURE run_draw(number int)
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outcomes SELECT draw, check_draw(d) FROM draws d WHERE draw = number;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    INSERT INTO outcomes VALUES (number, 'fault', SQLSTATE || ' ' || SQLERRM);
END $$;

SELECT format('CALL run_draw(%s)', draw) FROM draws ORDER BY draw \gexec
\set ECHO all

-- There are no faults.
SELECT draw, fault, prefix, arguments, source, input, grouped, settings
FROM outcomes JOIN draws USING (draw) WHERE outcome = 'fault' ORDER BY draw;

-- Most draws give a model that scores, so the checks are not empty.
SELECT count(*) = :draws AS all_ran, avg((outcome = 'converged')::int) > 0.5 AS most_converge, bool_or(outcome = 'refused') AS some_refused,
       EXISTS (TABLE shared_groups) AS some_share_groups
FROM outcomes;

-- The order of the rows does not steer the tuning of s(), though a curve is all but straight, or plain terms span a category.
SELECT formula, near((m).coef, (other).coef, 1e-6) AND near((m).std_err, (other).std_err, 1e-6) AS same_fit
FROM (SELECT formula, logreg_train(t.*, formula, options ORDER BY id) AS m,
             logreg_train(t.*, formula, options ORDER BY id * 37 % 901) AS other
      FROM training t,
           (VALUES ('I(y > 6) ~ a + gap + factor(firm) + v:h + tags + words + s(b)', '{"min_count": 22}'::jsonb),
                   ('I(y > 6) ~ a + b + factor(site) + (1 | firm) + (1 | site)', '{"min_count": 22, "weights": "weight"}'),
                   ('z ~ flag + h + cut(b, c(-Inf, -4, 2, Inf)) + s(b) + s(day) + s(flag)', '{"positive": false}')) f (formula, options)
      GROUP BY formula) fits
ORDER BY formula;

-- Rows that differ only in their weights go to the same folds, in whatever order they arrive.
SELECT near((linreg_fit(t.*, 'visits ~ flag', options ORDER BY id)).coef,
            (linreg_fit(t.*, 'visits ~ flag', options ORDER BY id * id % 101, id)).coef) AS same_folds
FROM training t, CAST('{"l2": "cv", "folds": 2, "weights": "weight"}' AS jsonb) options;

-- Absorbed effects under the inverse link equal dummies, even if a step leaves some scores below 0.
SELECT (m).status, near((m).coef[:2], (dummies).coef[2:3], 1e-7) AS same_estimates
FROM (SELECT glm_fit(t.*, 'amount ~ a + b + ns(gap, 3) | firm + site', options) AS m,
             glm_fit(t.*, 'amount ~ a + b + ns(gap, 3) + factor(firm) + factor(site)', options) AS dummies
      FROM training t, CAST('{"family": "gamma", "link": "inverse"}' AS jsonb) options) fits;

DROP SCHEMA checks CASCADE;
