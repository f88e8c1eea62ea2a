-- Explaining a score.

@for prefix, input
CREATE FUNCTION ${prefix}_explain(model ${prefix}_model, x ${input})
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_explain(${prefix}_model, ${input}) IS 'parts of the score';
@end

@for input
CREATE FUNCTION logreg_explain(model logreg_model, x ${input}, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, ${input}, anycompatible) IS 'parts of a class''s score';
@end

-- Exporting a model as plain SQL.

@for prefix
CREATE FUNCTION ${prefix}_to_sql(model ${prefix}_model) RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_to_sql(${prefix}_model) IS 'SQL for the ${prefix.score}';
@end

CREATE FUNCTION logreg_to_sql(model logreg_model, class anycompatible) RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_to_sql(logreg_model, anycompatible) IS 'SQL for the probability of a class';
