-- Training.  The features are "any" rather than float8[] because a cast from real[] or
-- integer[] would cost more than the fit.  The COSTs let the planner see when a parallel
-- plan pays; where there can be none they are left low, since they would only bring on the JIT.

@define form data record, formula text
	types = record, text
	shape = row
	cost = 25
@define form data record, formula text, options jsonb
	types = record, text, jsonb
	shape = row
	cost = 25
@define form label "any", features "any"
	types = "any", "any"
	shape = array
	cost = 5
@define form label "any", features "any", options jsonb
	types = "any", "any", jsonb
	shape = array
	cost = 5
@define form label "any", features "any", options jsonb, weight float8
	types = "any", "any", jsonb, float8
	shape = array
	cost = 5

-- Sending rows between processes costs more than a parallel plan gains, so only fits that keep
-- sums in place of their rows use these.  src/scan/planner.c tells the planner which those are.
CREATE FUNCTION pgfit_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'merge_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION pgfit_combine(internal, internal) IS 'aggregate combine function';
CREATE FUNCTION pgfit_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'partial_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION pgfit_serialize(internal) IS 'aggregate serial function';
CREATE FUNCTION pgfit_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'partial_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_deserialize(bytea, internal) IS 'aggregate deserial function';

-- This takes a row out of a window's frame, so that the executor need not pass the others again.
@since 0.2.0
@for form
CREATE FUNCTION pgfit_inverse(internal, ${form.types}) RETURNS internal
	AS 'MODULE_PATHNAME', 'window_inverse' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_inverse(internal, ${form.types})
	IS 'aggregate inverse transition function';
@end
@end

@for prefix
CREATE FUNCTION pgfit_${prefix}_final(internal) RETURNS ${prefix}_model
	AS 'MODULE_PATHNAME', 'model_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_final(internal) IS 'aggregate final function';
@end

@for prefix, form
CREATE FUNCTION pgfit_${prefix}_transition(internal, ${form.types}) RETURNS internal
	AS 'MODULE_PATHNAME', '${prefix}_${form.shape}_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE
	${prefix.transition_planning};
COMMENT ON FUNCTION pgfit_${prefix}_transition(internal, ${form.types})
	IS 'aggregate transition function';
CREATE AGGREGATE ${prefix.fit}(${form}) (
	SFUNC = pgfit_${prefix}_transition, STYPE = internal, SSPACE = 512,
	${prefix.partial_aggregation}
	MSFUNC = pgfit_${prefix}_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_${prefix}_final,
	FINALFUNC = pgfit_${prefix}_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${prefix.fit}(${form.types})
	IS 'fit a ${prefix.regression} to ${form.shape}s';
@end

CREATE DOMAIN linreg_partial AS bytea;
COMMENT ON DOMAIN linreg_partial IS 'the sums from which linreg_merge fits a linear regression';

CREATE FUNCTION pgfit_accumulate_final(internal) RETURNS linreg_partial
	AS 'MODULE_PATHNAME', 'accumulate_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_accumulate_final(internal) IS 'aggregate final function';

@for form
CREATE FUNCTION pgfit_accumulate_transition(internal, ${form.types}) RETURNS internal
	AS 'MODULE_PATHNAME', 'accumulate_${form.shape}_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE
	COST ${form.cost};
COMMENT ON FUNCTION pgfit_accumulate_transition(internal, ${form.types})
	IS 'aggregate transition function';
CREATE AGGREGATE linreg_accumulate(${form}) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	MSFUNC = pgfit_accumulate_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_accumulate_final,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_accumulate(${form.types})
	IS 'sum ${form.shape}s up for linreg_merge';
@end

@since 0.2.0
@for prefix, form
ALTER FUNCTION pgfit_${prefix}_transition(internal, ${form.types}) SUPPORT pgfit_support;
@end
@for form
ALTER FUNCTION pgfit_accumulate_transition(internal, ${form.types}) SUPPORT pgfit_support;
@end
@end

CREATE FUNCTION pgfit_merge_transition(internal, linreg_partial) RETURNS internal
	AS 'MODULE_PATHNAME', 'merge_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION pgfit_merge_transition(internal, linreg_partial)
	IS 'aggregate transition function';
@since 0.2.0
CREATE FUNCTION pgfit_inverse(internal, linreg_partial) RETURNS internal
	AS 'MODULE_PATHNAME', 'window_inverse' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_inverse(internal, linreg_partial)
	IS 'aggregate inverse transition function';
@end
CREATE AGGREGATE linreg_merge(partial linreg_partial) (
	SFUNC = pgfit_merge_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	MSFUNC = pgfit_merge_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_linreg_final,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_merge(linreg_partial)
	IS 'fit a linear regression to all the rows of some partials';
