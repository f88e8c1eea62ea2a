-- Scoring.  An untyped literal or parameter resolves to the text form.

CREATE FUNCTION logreg_predict(model logreg_model, x anyarray) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, anyarray) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x record) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, record) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x jsonb) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, jsonb) IS 'probability of the positive class';
CREATE FUNCTION logreg_predict(model logreg_model, x text) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, text) IS 'probability of the positive class';

CREATE FUNCTION logreg_predict(model logreg_model, x anyarray, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, anyarray, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x record, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, record, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x jsonb, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, jsonb, anycompatible) IS 'probability of a class';
CREATE FUNCTION logreg_predict(model logreg_model, x text, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, text, anycompatible) IS 'probability of a class';

CREATE FUNCTION logreg_classify(model logreg_model, x anyarray) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, anyarray) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x record) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, record) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x jsonb) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, jsonb) IS 'likeliest class';
CREATE FUNCTION logreg_classify(model logreg_model, x text) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, text) IS 'likeliest class';

CREATE FUNCTION logreg_classify(model logreg_model, x anyarray, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, anyarray, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x record, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, record, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x jsonb, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, jsonb, float8) IS 'class at a threshold';
CREATE FUNCTION logreg_classify(model logreg_model, x text, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, text, float8) IS 'class at a threshold';

CREATE FUNCTION linreg_predict(model linreg_model, x anyarray) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, anyarray) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x record) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, record) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x jsonb) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, jsonb) IS 'fitted value';
CREATE FUNCTION linreg_predict(model linreg_model, x text) RETURNS float8
	AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_predict(linreg_model, text) IS 'fitted value';
