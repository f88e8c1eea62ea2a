-- Plots, as SVG documents.

CREATE FUNCTION logreg_plot(model logreg_model, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'model_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_plot(logreg_model, text) IS 'SVG plot: loss, coefficients or cv';
CREATE FUNCTION logreg_plot(evaluation logreg_evaluation, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'logreg_evaluation_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_plot(logreg_evaluation, text) IS 'SVG plot: roc, calibration or lift';

CREATE FUNCTION linreg_plot(model linreg_model, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'model_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_plot(linreg_model, text) IS 'SVG plot: loss, coefficients or cv';
CREATE FUNCTION linreg_plot(evaluation linreg_evaluation, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'linreg_evaluation_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_plot(linreg_evaluation, text) IS 'SVG plot: fit or residuals';
