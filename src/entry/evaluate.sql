-- Evaluation.  The arguments are "any" for the same reason as in training.

@define labelled data "any"
	types = "any"
	description = rows that hold their labels
@define labelled label "any", features "any"
	types = "any", "any"
	description = labels and features

@since 0.2.0
-- The COSTs keep a query with nearly as many groups as rows from being split among processes.
CREATE FUNCTION pgfit_evaluate_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'evaluate_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pgfit_evaluate_combine(internal, internal) IS 'aggregate combine function';
CREATE FUNCTION pgfit_evaluate_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'evaluate_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pgfit_evaluate_serialize(internal) IS 'aggregate serial function';
CREATE FUNCTION pgfit_parcel_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'parcel_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_parcel_deserialize(bytea, internal) IS 'aggregate deserial function';
@end

@for prefix
CREATE FUNCTION pgfit_${prefix}_evaluate_final(internal) RETURNS ${prefix}_evaluation
	AS 'MODULE_PATHNAME', '${prefix}_evaluate_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_evaluate_final(internal) IS 'aggregate final function';
@end

@for prefix, labelled
CREATE FUNCTION pgfit_${prefix}_evaluate_transition(internal, ${prefix}_model, ${labelled.types})
	RETURNS internal
	AS 'MODULE_PATHNAME', '${prefix}_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_evaluate_transition(internal, ${prefix}_model, ${labelled.types})
	IS 'aggregate transition function';
CREATE AGGREGATE ${prefix}_evaluate(model ${prefix}_model, ${labelled}) (
	SFUNC = pgfit_${prefix}_evaluate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_evaluate_combine,
	SERIALFUNC = pgfit_evaluate_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_${prefix}_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${prefix}_evaluate(${prefix}_model, ${labelled.types})
	IS 'measure a ${prefix.regression} on ${labelled.description}';
@end

@since 0.2.0
-- Options after a row need no declaration, since that call has the types of a label and features.
@for prefix
CREATE FUNCTION pgfit_${prefix}_evaluate_transition(internal, ${prefix}_model, "any", "any", "any")
	RETURNS internal
	AS 'MODULE_PATHNAME', '${prefix}_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_evaluate_transition(internal, ${prefix}_model, "any", "any", "any")
	IS 'aggregate transition function';
CREATE AGGREGATE ${prefix}_evaluate(model ${prefix}_model, label "any", features "any", options "any") (
	SFUNC = pgfit_${prefix}_evaluate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_evaluate_combine,
	SERIALFUNC = pgfit_evaluate_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_${prefix}_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${prefix}_evaluate(${prefix}_model, "any", "any", "any")
	IS 'measure a ${prefix.regression} on labels and features, with options';
@end

@define scored boolean
	prefix = logreg
	score = probability
@define scored float8
	prefix = logreg
	score = probability
@define scored double precision
	prefix = linreg
	score = fitted

@for scored
CREATE FUNCTION pgfit_${scored.score}_evaluate_transition(internal, ${scored}, float8) RETURNS internal
	AS 'MODULE_PATHNAME', '${scored.score}_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${scored.score}_evaluate_transition(internal, ${scored}, float8)
	IS 'aggregate transition function';
CREATE AGGREGATE ${scored.prefix}_evaluate(label ${scored}, ${scored.score} float8) (
	SFUNC = pgfit_${scored.score}_evaluate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_evaluate_combine,
	SERIALFUNC = pgfit_evaluate_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_${scored.prefix}_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${scored.prefix}_evaluate(${scored}, float8) IS 'measure scores from anywhere';
@end

-- Two untyped arguments would fit both (model, row) and (label, score).  PostgreSQL prefers text for
-- such arguments, so these declarations make the call mean (model, row).
@for prefix
CREATE FUNCTION pgfit_${prefix}_evaluate_transition(internal, text, text) RETURNS internal
	AS 'MODULE_PATHNAME', '${prefix}_evaluate_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_evaluate_transition(internal, text, text)
	IS 'aggregate transition function';
CREATE AGGREGATE ${prefix}_evaluate(model text, data text) (
	SFUNC = pgfit_${prefix}_evaluate_transition, STYPE = internal, SSPACE = 512,
	COMBINEFUNC = pgfit_evaluate_combine,
	SERIALFUNC = pgfit_evaluate_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_${prefix}_evaluate_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${prefix}_evaluate(text, text)
	IS 'measure a ${prefix.regression} that is given as text';
@end
@end
