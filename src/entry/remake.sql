-- Models that no fit made.

@since 0.2.0
@for prefix, document
CREATE FUNCTION ${prefix}_set(model ${prefix}_model, options ${document}) RETURNS ${prefix}_model
	AS 'MODULE_PATHNAME', 'pgfit_set' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION ${prefix}_set(${prefix}_model, ${document})
	IS 'the model with other rules for unseen levels and missing values';

CREATE FUNCTION ${prefix}_from_coefficients(coefficients ${document}, options ${document} DEFAULT '{}')
	RETURNS ${prefix}_model
	AS 'MODULE_PATHNAME', 'pgfit_from_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION ${prefix}_from_coefficients(${document}, ${document})
	IS 'a ${prefix.regression} that was trained elsewhere';
@end
@end
