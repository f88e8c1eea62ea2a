-- Describing a model.

CREATE FUNCTION logreg_coefficients(model logreg_model, level float8 DEFAULT '0.95')
	RETURNS TABLE (term text, estimate float8, std_err float8, statistic float8, p_value float8,
		conf_low float8, conf_high float8, note text, class text, odds_ratio float8)
	AS 'MODULE_PATHNAME', 'pgfit_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION logreg_coefficients(logreg_model, float8) IS 'coefficients, tests and intervals';

CREATE FUNCTION linreg_coefficients(model linreg_model, level float8 DEFAULT '0.95')
	RETURNS TABLE (term text, estimate float8, std_err float8, statistic float8, p_value float8,
		conf_low float8, conf_high float8, note text)
	AS 'MODULE_PATHNAME', 'pgfit_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION linreg_coefficients(linreg_model, float8) IS 'coefficients, tests and intervals';

CREATE FUNCTION logreg_statistics(model logreg_model,
	OUT n bigint, OUT rank integer, OUT df_residual float8,
	OUT log_likelihood float8, OUT aic float8, OUT bic float8,
	OUT deviance float8, OUT null_deviance float8, OUT pseudo_r2 float8)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_statistics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_statistics(logreg_model) IS 'statistics of the fit';

CREATE FUNCTION linreg_statistics(model linreg_model,
	OUT n bigint, OUT rank integer, OUT df_residual float8,
	OUT log_likelihood float8, OUT aic float8, OUT bic float8,
	OUT r2 float8, OUT adjusted_r2 float8, OUT sigma float8,
	OUT f_statistic float8, OUT f_p_value float8)
	RETURNS record
	AS 'MODULE_PATHNAME', 'pgfit_statistics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_statistics(linreg_model) IS 'statistics of the fit';

CREATE FUNCTION logreg_summary(model logreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_summary(logreg_model) IS 'the fit, as text to read';

CREATE FUNCTION linreg_summary(model linreg_model)
	RETURNS text
	AS 'MODULE_PATHNAME', 'pgfit_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_summary(linreg_model) IS 'the fit, as text to read';
