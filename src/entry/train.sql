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
