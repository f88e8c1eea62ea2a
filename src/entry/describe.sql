-- Describing a model.

@for prefix
CREATE FUNCTION ${prefix}_coefficients(model ${prefix}_model, level float8 DEFAULT '0.95')
	RETURNS TABLE (term text, estimate float8, std_err float8, statistic float8, p_value float8,
		conf_low float8, conf_high float8, note text${prefix.coefficient_columns})
	AS 'MODULE_PATHNAME', 'pgfit_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_coefficients(${prefix}_model, float8) IS 'coefficients, tests and intervals';

CREATE FUNCTION ${prefix}_statistics(model ${prefix}_model,
	OUT n bigint, OUT rank integer, OUT df_residual float8,
	OUT log_likelihood float8, OUT aic float8, OUT bic float8,
	${prefix.statistics_columns})
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_statistics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_statistics(${prefix}_model) IS 'statistics of the fit';

CREATE FUNCTION ${prefix}_summary(model ${prefix}_model) RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_summary(${prefix}_model) IS 'the fit, as text to read';
@end

@since 0.2.0
@for prefix
CREATE FUNCTION ${prefix}_effects(model ${prefix}_model)
	RETURNS TABLE (variable text, level text, value float8, effect float8, std_err float8)
	AS 'MODULE_PATHNAME', 'pgfit_effects' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 200;
COMMENT ON FUNCTION ${prefix}_effects(${prefix}_model) IS 'curves, and the effects of levels and pairs';

CREATE FUNCTION ${prefix}_effects(model ${prefix}_model, variable text)
	RETURNS TABLE (variable text, level text, value float8, effect float8, std_err float8)
	AS 'MODULE_PATHNAME', 'pgfit_effects' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_effects(${prefix}_model, text) IS 'one variable''s curve or effects';

CREATE FUNCTION ${prefix}_importance(model ${prefix}_model)
	RETURNS TABLE (variable text, importance float8, df float8)
	AS 'MODULE_PATHNAME', 'pgfit_importance' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ${prefix}_importance(${prefix}_model) IS 'how much each variable matters';
@end
@end
