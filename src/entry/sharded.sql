-- Sharded tables.

@define sharded source regclass, formula text
@define sharded source regclass, formula text, options jsonb

@for prefix, sharded
CREATE FUNCTION ${prefix.fit}_sharded(${sharded}) RETURNS ${prefix}_model
	AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION ${prefix.fit}_sharded(${sharded})
	IS 'fit a ${prefix.regression}, leaving the rows on their shards';
@end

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
