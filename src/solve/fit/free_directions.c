/*
 * free_directions.c
 *	  The directions in which the data leave a fit's coefficients free, which intervals need.
 */
#include "solve/fit/free_directions.h"

#include <string.h>

/*
 * Fill in the direction that the dependent column at this position leaves free, and its tolerance;
 * see Fit.  The direction is the column's regression on the earlier ones, with -1 for itself.
 *
 * The column was found dependent because the norm of its residuals is below DEPENDENCE_TOLERANCE of
 * the columns that make it up.  No single training row's residual can be larger, so ten times that
 * is the tolerance.  Coefficients that are only rounding are cleared, or a row far out would
 * magnify them.
 */
static void
describe_free_direction(const Problem *problem, const Factor *factor, int position,
						double *direction)
{
	double mean_weight = problem->data->weight / (double) problem->data->nrows;
	double ingredients = 0;

	factor_regress(factor, position, direction);
	direction[factor->kept[position]] = -1;
	for (int term = 0; term < problem->nterms; term++)
		ingredients += fabs(direction[term]) * problem->norms[term];
	for (int term = 0; term < factor->kept[position]; term++)
	{
		if (fabs(direction[term]) * problem->norms[term] < DEPENDENCE_TOLERANCE / 10 * ingredients)
			direction[term] = 0;
	}
	direction[problem->nterms] = 10 * DEPENDENCE_TOLERANCE * ingredients / sqrt(mean_weight);
}

/*
 * Add to the fit the directions that a factor's dependent columns leave free, if the fit is to keep
 * its covariance.  The factor is of the design, or of the rows that are not separated.
 */
void
free_directions_note(Problem *problem, const Factor *factor)
{
	Fit *fit = problem->fit;
	size_t length = problem->nterms + 1;
	const double *earlier = fit->free_directions;

	if (!problem->options->covariance || problem->nscores > 1 || factor->rank == factor->size)
		return;
	fit->free_directions = ALLOCATE(double, (fit->nfree + factor->size - factor->rank) * length);
	if (earlier)
		memcpy(fit->free_directions, earlier, fit->nfree * length * sizeof(double));
	for (int position = 0; position < factor->size; position++)
	{
		if (factor->dependent[position])
			describe_free_direction(problem, factor, position,
									fit->free_directions + fit->nfree++ * length);
	}
}
