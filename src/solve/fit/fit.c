/*
 * fit.c
 *	  The numerical core's entry point: options and data go in, and a fit with a status comes out.
 */
#include "solve/fit/fit.h"

#include "solve/fit/least_squares.h"
#include "solve/fit/max_likelihood.h"

/*
 * Fit a model to at least one row.  Trouble with the data is never an error here: it shows in the
 * fit's status or its tiny_term.  The fit, and much else, is left in the host's memory.
 */
Fit *
fit_run(const FitOptions *options, const FitData *data)
{
	INVARIANT(data->nrows > 0 && data->weight > 0);
	INVARIANT(family_has_classes(options->family) ? data->nclasses >= 2 : data->nclasses == 0);
	return options->family->least_squares && !data->is_sparse ? fit_least_squares(options, data)
															  : fit_max_likelihood(options, data);
}
