/*
 * firth.c
 *	  Minimising the loss with Firth's penalty, which may have several minima.
 *
 * The objective is the loss minus log(det(H)) / 2, for the Hessian H (Firth 1993; Heinze and
 * Schemper 2002).
 *
 * The penalty rewards information, and a row gives information only while its probability is
 * moderate.  So an outlier makes two minima.  One "holds" the outlier: it keeps that row's score
 * near zero, at the expense of the other rows.  The other releases it.  Either may be the lower.
 * The null model holds every row and the maximum-likelihood fit releases all that it can, so the
 * search starts from both.  With several outliers the lowest minimum may hold only some.  So from
 * the second start, the search goes on to hold one more at a time, for as long as that lowers the
 * objective.
 *
 * Which minimum a run finds depends on its path.  The steps of a careful run do not depend on the
 * order of the rows or on how the terms are expressed, and so neither does the result.
 */
#include "solve/fit/firth.h"

#include <float.h>
#include <string.h>

#include "solve/fit/separation.h"
#include "solve/linalg/kernels.h"

/* If no row's score has a larger variance, no row has the leverage to make a second minimum. */
#define HARMLESS_VARIANCE 1

/*
 * How often release_outliers() may retreat towards the null model.  Each try but the first quarters
 * the margins, so these bring even 1e9 down to MARGIN_CERTAIN.
 */
#define START_TRIES 14

/* Each attempt to hold an outlier costs a run, so their number is bounded. */
#define MAX_HOLDS 16

/* Where a run ended. */
typedef struct Minimum
{
	double value;
	double *parameters;
	Fit fit; /* for the run's history */
} Minimum;

/* Run with the penalty, adding to the fit's history. */
static NewtonOutcome
descend(Newton *newton, Likelihood *likelihood, double precision)
{
	NewtonGoal goal = {precision, newton->problem->options->max_iter, .recorded = true};

	likelihood_configure(likelihood, 1, true);
	return newton_run(newton, &goal);
}

/* Evaluate with the penalty, which leaves the rows' leverages summarised in the likelihood. */
static double
survey(Newton *newton, Likelihood *likelihood)
{
	likelihood_configure(likelihood, 1, true);
	return newton->objective->evaluate(newton->objective, newton->parameters, newton->gradient,
									   NULL);
}

/*
 * From the maximum-likelihood fit in newton->parameters, go to the nearest minimum with the
 * penalty.  Returns false if there may be a lower one, or the run did not converge; then call
 * firth_search().
 */
bool
firth_correct(Newton *newton, Likelihood *likelihood)
{
	return descend(newton, likelihood, NEWTON_EXACT) == NEWTON_CONVERGED &&
		   likelihood->largest_variance <= HARMLESS_VARIANCE;
}

static double *
copy_parameters(const Newton *newton)
{
	size_t bytes = newton->problem->nparameters * sizeof(double);

	return memcpy(host_alloc(bytes), newton->parameters, bytes);
}

/* Descend just far enough to compare this minimum with others. */
static Minimum
find_minimum(Newton *newton, Likelihood *likelihood)
{
	newton->problem->fit->nhistory = 0;
	descend(newton, likelihood, NEWTON_ROUGH);
	return (Minimum){newton->value, copy_parameters(newton), *newton->problem->fit};
}

/* Is a minimum below another by more than the error that a rough run leaves? */
static bool
is_lower(const Newton *newton, const Minimum *found, const Minimum *old)
{
	double error = NEWTON_ROUGH * NEWTON_ROUGH * newton->objective->loss_unit;

	return found->value < old->value - error;
}

/*
 * Move most of the way from the null model to the maximum-likelihood fit.  That fit itself may
 * balance a level exactly between two far rows, which is a saddle of Firth's objective, and only
 * rounding would decide which way to leave it.  Under separation the penalty may be infinite there.
 */
static void
release_outliers(Newton *newton, Likelihood *likelihood, const double *null)
{
	NewtonGoal goal = {NEWTON_EXACT, DEFAULT_MAX_ITER, .flattened = separation_examine};
	int count = newton->problem->nparameters;

	memcpy(newton->parameters, null, count * sizeof(double));
	likelihood_configure(likelihood, 1, false);
	newton_run(newton, &goal);
	for (int tries = 0; tries < START_TRIES; tries++)
	{
		double share = tries == 0 ? 0.9 : 0.25;

		for (int i = 0; i < count; i++)
			newton->parameters[i] = null[i] + share * (newton->parameters[i] - null[i]);
		if (isfinite(survey(newton, likelihood)))
			break;
	}
}

/*
 * Bring the most promising outlier's score near zero, by the move that costs the other rows least.
 * Returns false if no row is worth it.
 */
static bool
hold_outlier(Newton *newton, Likelihood *likelihood)
{
	const Outlier *outlier = &likelihood->outlier;
	int count = newton->problem->nparameters;
	double *direction = newton->step;
	double change = INFINITY;
	int nmoves = 0;

	/* A move is accurate only to the rounding of its own size, so a huge score takes several. */
	while (fabs(change) * DBL_EPSILON > MARGIN_AT_REST && nmoves < MAX_HOLDS &&
		   isfinite(survey(newton, likelihood)) && outlier->gain > 0)
	{
		/* Stop short by more than that error, so as to stay on the row's own side. */
		change = outlier->change * (1 - 64 * DBL_EPSILON);
		factor_solve(likelihood->factor, outlier->terms, direction);
		kernels->axpy(count, change / kernels->dot(count, outlier->terms, direction), direction,
					  newton->parameters);
		nmoves++;
	}
	return nmoves > 0;
}

/*
 * From the null model, and with a careful objective, move to the lowest minimum that can be found.
 * The fit gets the history of the run that found it.
 */
NewtonOutcome
firth_search(Newton *newton, Likelihood *likelihood)
{
	const double *null = copy_parameters(newton);
	Minimum all_held = find_minimum(newton, likelihood);
	Minimum best;

	INVARIANT(newton->objective->careful);
	release_outliers(newton, likelihood, null);
	best = find_minimum(newton, likelihood);
	for (int nholds = 0; nholds < MAX_HOLDS && hold_outlier(newton, likelihood); nholds++)
	{
		Minimum next = find_minimum(newton, likelihood);

		if (!is_lower(newton, &next, &best))
			break;
		best = next;
	}

	if (!is_lower(newton, &best, &all_held))
		best = all_held;
	memcpy(newton->parameters, best.parameters, newton->problem->nparameters * sizeof(double));
	*newton->problem->fit = best.fit;
	return descend(newton, likelihood, NEWTON_EXACT);
}
