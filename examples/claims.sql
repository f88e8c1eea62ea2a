-- Pricing motor insurance: how often a policy claims, how much a claim costs, and so its premium.
--
--     psql -v data=FOLDER -f examples/claims.sql     where FOLDER holds freMTPL2freq.csv and freMTPL2sev.csv
CREATE EXTENSION IF NOT EXISTS pgfit;
\ir load_claims.sql

-- Count only the claims that were paid.  A few huge ones would swamp the rest, so each is capped, and
-- the excess is spread over all policies at the end.  One policy in five is held out.
CREATE TABLE paid AS SELECT idpol, claimamount, least(claimamount, 50000) AS amount FROM sev JOIN freq USING (idpol);

CREATE TABLE policies AS
SELECT idpol, exposure, drivage, vehage, bonusmalus, vehgas, area, idpol % 5 = 0 AS held_out,
       coalesce(claims, 0) AS claims, coalesce(cost, 0) / exposure AS yearly_cost
FROM freq LEFT JOIN (SELECT idpol, count(*) AS claims, sum(amount) AS cost FROM paid GROUP BY idpol) totals USING (idpol);

CREATE VIEW claims AS SELECT p.*, amount FROM paid JOIN policies p USING (idpol);

\set factors 'cut(drivage, c(0, 25, 35, 50, 70, Inf)) + cut(vehage, c(-Inf, 1, 5, 12, Inf)) + log(bonusmalus / 50) + vehgas + area'

-- Frequency is claims for each year of exposure, and severity is the mean cost of a claim.  Their
-- product is the pure premium, which a Tweedie model estimates in one step.
CREATE TABLE pricing AS
SELECT (SELECT glm_fit(p.*, 'claims ~ offset(log(exposure)) + ' || :'factors', '{"family": "poisson"}')
        FROM policies p WHERE NOT held_out) AS frequency,
       (SELECT glm_fit(c.*, 'amount ~ ' || :'factors', '{"family": "gamma"}')
        FROM claims c WHERE NOT held_out) AS severity,
       (SELECT glm_fit(p.*, 'yearly_cost ~ ' || :'factors', '{"family": "tweedie", "weights": "exposure"}')
        FROM policies p WHERE NOT held_out) AS premium;

SELECT glm_summary(frequency) FROM pricing;

-- On the held-out policies: actual against predicted claims, from the safest tenth of the exposure up.
CREATE TABLE frequency_check AS
SELECT glm_evaluate((SELECT frequency FROM pricing), p.*) AS evaluation FROM policies p WHERE held_out;

SELECT (evaluation).mean_deviance, (evaluation).deviance_explained FROM frequency_check;
SELECT decile, round(exposure) AS years, actual, round(predicted) AS predicted
FROM frequency_check, glm_deciles(evaluation);

-- The rating table.  The intercept's row is the base, and each other row multiplies it.  The factor of
-- bonusmalus is first raised to the power ln(bonusmalus / 50).
CREATE TABLE rating AS
SELECT f.ordinality AS line, term, f.ratio AS frequency, s.ratio AS severity, f.ratio * s.ratio AS pure_premium,
       t.ratio AS tweedie
FROM pricing, glm_coefficients(frequency) WITH ORDINALITY f
JOIN glm_coefficients(severity) s USING (term)
JOIN glm_coefficients(premium) t USING (term);

SELECT term, frequency::numeric(12, 3), severity::numeric(12, 3), pure_premium::numeric(12, 3), tweedie::numeric(12, 3)
FROM rating ORDER BY line;

-- A year's premium for one driver, with the loading for the part of large claims that was capped.
CREATE TABLE quote AS
SELECT glm_predict(frequency, driver) * glm_predict(severity, driver) AS pure_premium,
       (SELECT sum(claimamount) / sum(amount) FROM paid) AS loading
FROM pricing,
     CAST('{"exposure": 1, "drivage": 40, "vehage": 3, "bonusmalus": 60, "vehgas": "Diesel", "area": "C"}' AS jsonb) driver;

SELECT pure_premium::numeric(9, 2), (pure_premium * loading)::numeric(9, 2) AS loaded FROM quote;
