
@since 0.2.0
-- Stored scores depend on the names of columns and of enums' labels.

CREATE FUNCTION pgfit_guard_stored_scores() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'guard_stored_scores' LANGUAGE c;
COMMENT ON FUNCTION pgfit_guard_stored_scores() IS 'internal: the event trigger of this name';

CREATE EVENT TRIGGER pgfit_guard_stored_scores ON ddl_command_start
	WHEN TAG IN ('ALTER TYPE', 'ALTER TABLE', 'ALTER FOREIGN TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW')
	EXECUTE FUNCTION pgfit_guard_stored_scores();
COMMENT ON EVENT TRIGGER pgfit_guard_stored_scores IS 'refuses to change a name on which a stored score depends';

-- An index must stay right whatever session_replication_role is.
ALTER EVENT TRIGGER pgfit_guard_stored_scores ENABLE ALWAYS;
@end
