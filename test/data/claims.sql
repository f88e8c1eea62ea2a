-- The French motor data, against R's glm.
\o /dev/null
\ir ../../examples/claims.sql
\o

-- R prints the standard errors of its last iteration but one.
\set r_errors 1e-4
\set terms 'VehPower + VehAge + DrivAge + BonusMalus + log(Density) + VehGas'

CREATE TABLE fit AS
SELECT glm_fit(t.*, 'ClaimNb ~ ' || :'terms' || ' + Area + VehBrand + Region + offset(log(Exposure))',
               '{"family": "poisson"}') AS model
FROM freq t;

SELECT equals('frequency: rows', (model).n, 678013),
       agrees('frequency: coefficients', ARRAY[(model).coef[1], (model).coef[5]], '{-4.070223899, 0.022400062}'),
       agrees('frequency: error', (model).std_err[1], 0.062427892, :r_errors),
       agrees('frequency: deviance and AIC', ARRAY[deviance, aic], '{217286.7667, 286695.7931}'),
       equals('frequency: overdispersed', glm_summary(model) ~ 'overdispersed', true)
FROM fit, glm_statistics(model);

SELECT agrees('frequency: the deviance of its evaluation', (e).mean_deviance * (e).n, 217286.7667)
FROM (SELECT glm_evaluate((SELECT model FROM fit), t.*) AS e FROM freq t) evaluation;

-- R's glm creeps towards this solution, so it was restarted from its own result until that stood still.
SELECT equals('severity: rows', (model).n, 26444),
       agrees('severity: intercept', (model).coef[1], 7.199032793),
       agrees('severity: error', (model).std_err[1], 0.411766705),
       agrees('severity: dispersion', dispersion, 73.459243)
FROM (SELECT glm_fit(t.*, 'ClaimAmount ~ ' || :'terms', '{"family": "gamma"}') AS model
      FROM (SELECT * FROM sev JOIN freq USING (idpol)) t) severity,
     glm_statistics(model);

SELECT equals('the example''s fits', ARRAY[(frequency).status, (severity).status, (premium).status],
              '{converged, converged, converged}')
FROM pricing;

SELECT equals('its deciles hold every held-out claim', sum(actual),
              (SELECT sum(claims) FROM policies WHERE held_out)::float8)
FROM frequency_check, glm_deciles(evaluation);

SELECT agrees('its rating table gives its quote',
              exp(sum(ln(pure_premium) * CASE WHEN term ~ 'bonusmalus' THEN ln(60 / 50.0) ELSE 1 END))
              / (SELECT pure_premium FROM quote), 1.000000000)
FROM rating WHERE term ~ 'Intercept|bonusmalus|\(35,50\]|\(1,5\]|area=C';
