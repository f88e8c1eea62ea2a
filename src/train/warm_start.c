/*
 * warm_start.c
 *	  The coefficients of a window's last fit, from which its next one starts.
 *
 * The terms of the two fits are counted, but not compared.  If one level has left the frame just as
 * another came, the start is a poor one, which costs steps and does not change the result.
 */
#include "postgres.h"

#include "train/warm_start.h"

/* Call fit_run() from the last fit's coefficients if they suit, and remember the new ones. */
Fit *
warm_start_run(WarmStart *start, const Spec *spec, const FitOptions *options, FitData *data)
{
	bool suits =
		start->spec == spec && start->nterms == data->nterms && start->nclasses == data->nclasses;
	Size bytes;
	Fit *fit;

	data->start = suits ? start->coef : NULL;
	fit = fit_run(options, data);

	/* The frame after a separated one is likely to be separated too, and would be fitted twice. */
	if (fit->status != FIT_CONVERGED || fit->tiny_term >= 0)
	{
		start->spec = NULL;
		return fit;
	}
	bytes = (Size) fit->nscores * data->nterms * sizeof(double);
	if (start->coef)
		pfree(start->coef);
	*start = (WarmStart){.context = start->context,
						 .spec = spec,
						 .nterms = data->nterms,
						 .nclasses = data->nclasses};
	start->coef = memcpy(MemoryContextAlloc(start->context, bytes), fit->coef, bytes);
	return fit;
}
