-- Explaining a score.

CREATE FUNCTION logreg_explain(model logreg_model, x anyarray)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, anyarray) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x record)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, record) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x jsonb)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, jsonb) IS 'parts of the score';
CREATE FUNCTION logreg_explain(model logreg_model, x text)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, text) IS 'parts of the score';

CREATE FUNCTION logreg_explain(model logreg_model, x anyarray, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, anyarray, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x record, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, record, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x jsonb, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, jsonb, anycompatible) IS 'parts of a class''s score';
CREATE FUNCTION logreg_explain(model logreg_model, x text, class anycompatible)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_explain(logreg_model, text, anycompatible) IS 'parts of a class''s score';

CREATE FUNCTION linreg_explain(model linreg_model, x anyarray)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, anyarray) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x record)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, record) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x jsonb)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, jsonb) IS 'parts of the score';
CREATE FUNCTION linreg_explain(model linreg_model, x text)
	RETURNS TABLE (term text, value float8, contribution float8)
	AS 'MODULE_PATHNAME', 'pgfit_explain' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_explain(linreg_model, text) IS 'parts of the score';

-- Exporting a model as plain SQL.

CREATE FUNCTION logreg_to_sql(model logreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_to_sql(logreg_model) IS 'SQL for the probability of the positive class';

CREATE FUNCTION logreg_to_sql(model logreg_model, class anycompatible)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_to_sql(logreg_model, anycompatible) IS 'SQL for the probability of a class';

CREATE FUNCTION linreg_to_sql(model linreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_to_sql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_to_sql(linreg_model) IS 'SQL for the fitted value';
