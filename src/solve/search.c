/*
 * search.c
 *	  Choosing a penalty by cross-validation.
 *
 * The rows are in the order of a hash of their values, so a fold is every k-th row.  Each fold is
 * fitted along a falling grid of penalties, each fit starting from the last.  The objective scales
 * a fold's loss up to the weight of all the rows, so a penalty means the same in both.
 */
#include "solve/search.h"

#include <string.h>

#define PATH_ITERATIONS 50

/*
 * An error of this many standard errors is lost in the noise of a held-out loss.  It is allowed
 * where a pass takes more than DEAR_PASS nanoseconds.
 */
#define DEAR_PRECISION 0.3
#define DEAR_PASS 3e5

static void
set_searched_penalty(Problem *problem, double penalty)
{
	const FitOptions *options = problem->options;

	problem_set_penalty(problem, options->search == SEARCH_L1 ? penalty : options->l1,
						options->search == SEARCH_L2 ? penalty : options->l2);
}

/* From a penalty that leaves next to nothing of the model, to one that barely touches it. */
static void
lay_grid(Newton *newton, double *penalties)
{
	const Problem *problem = newton->problem;
	double steepest = 0;
	double widest = 0;
	double narrowest = INFINITY;
	double top, bottom;

	newton->objective->evaluate(newton->objective, newton->parameters, newton->gradient, NULL);
	for (int i = 0; i < problem->nparameters; i++)
	{
		int term = i % problem->nterms;
		double scale = problem_scale(problem, term);

		if (term == 0 || problem->fixed[i] || problem->sd[term] == 0)
			continue;
		steepest = GREATER(steepest, fabs(newton->gradient[i]) / scale);
		widest = GREATER(widest, problem->sd[term] / scale);
		narrowest = LESSER(narrowest, problem->sd[term] / scale);
	}

	if (steepest == 0)
		top = bottom = 1;
	else if (problem->options->search == SEARCH_L1)
	{
		top = steepest;
		bottom = 1e-4 * top * narrowest / widest;
	}
	else
	{
		top = 1e2 * problem->data->weight * widest * widest;
		bottom = 1e-6 * problem->data->weight * narrowest * narrowest;
	}

	/* Rounding to four bytes keeps the order of a sum from showing in the chosen value. */
	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		int exponent;
		double mantissa = frexp(top * pow(bottom / top, i / (SEARCH_POINTS - 1.0)), &exponent);

		penalties[i] = ldexp((float) mantissa, exponent);
	}
}

/* Fit each penalty in turn, keeping the parameters and the held-out loss. */
static void
follow_path(Newton *newton, const double *penalties, double *path, double *losses)
{
	Objective *objective = newton->objective;
	size_t count = newton->problem->nparameters;
	NewtonGoal goal = {.precision =
						   objective->gradient_cost > DEAR_PASS ? DEAR_PRECISION : NEWTON_ROUGH,
					   .max_iter = PATH_ITERATIONS};

	symmetric_free(&newton->hessian);
	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		set_searched_penalty(newton->problem, penalties[i]);
		newton_run(newton, &goal);
		memcpy(path + i * count, newton->parameters, count * sizeof(double));

		/* A run does not evaluate its last step, but the next begins by doing so. */
		if (i > 0)
			losses[i - 1] = newton->held_out_at_start;
	}
	objective->evaluate(objective, newton->parameters, newton->gradient, NULL);
	losses[SEARCH_POINTS - 1] = objective->held_out_loss;
}

/*
 * Starting from the null model, record the search in the fit, set the problem's penalty to the
 * best, and leave the parameters near its solution.
 */
void
search_penalty(Newton *newton)
{
	Problem *problem = newton->problem;
	Objective *objective = newton->objective;
	PenaltySearch *search = ALLOCATE(PenaltySearch, 1);
	int nfolds = (int) LESSER(problem->options->folds, problem->data->nrows);
	size_t count = problem->nparameters;
	double *start = ALLOCATE(double, count);
	double *path = ALLOCATE(double, (count * SEARCH_POINTS));
	double weight = 0;
	int best = 0;

	memcpy(start, newton->parameters, count * sizeof(double));
	lay_grid(newton, search->penalties);
	for (int fold = 0; fold < nfolds && nfolds > 1; fold++)
	{
		double losses[SEARCH_POINTS];

		objective->hold_out(objective, fold, nfolds);
		memcpy(newton->parameters, start, count * sizeof(double));
		follow_path(newton, search->penalties, path, losses);

		/* West's update of a weighted mean and sum of squares. */
		for (int i = 0; i < SEARCH_POINTS; i++)
		{
			double share = objective->held_out_weight / (weight + objective->held_out_weight);
			double difference = losses[i] / objective->held_out_weight - search->losses[i];

			search->losses[i] += share * difference;
			search->std_errs[i] += weight * share * difference * difference;
		}
		weight += objective->held_out_weight;
	}
	objective->hold_out(objective, 0, 0);

	for (int i = 0; i < SEARCH_POINTS && nfolds > 1; i++)
	{
		search->std_errs[i] = sqrt(search->std_errs[i] / weight / (nfolds - 1));
		if (search->losses[i] < search->losses[best] * (1 - 1e-12))
			best = i;
	}
	search->chosen = search->penalties[best];
	problem->fit->search = search;
	set_searched_penalty(problem, search->chosen);
	memcpy(newton->parameters, path + best * count, count * sizeof(double));
	symmetric_free(&newton->hessian);
}
