/*
 * remake.c
 *	  The functions that make a model without a fit: from another model, or from coefficients.
 */
#include "postgres.h"

#include "call/calls.h"
#include "call/results.h"
#include "model/averages.h"
#include "model/import.h"

PG_FUNCTION_INFO_V1(pgfit_set);
PG_FUNCTION_INFO_V1(pgfit_from_coefficients);

/* _set(model, options): return the model with another design, and every other field as it was. */
Datum
pgfit_set(PG_FUNCTION_ARGS)
{
	ModelFields fields;

	model_take_apart(PG_GETARG_HEAPTUPLEHEADER(0), &fields);
	fields.values[FIELD_DESIGN] = PointerGetDatum(
		design_with_rules(model_read_fields(&fields, true, NULL), call_argument_json(fcinfo, 1)));
	return model_put_together(&fields, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* _from_coefficients(coefficients, options): return a model of the function's result type. */
Datum
pgfit_from_coefficients(PG_FUNCTION_ARGS)
{
	TupleDesc descriptor = result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra);
	const Model *model = model_import(call_argument_json(fcinfo, 0), call_argument_json(fcinfo, 1),
									  model_type_family(descriptor));

	return model_write(model_writer_create(descriptor->tdtypeid, CurrentMemoryContext), model,
					   CurrentMemoryContext);
}
