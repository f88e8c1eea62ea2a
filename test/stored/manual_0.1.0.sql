-- The examples in the manual of 0.1.0, which must always run as they are.  Never edit them.
-- Each page had a database of its own, so a table is dropped where a later page reuses its name.
-- The two examples that need Citus and postgres_fdw are left to test/t/.

-- README.md

CREATE EXTENSION IF NOT EXISTS pgfit;

CREATE TABLE people AS  -- made up; any table or subquery will do
SELECT i AS id, 20 + i % 47 AS age, (ARRAY['school', 'college', 'degree'])[1 + i % 3] AS education,
       i % 47 + 15 * (i % 3) + 40 * sin(i) > 55 AS high_income
FROM generate_series(1, 5000) i;

CREATE TABLE income AS
SELECT logreg_train(p.*, 'high_income ~ . - id') AS model FROM people p;

SELECT education, count(*), round(avg(logreg_predict(model, p.*))::numeric, 3) AS expected_share
FROM people p, income GROUP BY education ORDER BY expected_share;

SELECT term, odds_ratio, p_value FROM income, logreg_coefficients(model);

-- docs/distributed.md

CREATE TABLE sales AS
SELECT date '2024-01-01' + i % 90 AS day, 5 + i % 11 AS price, (ARRAY['shop', 'web'])[1 + i % 2] AS channel,
       200 - 9 * (i % 11) + 20 * sin(i) AS units
FROM generate_series(1, 9000) i;

CREATE TABLE daily AS
SELECT day, linreg_accumulate(s.*, 'units ~ price * channel') AS partial FROM sales s GROUP BY day;

SELECT (linreg_merge(partial)).coef FROM daily WHERE day >= '2024-03-01';
SELECT day, (linreg_merge(partial) OVER (ORDER BY day ROWS 27 PRECEDING)).coef[2] AS four_week_slope
FROM daily ORDER BY day DESC LIMIT 3;

SELECT terms, coef FROM linreg_fit_sharded('sales', 'units ~ price + channel');

-- docs/evaluation.md

CREATE TABLE loans AS
SELECT id, id % 3 AS branch, 50 + 30 * sin(id) AS income, 20 + 9 * sin(id) + cos(7 * id) AS amount,
       sin(id) > cos(7 * id) AS repaid
FROM generate_series(1, 2000) id;

CREATE TABLE fit AS
SELECT logreg_train(t.*, 'repaid ~ income') AS repayment, linreg_fit(t.*, 'amount ~ income') AS size
FROM loans t WHERE id <= 1500;

SELECT branch, (logreg_evaluate(repayment, t.*)).auc, (linreg_evaluate(size, t.*)).rmse
FROM loans t, fit WHERE id > 1500
GROUP BY branch;

CREATE TABLE evaluation AS
SELECT logreg_evaluate(repayment, t.*) AS e FROM loans t, fit WHERE id > 1500;

-- The highest threshold that finds nine in ten of the positives.
SELECT threshold, precision FROM evaluation, logreg_curve(e)
WHERE true_positive_rate >= 0.9
ORDER BY threshold DESC LIMIT 1;

SELECT logreg_plot(e, 'roc') FROM evaluation \g (format=unaligned tuples_only) roc.svg

DROP TABLE loans;

-- docs/format.md

SELECT jsonb_pretty((linreg_fit(t.*, 'y ~ x * g')).design)
FROM (SELECT sin(i) AS y, i AS x, 'group ' || i % 2 AS g FROM generate_series(1, 9) i) t;

-- docs/getting-started.md

CREATE TABLE homes AS
SELECT i AS id, 40 + i % 83 AS area, (ARRAY['east', 'north', 'west'])[1 + i % 3] AS district,
       90 + 3 * (i % 83) + 20 * (i % 3) + 25 * sin(i) AS price
FROM generate_series(1, 600) i;

CREATE TABLE pricing AS
SELECT linreg_fit(h.*, 'price ~ area + district') AS model FROM homes h WHERE id <= 500;

SELECT (model).status, (model).terms, (model).coef FROM pricing;
SELECT linreg_summary(model) FROM pricing;

SELECT id, price, linreg_predict(model, h.*) FROM homes h, pricing WHERE id > 595;
SELECT linreg_predict(model, '{"area": 75, "district": "west"}') FROM pricing;
SELECT (linreg_evaluate(model, h.*)).rmse FROM homes h, pricing WHERE id > 500;

DROP TABLE homes;

-- docs/reading.md

CREATE TABLE homes AS
SELECT i AS id, 40 + i % 83 AS area, (ARRAY['east', 'north', 'west'])[1 + i % 3] AS district,
       90 + 3 * (i % 83) + 20 * (i % 3) + 25 * sin(i) AS price, i % 83 + 60 * cos(i) < 45 AS sold
FROM generate_series(1, 200) i;

CREATE TABLE models AS
SELECT linreg_fit(h.*, 'price ~ area + district') AS price_model,
       logreg_train(h.*, 'sold ~ area + district') AS sale_model
FROM homes h;

SELECT linreg_summary(price_model) AS summary FROM models \gset
\echo :summary

SELECT term, odds_ratio, exp(conf_low) AS low, exp(conf_high) AS high, p_value
FROM models, logreg_coefficients(sale_model, 0.9);

SELECT s.* FROM models, linreg_statistics(price_model) s;

SELECT i.* FROM models, linreg_interval(price_model, '{"area": 70, "district": "west"}') i;

SELECT id, i.* FROM models, homes h, linreg_interval(price_model, h.*, 0.99, 'confidence') i LIMIT 3;

SELECT id, i.* FROM models, homes h, logreg_interval(sale_model, h.*) i LIMIT 3;

SELECT term, value, contribution
FROM models, homes h, logreg_explain(sale_model, h.*)
WHERE id = 7 ORDER BY abs(contribution) DESC;

SELECT format('CREATE VIEW chances AS SELECT id, %s AS chance FROM homes', logreg_to_sql(sale_model))
FROM models \gexec

-- docs/recipes.md

CREATE TABLE customers AS
SELECT id,
       (ARRAY['north', 'south', 'west'])[1 + id % 3] AS region,
       (ARRAY['basic', 'plus'])[1 + id % 2] AS plan,
       round(30 + 25 * sin(id))::int AS tenure,
       round(50 + 40 * cos(3 * id))::int AS spend,
       'customer' || id || '@example.com' AS email,
       sin(id) + 0.5 * (id % 2) < 1.5 * cos(7 * id) - 0.3 AS churned
FROM generate_series(1, 6000) id;

CREATE FUNCTION held_out(id bigint) RETURNS boolean IMMUTABLE PARALLEL SAFE
RETURN get_byte(sha256(int8send(id)), 0) < 51;  -- 51 in 256: a fifth

CREATE TABLE churn_model AS
SELECT logreg_train(c.*, 'churned ~ plan + tenure + spend') AS model
FROM customers c WHERE NOT held_out(id);

SELECT held_out(id), (logreg_evaluate(model, c.*)).auc, (logreg_evaluate(model, c.*)).log_loss
FROM customers c, churn_model
GROUP BY 1;

CREATE TABLE region_models (
    region text,
    month date,
    model logreg_model NOT NULL,
    PRIMARY KEY (region, month));

INSERT INTO region_models
SELECT region, date_trunc('month', now()), logreg_train(c.*, 'churned ~ plan + tenure + spend')
FROM customers c
GROUP BY region
ON CONFLICT (region, month) DO UPDATE SET model = excluded.model;

CREATE VIEW current_models AS
SELECT DISTINCT ON (region) region, model
FROM region_models
WHERE (model).status = 'converged'
ORDER BY region, month DESC;

CREATE VIEW churn_risk AS
SELECT c.id, c.region, logreg_predict(m.model, c.*) AS risk
FROM customers c LEFT JOIN current_models m USING (region);

SELECT * FROM churn_risk ORDER BY risk DESC NULLS LAST LIMIT 10;

SELECT logreg_train(churned, ARRAY[tenure, spend], '{"covariance": false}') AS model
FROM customers \gset

ALTER TABLE customers ADD COLUMN risk float8
GENERATED ALWAYS AS (logreg_predict(:'model'::logreg_model, ARRAY[tenure, spend])) STORED;

CREATE INDEX ON customers (logreg_predict(:'model'::logreg_model, ARRAY[tenure, spend]));

CREATE VIEW indexed_risk AS
SELECT id, logreg_predict(:'model'::logreg_model, ARRAY[tenure, spend]) AS risk FROM customers;

SELECT * FROM indexed_risk ORDER BY risk DESC LIMIT 10;

SELECT (percentile + 9) / 10 AS decile,
       sum(n) AS customers,
       sum(positives) AS churners,
       round(max(true_positive_rate)::numeric, 3) AS share_reached,
       round((max(true_positive_rate) / max(share))::numeric, 2) AS lift
FROM logreg_curve((SELECT logreg_evaluate(model, c.*)
                   FROM customers c, churn_model WHERE held_out(id)))
GROUP BY decile
ORDER BY decile;

PREPARE score AS
SELECT logreg_predict(model, $1::jsonb) AS risk FROM churn_model;

EXECUTE score('{"plan": "plus", "tenure": 7, "spend": 42, "session": "ignored"}');

BEGIN;
CREATE ROLE analyst;
GRANT SELECT (plan, tenure, spend, churned) ON customers TO analyst;
SET LOCAL ROLE analyst;

SELECT (logreg_train(c.*, 'churned ~ .')).coef
FROM (SELECT plan, tenure, spend, churned FROM customers) c;
ROLLBACK;

-- docs/scoring.md

CREATE TABLE visits AS
SELECT i % 30 AS minutes, (ARRAY['phone', 'laptop'])[1 + i % 2] AS device,
       date '2024-01-01' + i / 10 AS day, i % 30 + 25 * sin(i) > 20 AS bought
FROM generate_series(1, 1000) i;
CREATE TABLE buying AS SELECT logreg_train(v.*, 'bought') AS model FROM visits v;

SELECT device, avg(logreg_predict(model, v.*)), count(*) FILTER (WHERE logreg_classify(model, v.*, 0.7) = 'true')
FROM visits v, buying GROUP BY device;
SELECT logreg_predict(model, '{"minutes": 12, "device": "Phone", "day": "2024-05-01"}') FROM buying;

-- docs/training.md

CREATE TABLE loans AS
SELECT i AS id, 1000 + i * 37 % 9000 AS amount, 1 + i % 4 AS grade, 1 + i % 25 AS branch,
       (ARRAY['car', 'home', 'other'])[1 + i % 3] AS purpose, i % 4 + 4 * sin(i) > 3 AS defaulted
FROM generate_series(1, 3000) i;

SELECT purpose, (logreg_train(l.*, 'defaulted ~ amount + factor(grade)')).coef FROM loans l GROUP BY purpose;
SELECT (logreg_train(defaulted, ARRAY[amount, grade], '{"l2": 1, "names": ["amount", "grade"]}')).terms FROM loans;
SELECT (logreg_train(s.*, 'defaulted ~ .', '{"cluster": "branch"}')).std_err
FROM (SELECT defaulted, ln(amount) AS log_amount, grade, branch FROM loans) s;
