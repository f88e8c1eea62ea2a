\echo Use "CREATE EXTENSION pgfit" to load this file. \quit

-- This script is expanded from src/pgfit.sql and src/entry/*.sql by src/expand-sql.awk.

-- Each prefix has its own model, its own evaluation, and a form of the functions that use them.

@define prefix logreg
	fit = logreg_train
	scoring = logreg
	regression = logistic regression
	score = probability of the positive class
	model_fields = classes text[],
	transition_planning =
	partial_aggregation =
	coefficient_columns = , class text, odds_ratio float8
	statistics_columns = OUT deviance float8, OUT null_deviance float8, OUT pseudo_r2 float8
	interval_of = probability
	interval_arguments =
	interval_types =
	evaluation_plots = roc, calibration or lift

CREATE TYPE logreg_evaluation AS (
	n bigint,
	n_skipped bigint,
	accuracy float8,
	precision float8,
	recall float8,
	f1 float8,
	log_loss float8,
	brier float8,
	auc float8,
	true_positives bigint,
	false_positives bigint,
	true_negatives bigint,
	false_negatives bigint,
	classes text[],
	confusion bigint[],
	curve float8[]
);

@define prefix linreg
	fit = linreg_fit
	scoring = linreg
	regression = linear regression
	score = fitted value
	model_fields =
	transition_planning = COST ${form.cost}
	partial_aggregation = COMBINEFUNC = pgfit_combine,
		SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	coefficient_columns =
	statistics_columns = OUT r2 float8, OUT adjusted_r2 float8, OUT sigma float8,
		OUT f_statistic float8, OUT f_p_value float8
	interval_of = fitted value
	interval_arguments = , kind text DEFAULT 'prediction'
	interval_types = , text
	evaluation_plots = fit or residuals

CREATE TYPE linreg_evaluation AS (
	n bigint,
	n_skipped bigint,
	rmse float8,
	mae float8,
	r2 float8,
	label text,
	predictor text,
	sample float8[]
);

@since 0.2.0
@define prefix glm
	fit = glm_fit
	scoring = linreg
	regression = generalized linear model
	score = fitted mean
	model_fields = family text,
	transition_planning =
	partial_aggregation =
	coefficient_columns = , ratio float8
	statistics_columns = OUT deviance float8, OUT null_deviance float8, OUT pseudo_r2 float8,
		OUT dispersion float8, OUT pearson float8, OUT theta float8, OUT theta_std_err float8
	interval_of = fitted mean
	interval_arguments = , kind text DEFAULT 'confidence'
	interval_types = , text
	evaluation_plots = lift or calibration

CREATE TYPE glm_evaluation AS (
	n bigint,
	n_skipped bigint,
	mean_deviance float8,
	deviance_explained float8,
	rmse float8,
	mae float8,
	label text,
	deciles float8[]
);
@end

-- The types in which a model takes a row to score.  An untyped literal or parameter resolves to text.

@define input anyarray
@define input record
@define input jsonb
@define input text
@since 0.2.0
@define input json
@end

-- The types in which a function takes a JSON document.  Text makes an untyped one unambiguous.

@define document jsonb
@define document json
@define document text

-- Models.  A field added here would stop older dumps from loading; new facts go in "extra".

@for prefix
CREATE TYPE ${prefix}_model AS (
	format integer,
	status text,
	n bigint,
	n_skipped bigint,
	terms text[],
	coef float8[],
	std_err float8[],
	${prefix.model_fields}
	loss float8,
	iterations integer,
	loss_history float8[],
	design jsonb,
	statistics float8[],
	covariance float8[],
	extra jsonb
);
COMMENT ON TYPE ${prefix}_model IS 'a fitted ${prefix.regression}';
COMMENT ON TYPE ${prefix}_evaluation IS 'how well a ${prefix.regression} did on some rows';
@end
