-- Average marginal effects.

@since 0.2.0
CREATE TYPE pgfit_margin AS (
	variable text,
	level text,
	reference text,
	estimate float8,
	std_err float8,
	statistic float8,
	p_value float8,
	conf_low float8,
	conf_high float8
);
COMMENT ON TYPE pgfit_margin IS 'an average slope, or a level''s average contrast';

-- Each parcel holds a model, so the COSTs keep a query with very many groups in one process.
CREATE FUNCTION pgfit_margins_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'margins_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pgfit_margins_combine(internal, internal) IS 'aggregate combine function';
CREATE FUNCTION pgfit_margins_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'margins_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pgfit_margins_serialize(internal) IS 'aggregate serial function';
CREATE FUNCTION pgfit_margins_final(internal) RETURNS pgfit_margin[]
	AS 'MODULE_PATHNAME', 'margins_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_margins_final(internal) IS 'aggregate final function';

@for prefix
CREATE FUNCTION pgfit_${prefix}_margins_transition(internal, ${prefix}_model, "any") RETURNS internal
	AS 'MODULE_PATHNAME', 'margins_transition' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_${prefix}_margins_transition(internal, ${prefix}_model, "any")
	IS 'aggregate transition function';
CREATE AGGREGATE ${prefix}_margins(model ${prefix}_model, data "any") (
	SFUNC = pgfit_${prefix}_margins_transition, STYPE = internal, SSPACE = 4096,
	COMBINEFUNC = pgfit_margins_combine,
	SERIALFUNC = pgfit_margins_serialize, DESERIALFUNC = pgfit_parcel_deserialize,
	FINALFUNC = pgfit_margins_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE ${prefix}_margins(${prefix}_model, "any")
	IS 'average marginal effects on the ${prefix.score}';
@end
@end
