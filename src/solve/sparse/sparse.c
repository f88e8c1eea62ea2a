/*
 * sparse.c
 *	  Newton's method for a penalised fit, without a square matrix.
 *
 * This stands in for optimize/newton.c, so that the rest of a fit, with any search for its penalty
 * or its shape, is the same for both.  Each iteration takes the gradient for all the columns.
 * Under an L1 penalty it then narrows the Hessian to a working set: the columns that are not zero,
 * and those whose gradient says that they should not be.  So the test for convergence always sees
 * the optimality conditions of every term.
 *
 * conjugate.c finds each step, only as precisely as the last step's progress warrants.  The error
 * that is left, in standard errors, is estimated as the gradient's norm times the greatest ratio so
 * far of a step's length to its norm.  As in newton.c, a run converges only if its last step's
 * drift was small too.
 */
#include "solve/sparse/sparse.h"

#include <float.h>
#include <string.h>

#include "solve/optimize/line.h"
#include "solve/sparse/compact.h"
#include "solve/sparse/conjugate.h"
#include "solve/sparse/streamed.h"

/*
 * Conjugate gradients take as long for each further digit as for the first, so a run aims at no
 * smaller error than FINEST_PRECISION in all, or FINEST_EACH as a root mean square over the
 * parameters.
 */
#define FINEST_EACH 1e-8
#define FINEST_PRECISION 1e-7

/* A step always cuts the norm of its model's slope to this fraction, or less. */
#define LOOSEST_FORCING 0.25

/* Steps that are this short and have stopped shrinking are only rounding. */
#define NOISE_LENGTH 1e-5
#define NOISE_STEPS 3

/* With no more parameters than this, a square matrix is always quick enough. */
#define FEW_PARAMETERS 1000

/*
 * For comparing costs: about how many Hessians a dense fit takes, and how many products a sparse
 * one.  The second is generous, since it grows with the condition of the data.
 */
#define USUAL_HESSIANS 4
#define USUAL_PRODUCTS 400

/* A vector of parameters over the columns, with the objective there and its gradient. */
typedef struct Point
{
	double *parameters;
	double *gradient; /* with the L2 penalty, but not the L1 */
	double value;
} Point;

typedef struct Sparse
{
	Newton newton;
	Columns columns;
	SparseLoss *loss;
	Conjugate *conjugate;
	int count; /* the length of a vector over the columns */

	/* By column. */
	double *l1;
	double *l2;
	double *reach; /* in the objective's unit of score */

	/* The working set, and the step over its columns. */
	int nchosen;
	int *chosen;
	double *step;

	Point here;
	Point trial;
	double *last_start; /* in a search, where the last run began; else NULL */
} Sparse;

/* What is known about a step. */
typedef struct Step
{
	double gain;   /* the fall in the objective, if it were linear */
	double length; /* in standard errors */
	double drift;  /* the most that any one parameter changes a score */
} Step;

static double
count_parameters(const FitOptions *options, const FitData *data)
{
	return (double) data->nterms * family_count_scores(options->family, data->nclasses);
}

static bool
sparse_is_possible(const FitOptions *options, const FitData *data)
{
	return fit_is_penalized(options) && options->solver == SOLVER_AUTO && !options->firth &&
		   (data->nparts == 0 || !part_is_smooth(&data->parts[data->nparts - 1]));
}

/*
 * Is it worth opening the source, to ask sparse_is_faster()?  max_square is the greatest order that
 * a square matrix may have.
 */
bool
sparse_may_be_faster(const FitOptions *options, const FitData *data, int max_square)
{
	return sparse_is_possible(options, data) &&
		   count_parameters(options, data) > LESSER(max_square, FEW_PARAMETERS);
}

/* Should the sparse solver make this fit?  The data must have a source if it may be faster. */
bool
sparse_is_faster(const FitOptions *options, const FitData *data, int max_square)
{
	double size = count_parameters(options, data);
	double hessian, product;

	if (!sparse_may_be_faster(options, data, max_square))
		return false;
	if (size > max_square)
		return true;
	hessian = data->source->costs.products * hessian_count_parts(options->family, data->nclasses) +
			  2 * size * size + size * size * size / 100;
	product = data->source->costs.gradient * size / data->nterms + 4 * size;
	return USUAL_PRODUCTS * product <
		   (options->family->least_squares ? 1 : USUAL_HESSIANS) * hessian;
}

/* Set the objective at a point, and its gradient. */
static void
evaluate(Sparse *sparse, Point *point)
{
	int nscores = sparse->newton.problem->nscores;
	double loss = sparse->loss->evaluate(sparse->loss, point->parameters, point->gradient);
	DD penalty = dd_from(0);

	for (int i = 0, column = 0; i < sparse->count; column++)
	{
		for (int end = i + nscores; i < end; i++)
		{
			double parameter = point->parameters[i];
			double pull = sparse->l2[column] * parameter;
			DD sum;

			if (parameter == 0)
				continue;
			point->gradient[i] += pull;
			sum = dd_sum(penalty.hi, pull * parameter / 2 + sparse->l1[column] * fabs(parameter));
			penalty = (DD){sum.hi, penalty.lo + sum.lo};
		}
	}
	point->value = loss + (penalty.hi + penalty.lo);
}

static bool
belongs_in_working_set(const Sparse *sparse, int column)
{
	int nscores = sparse->newton.problem->nscores;

	for (int i = column * nscores; i < (column + 1) * nscores; i++)
	{
		if (sparse->here.parameters[i] != 0 || fabs(sparse->here.gradient[i]) >= sparse->l1[column])
			return true;
	}
	return column == 0 || sparse->l1[column] == 0;
}

/* Choose the working set, and give conjugate.c its inputs.  Returns the gradient's norm. */
static double
begin_step(Sparse *sparse)
{
	Conjugate *conjugate = sparse->conjugate;
	int nscores = conjugate->nscores;
	int count = 0;

	sparse->nchosen = 0;
	for (int column = 0; column < sparse->columns.count; column++)
	{
		if (!belongs_in_working_set(sparse, column))
			continue;
		sparse->chosen[sparse->nchosen++] = column;
		for (int i = column * nscores; i < (column + 1) * nscores; i++, count++)
		{
			conjugate->point[count] = sparse->here.parameters[i];
			conjugate->slope[count] = sparse->here.gradient[i];
			conjugate->l1[count] = sparse->l1[column];
			conjugate->l2[count] = sparse->l2[column];
		}
	}
	conjugate->count = count;
	conjugate->has_l1 = sparse->newton.problem->has_l1;
	sparse->loss->focus(sparse->loss, sparse->chosen, sparse->nchosen, conjugate->diagonal);
	return conjugate_begin(conjugate);
}

/* Take the step from where conjugate.c has moved its point, and return its measures. */
static Step
end_step(Sparse *sparse)
{
	int nscores = sparse->conjugate->nscores;
	Step step = {0};

	for (int j = 0, at = 0; j < sparse->nchosen; j++)
	{
		int column = sparse->chosen[j];

		for (int i = column * nscores; i < (column + 1) * nscores; i++, at++)
		{
			double from = sparse->here.parameters[i];
			double by = sparse->step[at] = sparse->conjugate->point[at] - from;

			step.gain -= sparse->here.gradient[i] * by + sparse->l1[column] * l1_growth(from, by);
			step.drift = GREATER(step.drift, fabs(by) * sparse->reach[column]);
		}
	}
	step.gain = GREATER(step.gain, 0);
	step.length = sqrt(step.gain / sparse->newton.objective->loss_unit);
	return step;
}

/* The objective along the step, for a line search. */
typedef struct Probe
{
	Line line;
	Sparse *sparse;
} Probe;

static LinePoint
probe_step(Line *line, double fraction)
{
	Sparse *sparse = ((Probe *) line)->sparse;
	Point *trial = &sparse->trial;
	int nscores = sparse->conjugate->nscores;
	LinePoint point = {.fraction = fraction};

	memcpy(trial->parameters, sparse->here.parameters, sparse->count * sizeof(double));
	for (int j = 0, at = 0; j < sparse->nchosen; j++)
	{
		for (int i = sparse->chosen[j] * nscores, end = i + nscores; i < end; i++, at++)
			trial->parameters[i] += fraction * sparse->step[at];
	}
	evaluate(sparse, trial);
	point.value = trial->value;
	for (int j = 0, at = 0; j < sparse->nchosen; j++)
	{
		for (int i = sparse->chosen[j] * nscores, end = i + nscores; i < end; i++, at++)
			point.slope += l1_slope(trial->parameters[i], trial->gradient[i],
									sparse->l1[sparse->chosen[j]], sparse->step[at]);
	}
	return point;
}

/*
 * A change in the objective that may be only rounding.  Besides that of the sum, each score is
 * rounded in proportion to the intercept, which may be far larger than the residuals.
 */
static double
value_noise(const Sparse *sparse)
{
	const Objective *objective = sparse->newton.objective;
	double value = fabs(sparse->here.value) + objective->loss_unit;

	return 1e-13 * (value + objective->cancelled) +
		   4 * DBL_EPSILON * fabs(sparse->here.parameters[0]) / objective->score_unit *
			   sqrt(value * objective->cancelled);
}

static void
accept_trial(Sparse *sparse)
{
	Point left = sparse->here;

	sparse->here = sparse->trial;
	sparse->trial = left;
	sparse->newton.value = sparse->here.value;
}

/* Move along the step to a lower objective.  Returns false if there is none. */
static bool
take_step(Sparse *sparse, const Step *step)
{
	const Objective *objective = sparse->newton.objective;
	Probe probe = {{.probe = probe_step,
					.start = {0, sparse->here.value, -step->gain},
					.unit = objective->loss_unit,
					.noise = value_noise(sparse),
					.steep_slope = INFINITY,
					.has_exponential_walls = objective->is_steep,
					.has_barrier = objective->has_barrier},
				   sparse};
	LinePoint point = line_search(&probe.line);

	if (point.fraction == 0)
		return false;
	if (point.fraction != probe.line.last_fraction)
		probe_step(&probe.line, point.fraction);
	accept_trial(sparse);
	return true;
}

/*
 * Along a search's grid, the solution moves much as it did for the penalty before.  So repeat that
 * move if it lowers the objective, which saves about one iteration in three.
 */
static void
extrapolate(Sparse *sparse)
{
	bool has_l1 = sparse->newton.problem->has_l1;

	for (int i = 0; i < sparse->count; i++)
	{
		double now = sparse->here.parameters[i];
		double next = 2 * now - sparse->last_start[i];

		sparse->trial.parameters[i] =
			has_l1 && i >= sparse->conjugate->nscores && next * now <= 0 ? 0 : next;
		sparse->last_start[i] = now;
	}
	evaluate(sparse, &sparse->trial);
	if (sparse->trial.value < sparse->here.value)
		accept_trial(sparse);
	else
		evaluate(sparse, &sparse->here);
}

/* An inexact Hessian makes a run underestimate its error, so then it keeps to its goal. */
static double
choose_precision(const Sparse *sparse, const NewtonGoal *goal)
{
	if (sparse->newton.objective->inexact_hessian)
		return goal->precision;
	return fmax(goal->precision, fmax(FINEST_PRECISION, FINEST_EACH * sqrt(sparse->count)));
}

/*
 * The fraction to which a step must cut the norm.  Steps grow more precise as the optimum nears,
 * but not while they make little progress (Eisenstat and Walker 1996).
 */
static double
choose_forcing(double norm, double first_norm, double last_norm)
{
	double progress = norm / last_norm;

	return LESSER(LOOSEST_FORCING, GREATER(sqrt(norm / first_norm), progress * progress));
}

/* Iterate from sparse->here, which has been evaluated. */
static NewtonOutcome
iterate(Sparse *sparse, const NewtonGoal *goal)
{
	Newton *newton = &sparse->newton;
	const Problem *problem = newton->problem;
	double unit = sqrt(newton->objective->loss_unit);
	double precision = choose_precision(sparse, goal);
	bool is_quadratic = problem->options->family->least_squares;
	double length_per_norm = 0;
	double first_norm = 0;
	double last_norm = INFINITY;
	double least_length = INFINITY;
	int nnoisy = 0;
	Step step = {.drift = INFINITY};

	for (int iteration = goal->recorded ? problem->fit->nhistory : 1;; iteration++)
	{
		double norm = begin_step(sparse);
		double enough = length_per_norm > 0 ? precision / length_per_norm : 0;
		double forcing;

		if (norm == 0 || (norm <= enough && (is_quadratic || step.drift <= 1e4 * precision)))
			return NEWTON_CONVERGED;
		if (iteration > goal->max_iter || !isfinite(norm))
			return NEWTON_OUT_OF_STEPS;

		first_norm = GREATER(first_norm, norm);
		forcing = choose_forcing(norm, first_norm, last_norm);
		last_norm = norm;
		conjugate_solve(sparse->conjugate, norm,
						GREATER(forcing * norm, LESSER(enough / 2, norm / 2)));
		step = end_step(sparse);
		length_per_norm = GREATER(length_per_norm, GREATER(step.length / norm, 0.1 / unit));
		nnoisy = step.length < least_length * 0.9 ? 0 : nnoisy + 1;
		least_length = LESSER(least_length, step.length);

		if (step.gain == 0 || !take_step(sparse, &step))
			return newton_is_flat(newton, step.gain) ? NEWTON_CONVERGED : NEWTON_OUT_OF_STEPS;
		newton_record(newton, goal, iteration);
		if (newton_meets_user_tolerance(newton, goal, step.gain) ||
			(nnoisy >= NOISE_STEPS && step.length < NOISE_LENGTH))
			return NEWTON_CONVERGED;
	}
}

/* Newton.run().  It never ends in doubt, since there is no careful run to follow. */
static NewtonOutcome
run(Newton *newton, const NewtonGoal *goal)
{
	Sparse *sparse = (Sparse *) newton;
	const Problem *problem = newton->problem;
	const Columns *columns = &sparse->columns;
	NewtonOutcome outcome = NEWTON_OUT_OF_STEPS;

	for (int column = 0; column < columns->count; column++)
	{
		sparse->l1[column] = problem->l1[columns->terms[column]];
		sparse->l2[column] = problem->l2[columns->terms[column]] / columns->ncopies[column];
	}
	columns_gather(columns, problem, newton->parameters, sparse->here.parameters);
	evaluate(sparse, &sparse->here);
	newton->value = sparse->here.value;
	newton->held_out_at_start = newton->objective->held_out_loss;
	if (!goal->recorded || problem->fit->nhistory == 0)
		newton_record(newton, goal, 0);
	if (sparse->last_start && !goal->recorded)
		extrapolate(sparse);
	if (isfinite(newton->value))
		outcome = iterate(sparse, goal);
	columns_spread(columns, problem, sparse->here.parameters, newton->parameters);
	return outcome;
}

/*
 * As newton_create(), for the likelihood of a problem whose terms have been described and whose
 * constant terms have been fixed.  Of the result's vectors, only the parameters and the gradient
 * exist, and it has no factor.
 */
Newton *
sparse_newton_create(Likelihood *likelihood)
{
	Problem *problem = likelihood->problem;
	Sparse *sparse = ALLOCATE(Sparse, 1);
	size_t ncolumns, count;

	sparse->newton = (Newton){.problem = problem,
							  .objective = &likelihood->objective,
							  .run = run,
							  .parameters = ALLOCATE(double, problem->nparameters)};
	if (problem->options->search != SEARCH_NONE)
		sparse->newton.gradient = ALLOCATE(double, problem->nparameters);
	sparse->columns = columns_choose(problem);
	sparse->loss = compact_loss(likelihood, &sparse->columns);
	if (!sparse->loss)
		sparse->loss = streamed_loss(likelihood, &sparse->columns);
	sparse->conjugate = conjugate_create(sparse->loss, problem, sparse->columns.count);

	ncolumns = sparse->columns.count;
	count = ncolumns * problem->nscores;
	sparse->count = (int) count;
	sparse->last_start = problem->options->search != SEARCH_NONE ? ALLOCATE(double, count) : NULL;
	sparse->chosen = ALLOCATE(int, ncolumns);
	sparse->l1 = ALLOCATE(double, 3 * ncolumns + 5 * count);
	sparse->l2 = sparse->l1 + ncolumns;
	sparse->reach = sparse->l2 + ncolumns;
	sparse->step = sparse->reach + ncolumns;
	sparse->here = (Point){sparse->step + count, sparse->step + 2 * count, NAN};
	sparse->trial = (Point){sparse->step + 3 * count, sparse->step + 4 * count, NAN};
	for (size_t column = 0; column < ncolumns; column++)
		sparse->reach[column] =
			problem->reach[sparse->columns.terms[column]] / likelihood->objective.score_unit;
	return &sparse->newton;
}
