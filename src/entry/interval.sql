-- Scoring with an interval.

CREATE TYPE pgfit_interval AS (fit float8, low float8, high float8);
COMMENT ON TYPE pgfit_interval IS 'a score and its bounds';

@for prefix, input
CREATE FUNCTION ${prefix}_interval(model ${prefix}_model, x ${input},
	level float8 DEFAULT '0.95'${prefix.interval_arguments})
	RETURNS pgfit_interval
	AS 'MODULE_PATHNAME', '${prefix.scoring}_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ${prefix}_interval(${prefix}_model, ${input}, float8${prefix.interval_types})
	IS '${prefix.interval_of} and its bounds';
@end
