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
