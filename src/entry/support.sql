
-- For the planner.  It calls a function's support while it plans a query, which loads the library
-- in time for that query.  This support also marks the functions that may be given a table's rows
-- by src/plan/row_scan.c.  They must only read a row's columns, and never keep or return the row.

CREATE FUNCTION pgfit_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'planner_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

@since 0.2.0
COMMENT ON FUNCTION pgfit_support(internal) IS 'planner support';

@for prefix
ALTER FUNCTION ${prefix}_predict(${prefix}_model, record) SUPPORT pgfit_support;
ALTER FUNCTION ${prefix}_explain(${prefix}_model, record) SUPPORT pgfit_support;
ALTER FUNCTION ${prefix}_influence(${prefix}_model, record) SUPPORT pgfit_support;
ALTER FUNCTION pgfit_${prefix}_margins_transition(internal, ${prefix}_model, "any")
	SUPPORT pgfit_support;
ALTER FUNCTION ${prefix}_interval(${prefix}_model, record, float8${prefix.interval_types})
	SUPPORT pgfit_support;
@end
ALTER FUNCTION logreg_predict(logreg_model, record, anycompatible) SUPPORT pgfit_support;
ALTER FUNCTION logreg_explain(logreg_model, record, anycompatible) SUPPORT pgfit_support;
ALTER FUNCTION logreg_classify(logreg_model, record) SUPPORT pgfit_support;
ALTER FUNCTION logreg_classify(logreg_model, record, float8) SUPPORT pgfit_support;

@for prefix, labelled
ALTER FUNCTION pgfit_${prefix}_evaluate_transition(internal, ${prefix}_model, ${labelled.types})
	SUPPORT pgfit_support;
@end
@end
