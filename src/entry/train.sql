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
