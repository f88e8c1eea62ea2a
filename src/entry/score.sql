-- Scoring.

@for prefix, input
CREATE FUNCTION ${prefix}_predict(model ${prefix}_model, x ${input}) RETURNS float8
	AS 'MODULE_PATHNAME', '${prefix.scoring}_predict' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_predict(${prefix}_model, ${input}) IS '${prefix.score}';
@end

@for input
CREATE FUNCTION logreg_predict(model logreg_model, x ${input}, class anycompatible) RETURNS float8
	AS 'MODULE_PATHNAME', 'logreg_predict_class' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_predict(logreg_model, ${input}, anycompatible) IS 'probability of a class';

CREATE FUNCTION logreg_classify(model logreg_model, x ${input}) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, ${input}) IS 'likeliest class';

CREATE FUNCTION logreg_classify(model logreg_model, x ${input}, threshold float8) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_classify' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_classify(logreg_model, ${input}, float8) IS 'class at a threshold';
@end
