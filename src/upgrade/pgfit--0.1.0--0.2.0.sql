-- Bring a database from 0.1.0 to 0.2.0.  Afterwards its catalog equals that of a fresh install.

\echo Use "ALTER EXTENSION pgfit UPDATE TO '0.2.0'" to load this file. \quit

DROP FUNCTION pgfit_scanned_row(internal);
ALTER FUNCTION pgfit_options_support(internal) RENAME TO pgfit_support;
CREATE OR REPLACE FUNCTION pgfit_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'planner_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

@added 0.2.0

-- The aggregates can take rows out of a window's frame.
@for prefix, form
CREATE OR REPLACE AGGREGATE ${prefix.fit}(${form}) (
	SFUNC = pgfit_${prefix}_transition, STYPE = internal, SSPACE = 512,
	${prefix.partial_aggregation}
	MSFUNC = pgfit_${prefix}_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_${prefix}_final,
	FINALFUNC = pgfit_${prefix}_final, PARALLEL = SAFE);
@end
@for form
CREATE OR REPLACE AGGREGATE linreg_accumulate(${form}) (
	SFUNC = pgfit_accumulate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	MSFUNC = pgfit_accumulate_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_accumulate_final,
	FINALFUNC = pgfit_accumulate_final, PARALLEL = SAFE);
@end
CREATE OR REPLACE AGGREGATE linreg_merge(partial linreg_partial) (
	SFUNC = pgfit_merge_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_combine, SERIALFUNC = pgfit_serialize, DESERIALFUNC = pgfit_deserialize,
	MSFUNC = pgfit_merge_transition, MINVFUNC = pgfit_inverse, MSTYPE = internal,
	MFINALFUNC = pgfit_linreg_final,
	FINALFUNC = pgfit_linreg_final, PARALLEL = SAFE);

-- Evaluation can be split among processes.  Replacing the aggregates keeps the views that use them.
@for prefix, labelled
CREATE OR REPLACE AGGREGATE ${prefix}_evaluate(model ${prefix}_model, ${labelled}) (
	SFUNC = pgfit_${prefix}_evaluate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_evaluate_combine,
	SERIALFUNC = pgfit_evaluate_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_${prefix}_evaluate_final, PARALLEL = SAFE);
@end

@for prefix
COMMENT ON FUNCTION ${prefix}_plot(${prefix}_model, text) IS 'SVG plot: effects, importance, coefficients, loss or cv';
@end
