
-- For the planner and the executor.

CREATE FUNCTION pgfit_scanned_row(internal) RETURNS record
	AS 'MODULE_PATHNAME', 'scanned_row' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pgfit_scanned_row(internal) IS 'internal: the row that a scan is on';

CREATE FUNCTION pgfit_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'options_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
@since 0.2.0
COMMENT ON FUNCTION pgfit_support(internal) IS 'planner support';
@end
