/*
 * sharded.c
 *	  Training on sharded tables, and the functions that this runs on each shard.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "shard/answer.h"
#include "shard/coordinator.h"
#include "shard/row.h"
#include "solve/family/table.h"
#include "train/partial.h"

PG_FUNCTION_INFO_V1(logreg_train_sharded);
PG_FUNCTION_INFO_V1(linreg_fit_sharded);
PG_FUNCTION_INFO_V1(glm_fit_sharded);
PG_FUNCTION_INFO_V1(answer_transition);
PG_FUNCTION_INFO_V1(answer_final);
PG_FUNCTION_INFO_V1(pgfit_row);

/* Lock a table or a view until the end of the transaction, and return its columns. */
static Columns
columns_of_table(Oid table)
{
	Oid type;

	LockRelationOid(table, AccessShareLock);
	type = get_rel_type_id(table);
	if (!OidIsValid(type))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("source is not a table or a view"),
				errhint("Pass the name of the table that holds the training rows."));
	return columns_of_row(type, -1);
}

/* Fit a model of this family to the arguments (source, formula [, options]). */
static Datum
fit_sharded(FunctionCallInfo fcinfo, const Family *family)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	ModelWriter *writer;
	const Spec *spec;
	Datum model = 0;

	SPI_connect();
	spec = spec_create(family, text_to_cstring(PG_GETARG_TEXT_PP(1)),
					   PG_NARGS() > 2 ? PG_GETARG_JSONB_P(2) : NULL,
					   columns_of_table(PG_GETARG_OID(0)));
	partial_require_options(spec, "a sharded fit");
	writer = model_writer_create(get_func_rettype(flinfo->fn_oid), CurrentMemoryContext);
	if (coordinator_fit(engine_open(PG_GETARG_OID(0), spec, get_func_namespace(flinfo->fn_oid)),
						spec, writer, &model))
		model = SPI_datumTransfer(model, false, -1);
	else
		fcinfo->isnull = true;
	SPI_finish();
	return model;
}

/* logreg_train_sharded(source, formula [, options]): return the model, or NULL for no rows. */
Datum
logreg_train_sharded(PG_FUNCTION_ARGS)
{
	return fit_sharded(fcinfo, &family_logistic);
}

/* linreg_fit_sharded(source, formula [, options]): return the model, or NULL for no rows. */
Datum
linreg_fit_sharded(PG_FUNCTION_ARGS)
{
	return fit_sharded(fcinfo, &family_linear);
}

/* glm_fit_sharded(source, formula, options): return the model, or NULL for no rows. */
Datum
glm_fit_sharded(PG_FUNCTION_ARGS)
{
	return fit_sharded(fcinfo, &family_poisson);
}

/* The transition function of pgfit_answer, the aggregate with which a shard answers a request. */
Datum
answer_transition(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(answer_add_row(fcinfo));
}

/* The final function of pgfit_answer.  It frees the state, so it is declared READ_WRITE. */
Datum
answer_final(PG_FUNCTION_ARGS)
{
	bytea *answer = answer_finish((Answer *) PG_GETARG_POINTER(0));

	if (!answer)
		PG_RETURN_NULL();
	PG_RETURN_BYTEA_P(answer);
}

/* pgfit_row(names, columns...): return a record of the columns, with those names; see row.c. */
Datum
pgfit_row(PG_FUNCTION_ARGS)
{
	return row_of_arguments(fcinfo);
}
