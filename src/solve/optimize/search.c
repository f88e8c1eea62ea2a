/*
 * search.c
 *	  Choosing a penalty by cross-validation.
 *
 * The rows are in the order of a hash of their values, and are dealt to the folds in turn.  Each
 * fold is fitted along a falling grid of penalties, each fit starting from the last.  The objective
 * scales a fold's loss up to the weight of all the rows, so a penalty means the same in both.
 *
 * If the held-out loss is still falling at an end of the grid, the grid moves that way and the
 * search is repeated.  The fit keeps the last grid's curve.
 */
#include "solve/optimize/search.h"

#include <string.h>

/*
 * The most steps for one penalty.  Each fit starts beside its solution, and one that stops short
 * only blurs one point of the curve.
 */
#define PATH_ITERATIONS 50

/*
 * An error of this many standard errors is lost in the noise of a held-out loss.  It is allowed
 * where a pass takes more than DEAR_PASS nanoseconds.
 */
#define DEAR_PRECISION 0.3
#define DEAR_PASS 3e5

/*
 * A grid that moves overlaps the old one by this many points, so that it shows both sides of a
 * minimum.
 */
#define KEPT_POINTS 5

/* Each move covers at least three powers of ten, so these exhaust the digits of float8. */
#define MAX_MOVES 6

/*
 * The loss is still falling if the grid's last step gained MATERIAL_SHARE of it.  If the dispersion
 * is fixed, the step must also gain MATERIAL_LIKELIHOOD in log-likelihood over all the rows,
 * because on separated data the loss tends to zero and the fraction never becomes small.
 */
#define MATERIAL_SHARE 1e-4
#define MATERIAL_LIKELIHOOD 0.01

/* The penalties fall geometrically from one to the other. */
typedef struct Grid
{
	double top;
	double bottom;
} Grid;

static void
set_searched_penalty(Problem *problem, double penalty)
{
	const FitOptions *options = problem->options;

	problem_set_penalty(problem, options->search == SEARCH_L1 ? penalty : options->l1,
						options->search == SEARCH_L2 ? penalty : options->l2);
}

/*
 * A grid from a penalty that leaves next to nothing of the model to one that barely touches it.
 * For L1 the top is the steepest gradient at the null model, which is the least penalty that keeps
 * every coefficient at zero.  For L2 the ends are multiples of the terms' sums of squares, which
 * stand in for the Hessian's diagonal.
 */
static Grid
first_grid(Newton *newton)
{
	const Problem *problem = newton->problem;
	double curvature = problem->data->weight * problem->scales.variance;
	double steepest = 0;
	double widest = 0;
	double narrowest = INFINITY;

	newton->objective->evaluate(newton->objective, newton->parameters, newton->gradient, NULL);
	for (int i = 0; i < problem->nparameters; i++)
	{
		int term = i % problem->nterms;
		double scale = problem_scale(problem, term);

		/* Without an intercept, a term's mean has an effect too. */
		double spread =
			hypot(problem->sd[term], problem->options->intercept ? 0 : problem->mean[term]);

		if (term == 0 || problem->fixed[i])
			continue;
		steepest = GREATER(steepest, fabs(newton->gradient[i]) / scale);
		widest = GREATER(widest, spread / scale);
		narrowest = LESSER(narrowest, (problem->sd[term] > 0 ? problem->sd[term] : spread) / scale);
	}

	if (steepest == 0)
		return (Grid){1, 1};
	if (problem->options->search == SEARCH_L1)
		return (Grid){steepest, 1e-4 * steepest * narrowest / widest};
	return (Grid){1e2 * curvature * widest * widest, 1e-6 * curvature * narrowest * narrowest};
}

/* The penalty at a point of the grid, or of its continuation beyond either end. */
static double
grid_point(Grid grid, int point)
{
	int exponent;
	double mantissa =
		frexp(grid.top * pow(grid.bottom / grid.top, point / (SEARCH_POINTS - 1.0)), &exponent);

	/*
	 * Round to float4's precision, so that the rounding of sums, which varies with the number of
	 * threads, does not show in the chosen penalty.
	 */
	return ldexp((float) mantissa, exponent);
}

/* Fit each penalty in turn, keeping its held-out loss, and the parameters at one point. */
static void
follow_path(Newton *newton, SearchPlace place, const double *penalties, double *losses,
			int kept_point, double *kept)
{
	Objective *objective = newton->objective;
	size_t count = newton->problem->nparameters;
	NewtonGoal goal = {.precision =
						   objective->gradient_cost > DEAR_PASS ? DEAR_PRECISION : NEWTON_ROUGH,
					   .max_iter = PATH_ITERATIONS};

	/*
	 * A run measures precision in standard errors for the number of rows.  If weights are counts,
	 * the true errors are those for the number of observations.
	 */
	goal.precision *=
		sqrt((double) newton->problem->data->nrows / newton->problem->fit->statistics.observations);
	symmetric_free(&newton->hessian);
	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		place.point = i + 1;
		place.penalty = penalties[i];
		host_search_progress(place);
		set_searched_penalty(newton->problem, penalties[i]);
		newton_run(newton, &goal);
		if (i == kept_point)
			memcpy(kept, newton->parameters, count * sizeof(double));

		/* A run does not evaluate its last step, but the next begins by doing so. */
		if (i > 0)
			losses[i - 1] = newton->held_out_at_start;
	}
	objective->evaluate(objective, newton->parameters, newton->gradient, NULL);
	losses[SEARCH_POINTS - 1] = objective->held_out_loss;
}

/* Of points that tie, the best is the one with the greatest penalty. */
static int
best_point(const PenaltySearch *search)
{
	int best = 0;

	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		if (search->losses[i] < search->losses[best] * (1 - 1e-12))
			best = i;
	}
	return best;
}

/*
 * Fill in the search's curve for its penalties, and return the best point.  Each fold starts from
 * the parameters "start".  "kept" gets the last one's solution for the penalty that the others
 * found best.
 */
static int
cross_validate(Newton *newton, PenaltySearch *search, const double *start, double *kept)
{
	const Problem *problem = newton->problem;
	Objective *objective = newton->objective;
	int nfolds = (int) LESSER(problem->options->folds, ceil(problem->fit->statistics.observations));
	double weight = 0;
	int best = 0;

	for (int fold = 0; fold < nfolds && nfolds > 1; fold++)
	{
		SearchPlace place = {.fold = fold + 1, .nfolds = nfolds, .npoints = SEARCH_POINTS};
		double losses[SEARCH_POINTS];

		objective->hold_out(objective, fold, nfolds);
		memcpy(newton->parameters, start, problem->nparameters * sizeof(double));
		follow_path(newton, place, search->penalties, losses, best, kept);

		/* West's update of a weighted mean and sum of squares.  Rounding can leave a fold empty. */
		for (int i = 0; i < SEARCH_POINTS && objective->held_out_weight > 0; i++)
		{
			double share = objective->held_out_weight / (weight + objective->held_out_weight);
			double difference = losses[i] / objective->held_out_weight - search->losses[i];

			search->losses[i] += share * difference;
			search->std_errs[i] += weight * share * difference * difference;
		}
		weight += objective->held_out_weight;
		best = best_point(search);
	}
	objective->hold_out(objective, 0, 0);
	host_search_progress((SearchPlace){0});

	for (int i = 0; i < SEARCH_POINTS && nfolds > 1; i++)
		search->std_errs[i] = sqrt(search->std_errs[i] / weight / (nfolds - 1));
	return best;
}

/* Returns -1 if the loss is still falling at the top of the grid, 1 if at the bottom, else 0. */
static int
falling_end(const Problem *problem, const PenaltySearch *search, int best)
{
	int end = (best == SEARCH_POINTS - 1) - (best == 0);
	double fall = search->losses[best - end] - search->losses[best];

	if (!problem->options->family->has_dispersion &&
		fall * problem->fit->statistics.observations < MATERIAL_LIKELIHOOD)
		return 0;
	return fall > MATERIAL_SHARE * search->losses[best] ? end : 0;
}

/*
 * Starting from the null model, record the search in the fit, set the problem's penalty to the
 * best, and leave the parameters near its solution.
 */
void
search_penalty(Newton *newton)
{
	Problem *problem = newton->problem;
	PenaltySearch *search = ALLOCATE(PenaltySearch, 1);
	size_t count = problem->nparameters;
	double *start = ALLOCATE(double, count);
	double *kept = ALLOCATE(double, count);
	Grid grid = first_grid(newton);
	int first_point = 0;
	int best;

	memcpy(start, newton->parameters, count * sizeof(double));
	for (int nmoves = 0;; nmoves++)
	{
		int end;

		*search = (PenaltySearch){0};
		for (int i = 0; i < SEARCH_POINTS; i++)
			search->penalties[i] = grid_point(grid, first_point + i);
		best = cross_validate(newton, search, start, kept);
		end = falling_end(problem, search, best);

		/*
		 * The first grid's top L1 penalty leaves nothing of the model, and so does the top L2
		 * penalty after one move upwards.
		 */
		if (end < 0 && (nmoves > 0 || problem->options->search == SEARCH_L1))
			break;
		if (end == 0 || first_point < 0 || nmoves == MAX_MOVES)
			break;
		first_point += end * (SEARCH_POINTS - KEPT_POINTS);
	}

	search->chosen = search->penalties[best];
	problem->fit->search = search;
	set_searched_penalty(problem, search->chosen);
	memcpy(newton->parameters, kept, count * sizeof(double));
	symmetric_free(&newton->hessian);
}
