-- A training row's residual and influence.

@since 0.2.0
CREATE TYPE pgfit_influence AS (
	fitted float8,
	residual float8,
	standardized float8,
	leverage float8,
	cooks_distance float8
);
COMMENT ON TYPE pgfit_influence IS 'a row''s residual, and its influence on the fit';

@define observation data record
	types = record
@define observation data jsonb
	types = jsonb
@define observation data json
	types = json
@define observation data text
	types = text
@define observation label anycompatible, features anyarray
	types = anycompatible, anyarray
@define observation label anycompatible, features anyarray, weight float8
	types = anycompatible, anyarray, float8

@for prefix, observation
CREATE FUNCTION ${prefix}_influence(model ${prefix}_model, ${observation})
	RETURNS pgfit_influence
	AS 'MODULE_PATHNAME', 'row_influence_measures' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_influence(${prefix}_model, ${observation.types})
	IS 'residuals, leverage and Cook''s distance';
@end
@end
