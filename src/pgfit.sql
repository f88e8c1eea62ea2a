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

-- Training.  The features are "any" rather than float8[] because a cast from real[] or
-- integer[] would cost more than the fit.  The transition functions' COST is what lets the
-- planner see that a parallel scan pays.

CREATE FUNCTION pgfit_logreg_final(internal) RETURNS logreg_model
	AS 'MODULE_PATHNAME', 'model_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pgfit_logreg_transition(internal, record, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE logreg_train(data record, formula text) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train(record, text)
	IS 'fit a logistic regression to rows';

CREATE FUNCTION pgfit_logreg_transition(internal, record, text, jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE logreg_train(data record, formula text, options jsonb) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train(record, text, jsonb)
	IS 'fit a logistic regression to rows';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE logreg_train(label "any", features "any") (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any")
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE logreg_train(label "any", features "any", options jsonb) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any", jsonb)
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_logreg_transition(internal, "any", "any", jsonb, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'logreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE logreg_train(label "any", features "any", options jsonb, weight float8) (
	SFUNC = pgfit_logreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_logreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE logreg_train("any", "any", jsonb, float8)
	IS 'fit a logistic regression to arrays';

CREATE FUNCTION pgfit_linreg_final(internal) RETURNS linreg_model
	AS 'MODULE_PATHNAME', 'model_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION pgfit_linreg_transition(internal, record, text) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE linreg_fit(data record, formula text) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit(record, text)
	IS 'fit a linear regression to rows';

CREATE FUNCTION pgfit_linreg_transition(internal, record, text, jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_row_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE linreg_fit(data record, formula text, options jsonb) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit(record, text, jsonb)
	IS 'fit a linear regression to rows';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE linreg_fit(label "any", features "any") (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any")
	IS 'fit a linear regression to arrays';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE linreg_fit(label "any", features "any", options jsonb) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any", jsonb)
	IS 'fit a linear regression to arrays';

CREATE FUNCTION pgfit_linreg_transition(internal, "any", "any", jsonb, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'linreg_array_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE linreg_fit(label "any", features "any", options jsonb, weight float8) (
	SFUNC = pgfit_linreg_transition, STYPE = internal, SSPACE = 1024,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_fit("any", "any", jsonb, float8)
	IS 'fit a linear regression to arrays';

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
