-- money as a number, and time as seconds since midnight.
\set ECHO none
\i sql/common.psql

CREATE DOMAIN fee AS money;
CREATE TABLE t AS
SELECT id, y, z, g, (b * 1234.57)::numeric(12, 2) AS amount, (b * 1234.57)::numeric(12, 2)::money AS price,
       w::money::fee AS fee, w, time '00:00' + id * interval '23 min 1.000123 s' AS clock,
       id * 1381.000123 AS seconds, time '08:00' + site * interval '1 h' AS shift, timetz '08:00+01' AS zoned
FROM d;
CREATE FUNCTION fit(formula text, options jsonb DEFAULT NULL) RETURNS linreg_model
LANGUAGE sql AS 'SELECT linreg_fit(t.*, formula, options) FROM t';

-- The rows in which exported SQL, or jsonb, gives other bits than the row itself.
CREATE FUNCTION differences(m linreg_model, OUT in_sql bigint, OUT in_jsonb bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*) FILTER (WHERE score IS DISTINCT FROM (%s)),
                           count(*) FILTER (WHERE score IS DISTINCT FROM linreg_predict($1, to_jsonb(t.*)))
                    FROM t, linreg_predict($1, t.*) score', linreg_to_sql(m))
    INTO in_sql, in_jsonb USING m;
END $$;

SELECT formula, (fit(formula)).coef = (fit(plain)).coef AS same, (differences(fit(formula))).*
FROM (VALUES ('y ~ price', 'y ~ amount'), ('y ~ clock', 'y ~ seconds'), ('price ~ y', 'amount ~ y'),
             ('y ~ sqrt(fee) + I(price / fee)', 'y ~ sqrt(w) + I(amount / w)'),
             ('y ~ g:price + offset(fee)', 'y ~ g:amount + offset(w)'),
             ('y ~ s(clock)', 'y ~ s(seconds)'), ('y ~ factor(fee)', 'y ~ factor(w)')) f (formula, plain);
SELECT same_fit(fit('y ~ g', '{"weights": "fee"}'), fit('y ~ g', '{"weights": "w"}')) AS weights,
       same_fit(fit('y ~ g', '{"cluster": "price"}'), fit('y ~ g', '{"cluster": "amount"}')) AS clusters,
       same_numbers(fit('y ~ price | fee:g + shift'), fit('y ~ price | w:g + shift')) AS absorbed,
       (SELECT same_fit(linreg_merge(p), fit('y ~ price + clock')) AND differences(linreg_merge(p)) = (0::int8, 0::int8)
        FROM (SELECT linreg_accumulate(t.*, 'y ~ price + clock') AS p FROM t GROUP BY g) s) AS partials;

-- The exported SQL depends on no setting, so it can be indexed.
SELECT failure('CREATE INDEX ON t ((%s))', linreg_to_sql(fit('y ~ price + clock')));

-- In factor() they are compared as text.
SELECT (fit('y ~ factor(fee) + factor(shift)')).terms;

-- Money as any locale writes it, and as people do
SELECT value, linreg_predict(m, jsonb_build_object('price', value)) = linreg_predict(m, '{"price": -1234.5}') AS same
FROM fit('y ~ price') m,
     unnest(ARRAY['-$1,234.50', '($1,234.50)', '-1.234,50 €', '1 234,50- kr.', 'Fr. -1''234.50', ' -1234.5 ']) value;
SELECT value, failure($$SELECT linreg_predict(fit('y ~ price'), jsonb_build_object('price', %L))$$, value)
FROM unnest(ARRAY['$12', '$12.5', '1,234', '$', '$1 or $2.00', '$99999999999999999999.00']) value;

-- Times
SELECT linreg_predict(m, '{"clock": "8:30"}') = linreg_predict(fit('y ~ seconds'), '{"seconds": 30600}') AS short,
       linreg_predict(m, '{"clock": "24:00:00"}') = linreg_predict(fit('y ~ seconds'), '{"seconds": 86400}') AS last
FROM fit('y ~ clock') m;
SELECT value, failure($$SELECT linreg_predict(fit('y ~ clock'), jsonb_build_object('clock', %L))$$, value)
FROM unnest(ARRAY['now', '08:30+02', '25:00', '8']) value;
SELECT fit('y ~ zoned');
SELECT logreg_train(t.*, 'fee ~ y') FROM t;
SELECT failure('SELECT linreg_summary(%L::linreg_model)', replace(fit('y ~ price')::text, 'money', 'time'));

\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA checks CASCADE;
