-- Plots, as SVG documents.

@for prefix
CREATE FUNCTION ${prefix}_plot(model ${prefix}_model, kind text) RETURNS text
	AS 'MODULE_PATHNAME', 'model_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_plot(${prefix}_model, text) IS 'SVG plot: effects, importance, coefficients, loss or cv';

CREATE FUNCTION ${prefix}_plot(evaluation ${prefix}_evaluation, kind text) RETURNS text
	AS 'MODULE_PATHNAME', '${prefix}_evaluation_plot' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_plot(${prefix}_evaluation, text) IS 'SVG plot: ${prefix.evaluation_plots}';
@end
