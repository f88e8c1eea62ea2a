-- Scoring with an interval.

CREATE TYPE pgfit_interval AS (fit float8, low float8, high float8);
COMMENT ON TYPE pgfit_interval IS 'a score and its bounds';

CREATE FUNCTION logreg_interval(model logreg_model, x anyarray, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, anyarray, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x record, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, record, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x jsonb, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, jsonb, float8) IS 'probability and its bounds';
CREATE FUNCTION logreg_interval(model logreg_model, x text, level float8 DEFAULT '0.95')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'logreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_interval(logreg_model, text, float8) IS 'probability and its bounds';

CREATE FUNCTION linreg_interval(model linreg_model, x anyarray,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, anyarray, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x record,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, record, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x jsonb,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, jsonb, float8, text) IS 'fitted value and its bounds';
CREATE FUNCTION linreg_interval(model linreg_model, x text,
	level float8 DEFAULT '0.95', kind text DEFAULT 'prediction')
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_interval(linreg_model, text, float8, text) IS 'fitted value and its bounds';
