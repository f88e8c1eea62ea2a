\echo Use "CREATE EXTENSION pgfit" to load this file. \quit

-- Models.  A field added here would stop older dumps from loading; new facts go in "extra".

CREATE TYPE logreg_model AS (
	format integer,
	status text,
	n bigint,
	n_skipped bigint,
	terms text[],
	coef float8[],
	std_err float8[],
	classes text[],
	loss float8,
	iterations integer,
	loss_history float8[],
	design jsonb,
	statistics float8[],
	covariance float8[],
	extra jsonb
);
COMMENT ON TYPE logreg_model IS 'a fitted logistic regression';

CREATE TYPE linreg_model AS (
	format integer,
	status text,
	n bigint,
	n_skipped bigint,
	terms text[],
	coef float8[],
	std_err float8[],
	loss float8,
	iterations integer,
	loss_history float8[],
	design jsonb,
	statistics float8[],
	covariance float8[],
	extra jsonb
);
COMMENT ON TYPE linreg_model IS 'a fitted linear regression';
-- Describing a model.

CREATE FUNCTION logreg_coefficients(model logreg_model, level float8 DEFAULT '0.95')
	RETURNS TABLE (term text, estimate float8, std_err float8, statistic float8, p_value float8,
		conf_low float8, conf_high float8, note text, class text, odds_ratio float8)
	AS 'MODULE_PATHNAME', 'pgfit_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_coefficients(logreg_model, float8) IS 'coefficients, tests and intervals';

CREATE FUNCTION linreg_coefficients(model linreg_model, level float8 DEFAULT '0.95')
	RETURNS TABLE (term text, estimate float8, std_err float8, statistic float8, p_value float8,
		conf_low float8, conf_high float8, note text)
	AS 'MODULE_PATHNAME', 'pgfit_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_coefficients(linreg_model, float8) IS 'coefficients, tests and intervals';

CREATE FUNCTION logreg_statistics(model logreg_model,
	OUT n bigint, OUT rank integer, OUT df_residual float8,
	OUT log_likelihood float8, OUT aic float8, OUT bic float8,
	OUT deviance float8, OUT null_deviance float8, OUT pseudo_r2 float8)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_statistics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_statistics(logreg_model) IS 'statistics of the fit';

CREATE FUNCTION linreg_statistics(model linreg_model,
	OUT n bigint, OUT rank integer, OUT df_residual float8,
	OUT log_likelihood float8, OUT aic float8, OUT bic float8,
	OUT r2 float8, OUT adjusted_r2 float8, OUT sigma float8,
	OUT f_statistic float8, OUT f_p_value float8)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_statistics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_statistics(linreg_model) IS 'statistics of the fit';

CREATE FUNCTION logreg_summary(model logreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_summary(logreg_model) IS 'the fit, as text to read';

CREATE FUNCTION linreg_summary(model linreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_summary(linreg_model) IS 'the fit, as text to read';
-- Evaluation.  The arguments are "any" for the same reason as in training.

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
COMMENT ON TYPE logreg_evaluation IS 'how well a logistic regression did on some rows';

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
COMMENT ON TYPE linreg_evaluation IS 'how well a linear regression did on some rows';

CREATE FUNCTION pgfit_logreg_evaluate_final(internal) RETURNS logreg_evaluation
	AS 'MODULE_PATHNAME', 'logreg_evaluate_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_evaluate_final(internal) IS 'aggregate final function';

CREATE FUNCTION pgfit_logreg_evaluate_transition(internal, logreg_model, "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_evaluate_transition(internal, logreg_model, "any")
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_evaluate(model logreg_model, data "any") (
	SFUNC = pgfit_logreg_evaluate_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_evaluate(logreg_model, "any")
	IS 'measure a logistic regression on rows that hold their labels';

CREATE FUNCTION pgfit_logreg_evaluate_transition(internal, logreg_model, "any", "any")
	RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_evaluate_transition(internal, logreg_model, "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_evaluate(model logreg_model, label "any", features "any") (
	SFUNC = pgfit_logreg_evaluate_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_evaluate(logreg_model, "any", "any")
	IS 'measure a logistic regression on labels and features';

CREATE FUNCTION pgfit_linreg_evaluate_final(internal) RETURNS linreg_evaluation
	AS 'MODULE_PATHNAME', 'linreg_evaluate_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_linreg_evaluate_final(internal) IS 'aggregate final function';

CREATE FUNCTION pgfit_linreg_evaluate_transition(internal, linreg_model, "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_linreg_evaluate_transition(internal, linreg_model, "any")
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_evaluate(model linreg_model, data "any") (
	SFUNC = pgfit_linreg_evaluate_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_linreg_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_evaluate(linreg_model, "any")
	IS 'measure a linear regression on rows that hold their labels';

CREATE FUNCTION pgfit_linreg_evaluate_transition(internal, linreg_model, "any", "any")
	RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_linreg_evaluate_transition(internal, linreg_model, "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_evaluate(model linreg_model, label "any", features "any") (
	SFUNC = pgfit_linreg_evaluate_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_linreg_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_evaluate(linreg_model, "any", "any")
	IS 'measure a linear regression on labels and features';

CREATE FUNCTION logreg_curve(evaluation logreg_evaluation) RETURNS TABLE (
	threshold float8,
	percentile integer,
	n bigint,
	positives bigint,
	predicted float8,
	observed float8,
	share float8,
	true_positive_rate float8,
	false_positive_rate float8,
	"precision" float8,
	lift float8)
	AS 'MODULE_PATHNAME', 'logreg_curve' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 200;
COMMENT ON FUNCTION logreg_curve(logreg_evaluation) IS 'ROC, lift and calibration points';
-- Explaining a score.

CREATE FUNCTION logreg_explain(model logreg_model, x anyarray)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, anyarray) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x record)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, record) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x jsonb)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, jsonb) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x text)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, text) IS 'parts of the score';

CREATE FUNCTION logreg_explain(model logreg_model, x anyarray, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, anyarray, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x record, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, record, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x jsonb, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, jsonb, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x text, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, text, anycompatible) IS 'parts of a class''s score';

CREATE FUNCTION linreg_explain(model linreg_model, x anyarray)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, anyarray) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x record)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, record) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x jsonb)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, jsonb) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x text)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, text) IS 'parts of the score';

-- Exporting a model as plain SQL.

CREATE FUNCTION logreg_to_sql(model logreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_to_sql(logreg_model) IS 'SQL for the probability of the positive class';

CREATE FUNCTION logreg_to_sql(model logreg_model, class anycompatible)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_to_sql(logreg_model, anycompatible) IS 'SQL for the probability of a class';

CREATE FUNCTION linreg_to_sql(model linreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_to_sql(linreg_model) IS 'SQL for the fitted value';
-- Scoring with an interval.

CREATE TYPE pgfit_interval AS (fit float8, low float8, high float8);
COMMENT ON TYPE pgfit_interval IS 'a score and its bounds';

CREATE FUNCTION logreg_interval(model logreg_model, x anyarray, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, anyarray, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x record, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, record, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x jsonb, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, jsonb, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x text, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, text, float8) IS 'probability and its bounds';

CREATE FUNCTION linreg_interval(model linreg_model, x anyarray,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, anyarray, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x record,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, record, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x jsonb,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, jsonb, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x text,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, text, float8, text) IS 'fitted value and its bounds';
-- Plots, as SVG documents.

CREATE FUNCTION logreg_plot(model logreg_model, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'model_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_plot(logreg_model, text) IS 'SVG plot: loss, coefficients or cv';
CREATE FUNCTION logreg_plot(evaluation logreg_evaluation, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_evaluation_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_plot(logreg_evaluation, text) IS 'SVG plot: roc, calibration or lift';

CREATE FUNCTION linreg_plot(model linreg_model, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'model_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_plot(linreg_model, text) IS 'SVG plot: loss, coefficients or cv';
CREATE FUNCTION linreg_plot(evaluation linreg_evaluation, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'linreg_evaluation_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_plot(linreg_evaluation, text) IS 'SVG plot: fit or residuals';
-- Scoring.  An untyped literal or parameter resolves to the text form.

CREATE FUNCTION logreg_predict(model logreg_model, x anyarray) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, anyarray) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x record) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, record) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x jsonb) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, jsonb) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x text) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, text) IS 'probability of the positive class';

CREATE FUNCTION logreg_predict(model logreg_model, x anyarray, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, anyarray, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x record, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, record, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x jsonb, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, jsonb, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x text, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, text, anycompatible) IS 'probability of a class';

CREATE FUNCTION logreg_classify(model logreg_model, x anyarray) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, anyarray) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x record) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, record) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x jsonb) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, jsonb) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x text) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, text) IS 'likeliest class';

CREATE FUNCTION logreg_classify(model logreg_model, x anyarray, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, anyarray, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x record, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, record, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x jsonb, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, jsonb, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x text, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, text, float8) IS 'class at a threshold';

CREATE FUNCTION linreg_predict(model linreg_model, x anyarray) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, anyarray) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x record) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, record) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x jsonb) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, jsonb) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x text) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, text) IS 'fitted value';
-- Sharded tables.

CREATE FUNCTION logreg_train_sharded(source regclass, formula text) RETURNS logreg_model
	AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION logreg_train_sharded(regclass, text)
	IS 'fit a logistic regression, leaving the rows on their shards';
CREATE FUNCTION logreg_train_sharded(source regclass, formula text, options jsonb) RETURNS logreg_model
	AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION logreg_train_sharded(regclass, text, jsonb)
	IS 'fit a logistic regression, leaving the rows on their shards';

CREATE FUNCTION linreg_fit_sharded(source regclass, formula text) RETURNS linreg_model
	AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION linreg_fit_sharded(regclass, text)
	IS 'fit a linear regression, leaving the rows on their shards';
CREATE FUNCTION linreg_fit_sharded(source regclass, formula text, options jsonb) RETURNS linreg_model
	AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION linreg_fit_sharded(regclass, text, jsonb)
	IS 'fit a linear regression, leaving the rows on their shards';

-- What those run on each shard.  postgres_fdw ships only what is IMMUTABLE.
CREATE FUNCTION pgfit_row(names jsonb, VARIADIC columns "any") RETURNS record
	AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_row(jsonb, "any") IS 'internal: a row for pgfit_answer';

CREATE FUNCTION pgfit_answer_transition(internal, record, bytea, jsonb, bytea) RETURNS internal
	AS 'MODULE_PATHNAME', 'answer_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_answer_transition(internal, record, bytea, jsonb, bytea)
	IS 'aggregate transition function';
CREATE FUNCTION pgfit_answer_final(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'answer_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_answer_final(internal) IS 'aggregate final function';
CREATE AGGREGATE pgfit_answer(data record, formula bytea, options jsonb, request bytea) (
	SFUNC = pgfit_answer_transition, STYPE = internal,
	FINALFUNC = pgfit_answer_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = SAFE);
COMMENT ON AGGREGATE pgfit_answer(record, bytea, jsonb, bytea)
	IS 'internal: one shard''s part in a round of a sharded fit';

-- For the planner and the executor.

CREATE FUNCTION pgfit_scanned_row(internal) RETURNS record
	AS 'MODULE_PATHNAME', 'scanned_row' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_scanned_row(internal) IS 'internal: the row that a scan is on';

CREATE FUNCTION pgfit_options_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'options_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_options_support(internal) IS 'planner support for linreg_fit';
-- Training.  The features are "any" rather than float8[] because a cast from real[] or
-- integer[] would cost more than the fit.  The COSTs let the planner see when a parallel
-- plan pays; where there can be none they are left low, since they would only bring on the JIT.

-- Rows ship badly, so only fits that fold theirs away use these: see train/planning.c.
CREATE FUNCTION pgfit_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'merge_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION pgfit_combine(internal, internal) IS 'aggregate combine function';
CREATE FUNCTION pgfit_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'partial_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION pgfit_serialize(internal) IS 'aggregate serial function';
CREATE FUNCTION pgfit_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'partial_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_deserialize(bytea, internal) IS 'aggregate deserial function';

CREATE FUNCTION pgfit_logreg_final(internal) RETURNS logreg_model
	AS 'MODULE_PATHNAME', 'model_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_final(internal) IS 'aggregate final function';

CREATE FUNCTION pgfit_logreg_transition(internal, record, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_transition(internal, record, text)
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_train(data record, formula text) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train(record, text)
	IS 'fit a logistic regression to rows';

CREATE FUNCTION pgfit_logreg_transition(internal, record, text, jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_transition(internal, record, text, jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_train(data record, formula text, options jsonb) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train(record, text, jsonb)
	IS 'fit a logistic regression to rows';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_transition(internal, "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_train(label "any", features "any") (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any")
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_train(label "any", features "any", options jsonb) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any", jsonb)
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb, float8)
	IS 'aggregate transition function';
CREATE AGGREGATE logreg_train(label "any", features "any", options jsonb, weight float8) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 512,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any", jsonb, float8)
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_linreg_final(internal) RETURNS linreg_model
	AS 'MODULE_PATHNAME', 'model_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_linreg_final(internal) IS 'aggregate final function';

CREATE FUNCTION pgfit_linreg_transition(internal, record, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 25;
COMMENT ON FUNCTION pgfit_linreg_transition(internal, record, text)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_fit(data record, formula text) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit(record, text)
	IS 'fit a linear regression to rows';

CREATE FUNCTION pgfit_linreg_transition(internal, record, text, jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 25
	SUPPORT pgfit_options_support;
COMMENT ON FUNCTION pgfit_linreg_transition(internal, record, text, jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_fit(data record, formula text, options jsonb) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit(record, text, jsonb)
	IS 'fit a linear regression to rows';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
COMMENT ON FUNCTION pgfit_linreg_transition(internal, "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_fit(label "any", features "any") (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any")
	IS 'fit a linear regression to arrays';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5
	SUPPORT pgfit_options_support;
COMMENT ON FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_fit(label "any", features "any", options jsonb) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any", jsonb)
	IS 'fit a linear regression to arrays';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5
	SUPPORT pgfit_options_support;
COMMENT ON FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb, float8)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_fit(label "any", features "any", options jsonb, weight float8) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any", jsonb, float8)
	IS 'fit a linear regression to arrays';

CREATE DOMAIN linreg_partial AS bytea;
COMMENT ON DOMAIN linreg_partial IS 'the sums from which linreg_merge fits a linear regression';

CREATE FUNCTION pgfit_accumulate_final(internal) RETURNS linreg_partial
	AS 'MODULE_PATHNAME', 'accumulate_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_accumulate_final(internal) IS 'aggregate final function';

CREATE FUNCTION pgfit_accumulate_transition(internal, record, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 25;
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, record, text)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(data record, formula text) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate(record, text)
	IS 'sum rows up for linreg_merge';

CREATE FUNCTION pgfit_accumulate_transition(internal, record, text, jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 25;
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, record, text, jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(data record, formula text, options jsonb) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate(record, text, jsonb)
	IS 'sum rows up for linreg_merge';

CREATE FUNCTION pgfit_accumulate_transition(internal, "any", "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(label "any", features "any") (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate("any", "any")
	IS 'sum arrays up for linreg_merge';

CREATE FUNCTION pgfit_accumulate_transition(internal, "any", "any", jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, "any", "any", jsonb)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(label "any", features "any", options jsonb) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate("any", "any", jsonb)
	IS 'sum arrays up for linreg_merge';

CREATE FUNCTION pgfit_accumulate_transition(internal, "any", "any", jsonb, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, "any", "any", jsonb, float8)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(label "any", features "any", options jsonb, weight float8) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate("any", "any", jsonb, float8)
	IS 'sum arrays up for linreg_merge';

CREATE FUNCTION pgfit_merge_transition(internal, linreg_partial) RETURNS internal
	AS 'MODULE_PATHNAME', 'merge_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION pgfit_merge_transition(internal, linreg_partial)
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_merge(partial linreg_partial) (
	SFUNC = pgfit_merge_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_merge(linreg_partial)
	IS 'fit a linear regression to all the rows of some partials';
