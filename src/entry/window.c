/*
 * window.c
 *	  The inverse transition function of the training aggregates.
 */
#include "postgres.h"

#include "call/site.h"

PG_FUNCTION_INFO_V1(window_inverse);

/*
 * Remove the oldest row from a window's frame, or return NULL to have the executor start again.
 * The other arguments repeat that row, which the state has no need of.
 */
Datum
window_inverse(PG_FUNCTION_ARGS)
{
	Training *training = (Training *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(0) || !training->window || !window_remove_row(training->window))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(training);
}
