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
