-- Testing a model.

@since 0.2.0
@for prefix
CREATE FUNCTION ${prefix}_anova(model ${prefix}_model)
	RETURNS TABLE (variable text, test text, statistic float8, df float8, df_residual float8,
		p_value float8, note text)
	AS 'MODULE_PATHNAME', 'pgfit_anova' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_anova(${prefix}_model) IS 'a type II Wald test of each variable';

CREATE FUNCTION ${prefix}_compare(smaller ${prefix}_model, larger ${prefix}_model,
	OUT test text, OUT statistic float8, OUT df float8, OUT df_residual float8, OUT p_value float8,
	OUT aic_smaller float8, OUT aic_larger float8, OUT note text)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_compare' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_compare(${prefix}_model, ${prefix}_model) IS 'the test of a model against a larger one';

CREATE FUNCTION ${prefix}_vcov(model ${prefix}_model)
	RETURNS TABLE (term text, other_term text, covariance float8)
	AS 'MODULE_PATHNAME', 'pgfit_vcov' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 400;
COMMENT ON FUNCTION ${prefix}_vcov(${prefix}_model) IS 'the covariance of each pair of coefficients';

CREATE FUNCTION ${prefix}_vif(model ${prefix}_model)
	RETURNS TABLE (variable text, vif float8, df float8, std_err_factor float8, note text)
	AS 'MODULE_PATHNAME', 'pgfit_vif' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_vif(${prefix}_model) IS 'each variable''s variance inflation factor';
@end

@for prefix, document
CREATE FUNCTION ${prefix}_contrast(model ${prefix}_model, weights ${document}, level float8 DEFAULT '0.95',
	OUT estimate float8, OUT std_err float8, OUT statistic float8, OUT p_value float8,
	OUT conf_low float8, OUT conf_high float8, OUT note text)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_contrast' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_contrast(${prefix}_model, ${document}, float8) IS 'a weighted sum of coefficients, with its test and interval';
@end
@end
