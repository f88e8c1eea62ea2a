-- A stand-in for the shard of the table "d", which can give any bytes as its reply in one round.
ALTER AGGREGATE pgfit_answer(record, bytea, jsonb, bytea) RENAME TO true_answer;

CREATE SEQUENCE rounds;
CREATE TABLE replies (fit int, round bigint, reply bytea);
CREATE TYPE question AS (formula bytea, options jsonb, request bytea);

CREATE FUNCTION hear(state question, data record, formula bytea, options jsonb, request bytea)
RETURNS question LANGUAGE plpgsql AS $$
BEGIN
    RETURN (formula, options, request)::question;
END $$;

-- While no round is to be replaced, the true replies are recorded for the fuzzer to start from.
CREATE FUNCTION answer(q question) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    round bigint := nextval('rounds');
    replaced bigint := current_setting('mock.round');
    reply bytea;
BEGIN
    IF round = replaced THEN
        RETURN current_setting('mock.reply');
    END IF;
    SELECT true_answer(d.*, q.formula, q.options, q.request) INTO reply FROM d;
    IF replaced = 0 THEN
        INSERT INTO replies VALUES (current_setting('mock.fit')::int, round, reply);
    END IF;
    RETURN reply;
END $$;

CREATE AGGREGATE pgfit_answer(record, bytea, jsonb, bytea) (SFUNC = hear, STYPE = question, FINALFUNC = answer);

CREATE TABLE sharded_fits (id serial, call text);
INSERT INTO sharded_fits (call) VALUES
    ($$linreg_summary(linreg_fit_sharded('d', 'y ~ log(w) + g', '{"weights": "w"}'))$$),
    ($$linreg_summary(linreg_fit_sharded('d', 'y ~ a + tags', '{"l1": 0.1}'))$$),
    ($$logreg_summary(logreg_train_sharded('d', 'z ~ v + g', '{"errors": "hc1"}'))$$),
    ($$logreg_summary(logreg_train_sharded('d', 'z ~ a', '{"l1": 0.1}'))$$),
    ($$logreg_summary(logreg_train_sharded('d', 'flag ~ a', '{"solver": "gd", "max_iter": 3}'))$$),
    ($$logreg_summary(logreg_train_sharded('d', 'cbind(w, z) ~ a + g'))$$),
    ($$logreg_summary(logreg_train_sharded('d', 'k ~ a', '{"multinomial": true}'))$$),
    ($$glm_summary(glm_fit_sharded('d', 'I(w^3) ~ a', '{"family": "negative_binomial"}'))$$),
    ($$glm_summary(glm_fit_sharded('d', 'w ~ a + g', '{"family": "gamma", "link": "inverse"}'))$$),
    ($$glm_summary(glm_fit_sharded('d', 'I(w - 1) ~ a', '{"family": "tweedie", "l2": 1}'))$$),
    ($$glm_summary(glm_fit_sharded('d', 'z ~ a', '{"family": "binomial", "link": "probit"}'))$$);

CREATE FUNCTION fit_with_reply(fit int, round int, reply bytea) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary text;
BEGIN
    PERFORM setval('rounds', 1, false), set_config('mock.fit', fit::text, true),
            set_config('mock.round', round::text, true), set_config('mock.reply', reply::text, true);
    EXECUTE (SELECT 'SELECT ' || call FROM sharded_fits WHERE id = fit) INTO summary;
    RETURN summary;
END $$;

SELECT count(fit_with_reply(id, 0, '')) FROM sharded_fits;
