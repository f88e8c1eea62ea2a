-- Textbook data sets, against published output unless a comment names the program.
\ir ../../examples/csv.sql

-- R prints the standard errors of its last iteration but one.
\set r_errors 1e-4

-- UCLA statistical consulting
CREATE TABLE ucla_binary (admit int, gre int, gpa float8, rank int);
\copy ucla_binary FROM PROGRAM 'cat <"$PGFIT_FOLDER/ucla_binary.csv"' (FORMAT csv, HEADER match)

SELECT agrees('ucla: coefficients', (model).coef,
              '{-3.9899790733, 0.0022644258, 0.8040375493, -0.6754429280, -1.3402039165, -1.5514636769}'),
       agrees('ucla: errors', (model).std_err,
              '{1.139951, 0.001094, 0.331819, 0.316490, 0.345306, 0.417832}', :r_errors),
       agrees('ucla: deviances and AIC', ARRAY[deviance, null_deviance, aic], '{458.52, 499.98, 470.52}')
FROM (SELECT logreg_train(t.*, 'admit ~ gre + gpa + factor(rank)') AS model FROM ucla_binary t) fit,
     logreg_statistics(model);

-- Rousseauw et al.; Hastie, Tibshirani and Friedman
CREATE TABLE saheart (
    sbp int, tobacco float8, ldl float8, adiposity float8, famhist text, typea int,
    obesity float8, alcohol float8, age int, chd int
);
\copy saheart FROM PROGRAM 'cat <"$PGFIT_FOLDER/saheart.csv"' (FORMAT csv, HEADER match)

SELECT equals('saheart: terms', (model).terms,
              '{(Intercept), sbp, tobacco, ldl, famhist=Present, obesity, alcohol, age}'),
       agrees('saheart: coefficients', ARRAY[(model).coef[1], (model).coef[5], (model).coef[8]],
              '{-4.1295997, 0.9391855, 0.0425412}'),
       agrees('saheart: error', (model).std_err[5], 0.2248691, :r_errors),
       agrees('saheart: deviance', deviance, 483.17)
FROM (SELECT logreg_train(t.*, 'chd ~ . - adiposity - typea') AS model FROM saheart t) fit,
     logreg_statistics(model);

-- Heinze and Schemper 2002
CREATE TABLE endometrial (nv int, pi int, eh float8, hg int);
\copy endometrial FROM PROGRAM 'cat <"$PGFIT_FOLDER/endometrial.csv"' (FORMAT csv, HEADER)

SELECT equals('endometrial: status', (model).status, 'separated'),
       agrees('endometrial: finite coefficients', (model).coef[1:1] || (model).coef[3:4],
              '{4.30452, -0.04218, -2.90261}'),
       agrees('endometrial: errors', (model).std_err, '{1.63730, NULL, 0.04433, 0.84555}', :r_errors),
       equals('endometrial: status with Firth', (firth).status, 'converged'),
       agrees('endometrial: Firth', (firth).coef, '{3.77456, 2.92927, -0.03475, -2.60416}')
FROM (SELECT logreg_train(t.*, 'HG ~ NV + PI + EH') AS model,
             logreg_train(t.*, 'HG ~ NV + PI + EH', '{"firth": true}') AS firth
      FROM endometrial t) fits;

-- Cytel, through R's logistf
CREATE TABLE sex2 ("case" int, age int, oc int, vic int, vicl int, vis int, dia int);
\copy sex2 FROM PROGRAM 'cat <"$PGFIT_FOLDER/sex2.csv"' (FORMAT csv, HEADER match)

SELECT equals('sex2: status', (model).status, 'separated'),
       equals('sex2: only dia separates', array_positions((model).std_err, NULL), '{7}'),
       agrees('sex2: Firth', (firth).coef,
              '{0.12025405, -1.10598131, -0.06881673, 2.26887464, -2.11140817, -0.78831694, 3.09601166}',
              1e-6)
FROM (SELECT logreg_train(t.*, 'case ~ .') AS model,
             logreg_train(t.*, 'case ~ .', '{"firth": true}') AS firth
      FROM sex2 t) fits;

-- Apache MADlib's manual
CREATE TABLE patients (id int, second_attack int, treatment int, trait_anxiety int);
\copy patients FROM PROGRAM 'cat <"$PGFIT_FOLDER/patients.csv"' (FORMAT csv, HEADER match)

SELECT agrees('patients: coefficients', (model).coef,
              '{-6.36346994178, -1.02410605239, 0.11904491667}', 1e-9),
       agrees('patients: log-likelihood', log_likelihood, -9.41018298389, 1e-9)
FROM (SELECT logreg_train(t.*, 'second_attack ~ treatment + trait_anxiety') AS model FROM patients t) fit,
     logreg_statistics(model);

CREATE TABLE houses (id int, tax int, bedroom int, bath float8, price int, size int, lot int);
\copy houses FROM PROGRAM 'cat <"$PGFIT_FOLDER/houses.csv"' (FORMAT csv, HEADER match)

SELECT agrees('houses: coefficients', (model).coef,
              '{-12849.4168959872, 28.9613922651765, 10181.6290712648, 50.516894915354}', 1e-11),
       agrees('houses: R squared', r2, 0.768577580597443, 1e-11)
FROM (SELECT linreg_fit(t.*, 'price ~ tax + bath + size') AS model FROM houses t) fit,
     linreg_statistics(model);

SELECT equals('houses: a group of one row gets a status', array_agg((model).status ORDER BY bedroom),
              '{converged, converged, underdetermined}')
FROM (SELECT bedroom, linreg_fit(t.*, 'price ~ tax + bath + size') AS model
      FROM houses t
      GROUP BY bedroom) fits;

-- Anderson; Fisher
CREATE TABLE iris (
    "sepal.length" float8, "sepal.width" float8, "petal.length" float8, "petal.width" float8,
    species text
);
\copy iris FROM PROGRAM 'cat <"$PGFIT_FOLDER/iris.csv"' (FORMAT csv, HEADER)

SELECT equals('iris: status', (model).status, 'separated'),
       equals('iris: classes', (model).classes, '{setosa, versicolor, virginica}')
FROM (SELECT logreg_train(t.*, 'species', '{"multinomial": true}') AS model FROM iris t) fit;

-- Deterding; the figures are from statsmodels' MNLogit.
CREATE TABLE vowel_train (y int, x float8[]);
\copy vowel_train FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY" <"$PGFIT_FOLDER/vowel_train.csv"' (FORMAT csv, HEADER)

CREATE TABLE vowel_model AS
SELECT logreg_train(y, x, '{"multinomial": true}') AS model
FROM vowel_train;

SELECT agrees('vowel: log-likelihood', (logreg_statistics(model)).log_likelihood, -338.498924071),
       agrees('vowel: coefficients of the second class', (model).coef[2:2],
              '{11.6140018, 4.92300786, 8.94006179, -0.536855483, -5.70250677, 5.12652528,
                4.44238626, -6.81572348, -1.57687402, -0.169121621, 3.73792214}', 1e-7),
       agrees('vowel: errors of the second class', (model).std_err[2:2],
              '{3.71961419, 1.55353391, 2.36561873, 1.20804585, 1.46684233, 1.53794604,
                1.43173187, 1.73071694, 1.55594356, 1.03623414, 1.48687608}', 1e-5),
       agrees('vowel: coefficients of the last class', (model).coef[11:11],
              '{11.8767888, 6.05861885, 14.9266388, -2.13585004, -9.16953288, -2.4021348,
                1.37227709, -6.79477446, -5.00330599, -0.581725403, 2.11641537}', 1e-7),
       agrees('vowel: errors of the last class', (model).std_err[11:11],
              '{4.30169677, 1.729683, 2.79277966, 1.42552198, 1.68017949, 1.90829347,
                1.96482941, 1.97460483, 2.14025356, 1.31299798, 1.5297482}', 1e-5)
FROM vowel_model;

CREATE TABLE vowel_test (y int, x float8[]);
\copy vowel_test FROM PROGRAM 'LC_ALL=C sed "$PGFIT_ARRAY" <"$PGFIT_FOLDER/vowel_test.csv"' (FORMAT csv, HEADER)

SELECT agrees('vowel: test accuracy',
              avg((logreg_classify(model, x) = y::text)::int), 0.487013)
FROM vowel_test, vowel_model;

-- Pace and Barry 1997; the figures are from R's lm.
\ir ../../examples/load_california.sql

SELECT equals('california: empty cells skip their rows', (model).n_skipped, 207),
       agrees('california: coefficients', (model).coef,
              '{-2269954.116, -26812.98928, -25482.18483, 1072.520042, -6.193263721, 100.5562903,
                -37.96908288, 49.61732607, 39259.57288, -39284.30019, 152901.9411, -3954.051625,
                4278.134324}'),
       agrees('california: errors', (model).std_err,
              '{88013.882, 1019.6506, 1004.7019, 43.885707, 0.7914694, 6.8685072, 1.0761478,
                7.4513108, 338.00475, 1744.2578, 30741.879, 1913.3394, 1569.5254}'),
       agrees('california: R squared', r2, 0.64646383203)
FROM (SELECT linreg_fit(t.*, 'median_house_value ~ . - id') AS model FROM california t) fit,
     linreg_statistics(model);

-- LightGBM's error, with every fifth row held out, is 46,000.
SELECT at_most('california: the error of s(.)', (curves).rmse, 55500),
       at_most('california: the error with pairs', (pairs).rmse, 49500)
FROM (SELECT linreg_evaluate(curves, t.*) AS curves, linreg_evaluate(pairs, t.*) AS pairs
      FROM california t,
           (SELECT linreg_fit(t.*, 'median_house_value ~ s(.) - id') AS curves,
                   linreg_fit(t.*, 'median_house_value ~ s(.) - id', '{"pairs": "auto"}') AS pairs
            FROM california t WHERE id % 5 <> 0) fit
      WHERE id % 5 = 0) evaluations;

-- Belenky et al.; the figures are from lme4's lmer.
CREATE TABLE sleepstudy (reaction float8, days int, subject int);
\copy sleepstudy FROM PROGRAM 'cat <"$PGFIT_FOLDER/sleepstudy.csv"' (FORMAT csv, HEADER)

SELECT agrees('sleepstudy: fixed effects', (model).coef[1:2], '{251.405105, 10.467286}'),
       agrees('sleepstudy: their errors', (model).std_err[1:2], '{9.746716, 0.804221}', 1e-6),
       agrees('sleepstudy: the residual SD', sigma, 30.99123),
       agrees('sleepstudy: the subjects'' SD', (model).statistics[8 + 3 * 2], 37.12383),
       equals('sleepstudy: that SD in the summary', linreg_summary(model) ~ '\(subject\).* 37\.12', true)
FROM (SELECT linreg_fit(t.*, 'reaction ~ days + (1 | subject)') AS model FROM sleepstudy t) fit,
     linreg_statistics(model);

-- Baxter; MASS.  The figures here and below are from R's glm and glm.nb.
CREATE TABLE insurance (district int, "group" text, age text, holders int, claims int);
\copy insurance FROM PROGRAM 'cat <"$PGFIT_FOLDER/insurance.csv"' (FORMAT csv, HEADER)

-- R has the levels in their natural order, so its intercept is this row's score.
SELECT agrees('insurance: the reference cell',
              ln(glm_predict(model, '{"district": 1, "group": "<1l", "age": "<25", "holders": 1}')), -1.821739918),
       agrees('insurance: deviance and AIC', ARRAY[deviance, aic], '{51.42003275, 388.741554}')
FROM (SELECT glm_fit(t.*, 'Claims ~ factor(District) + Group + Age + offset(log(Holders))',
                     '{"family": "poisson"}') AS model FROM insurance t) fit,
     glm_statistics(model);

-- Quine; MASS
CREATE TABLE quine (eth text, sex text, age text, lrn text, days int);
\copy quine FROM PROGRAM 'cat <"$PGFIT_FOLDER/quine.csv"' (FORMAT csv, HEADER)

SELECT agrees('quine: intercept', (model).coef[1], 2.89457999, 1e-8),
       agrees('quine: its error', (model).std_err[1], 0.2284246, :r_errors),
       agrees('quine: theta', theta, 1.274892645, 1e-8)
FROM (SELECT glm_fit(t.*, 'Days ~ .', '{"family": "negative_binomial"}') AS model FROM quine t) fit,
     glm_statistics(model);

-- Mroz 1987; Wooldridge
CREATE TABLE mroz (
    inlf int, hours int, kidslt6 int, kidsge6 int, age int, educ int, wage float8, repwage float8,
    hushrs int, husage int, huseduc int, huswage float8, faminc float8, mtr float8, motheduc int,
    fatheduc int, unem float8, city int, exper int, nwifeinc float8, lwage float8, expersq int
);
\copy mroz FROM PROGRAM 'cat <"$PGFIT_FOLDER/mroz.csv"' (FORMAT csv, HEADER match)

SELECT agrees('mroz: the probit coefficient of educ', estimate, 0.1309047),
       agrees('mroz: its error', std_err, 0.0253995, :r_errors)
FROM (SELECT glm_fit(t.*, 'inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6',
                     '{"family": "binomial", "link": "probit"}') AS model FROM mroz t) fit,
     glm_coefficients(model)
WHERE term = 'educ';

SELECT agrees('mroz: the average slope of exper', estimate, 0.0255825, 2e-6),
       agrees('mroz: its error', std_err, 0.0022342, 3e-5)
FROM unnest((SELECT glm_margins(model, t.*) FROM mroz t,
             (SELECT glm_fit(t.*, 'inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6',
                             '{"family": "binomial", "link": "probit"}') AS model FROM mroz t) fit))
WHERE variable = 'exper';

-- The three women with three young children are separated.  R's glm, and the delta method by differences.
SELECT agrees('mroz: margins beside a separated level', array_agg(estimate), '{0.04435982, -0.01204382, -0.03394955}', 1e-6),
       agrees('mroz: their errors', array_agg(std_err), '{0.00751092, 0.00228728, 0.03582449}', 1e-5)
FROM unnest((SELECT logreg_margins(model, t.*) FROM mroz t,
             (SELECT logreg_train(t.*, 'inlf ~ educ + age + factor(city) + factor(kidslt6)') AS model FROM mroz t) fit))
WHERE variable <> 'kidslt6';

-- Breslow and Day; the figures are from R's glm.
CREATE TABLE esoph (agegp text, alcgp text, tobgp text, ncases int, ncontrols int);
\copy esoph FROM PROGRAM 'cat <"$PGFIT_FOLDER/esoph.csv"' (FORMAT csv, HEADER match)

SELECT agrees('esoph: logreg_train', ARRAY[(model).coef[1], deviance, aic], '{-6.895415174, 82.33687247, 221.3917929}')
FROM (SELECT logreg_train(t.*, 'cbind(ncases, ncontrols) ~ .') AS model FROM esoph t) fit, logreg_statistics(model);
SELECT agrees('esoph: glm_fit', ARRAY[(model).coef[1], deviance, aic], '{-6.895415174, 82.33687247, 221.3917929}')
FROM (SELECT glm_fit(t.*, 'cbind(ncases, ncontrols) ~ .', '{"family": "binomial"}') AS model FROM esoph t) fit,
     glm_statistics(model);
