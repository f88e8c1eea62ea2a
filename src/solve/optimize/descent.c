/*
 * descent.c
 *	  Full-batch gradient descent and Adagrad.
 *
 * Unlike Newton's method, these depend on the units of the terms.  They step in the units that
 * the user asked for, standardised or raw, and translate to the problem's parameters for each
 * evaluation; so sparse rows stay sparse.
 */
#include "solve/optimize/descent.h"

#include "solve/linalg/kernels.h"

#define ADAGRAD_EPSILON 1e-10

/* The loss has blown up once it is this many times what it was at the start. */
#define BLOWN_UP 1e9

/* A fit has stalled if a Newton step would still gain this share of the null model's loss. */
#define STALLED_GAP 1e-2

/* How far the problem's centre for a term lies above the origin that the descent sees. */
static double
shift_of(const Problem *problem, int term)
{
	bool centered = problem->options->standardize && problem->options->intercept;

	return problem->center[term] - (centered ? problem->mean[term] : 0);
}

static void
take_step(const Problem *problem, const double *gradient, double *squares, double *parameters)
{
	const FitOptions *options = problem->options;

	for (int i = 0; i < problem->nparameters; i++)
	{
		int term = i % problem->nterms;
		double shift = term == 0 ? 0 : shift_of(problem, term);
		double scale = problem_scale(problem, term);
		double slope = (gradient[i] + shift * gradient[i - term]) / (scale * problem->data->weight);
		double move = -options->learning_rate * slope / scale;

		if (problem->fixed[i])
			continue;
		if (options->solver == SOLVER_ADAGRAD)
		{
			squares[i] += slope * slope;
			move /= sqrt(squares[i] + ADAGRAD_EPSILON);
		}
		parameters[i] += move;
		parameters[i - term] += shift * move;
	}
}

static bool
has_stalled(Problem *problem, Objective *objective, const double *parameters, double *gradient)
{
	const Fit *fit = problem->fit;
	Symmetric hessian = {0};
	FactorInput input = {.matrix = &hessian,
						 .order = problem->nparameters,
						 .ridge = problem->l2,
						 .fixed = problem->fixed};
	Factor *factor = factor_create(problem->nparameters);
	double *step = ALLOCATE(double, problem->nparameters);

	objective->evaluate(objective, parameters, gradient, &hessian);
	problem_penalize(problem, parameters, gradient);
	factor_damped(factor, &input);
	factor_solve(factor, gradient, step);
	return kernels->dot(problem->nparameters, gradient, step) >
		   STALLED_GAP * GREATER(fit->statistics.null_deviance, 1e-6 * problem->data->weight);
}

/*
 * Descend from zero, and set the fit's status; its null deviance must be known.  Returns the
 * final loss without its penalty.
 */
double
descent_run(Problem *problem, Objective *objective, double *parameters)
{
	const FitOptions *options = problem->options;
	Fit *fit = problem->fit;
	double *gradient = ALLOCATE(double, problem->nparameters);
	double *squares = ALLOCATE(double, problem->nparameters);

	for (;;)
	{
		double previous = fit->loss;
		double loss = objective->evaluate(objective, parameters, gradient, NULL);
		double value = loss + problem_penalize(problem, parameters, gradient);

		problem_record_loss(problem, isnan(value) ? INFINITY : value);
		if (fit->loss > BLOWN_UP * fit->history[0])
			fit->status = FIT_DIVERGED;
		else if (fit->iterations > 0 && options->tol > 0 &&
				 fabs(fit->loss - previous) <= options->tol)
			fit->status =
				has_stalled(problem, objective, parameters, gradient) ? FIT_STALLED : FIT_CONVERGED;
		else if (fit->iterations >= options->max_iter)
			fit->status =
				fit->loss > fit->history[0] * (1 + 1e-9) ? FIT_DIVERGED : FIT_ITERATION_LIMIT;
		else
		{
			take_step(problem, gradient, squares, parameters);
			continue;
		}
		return loss;
	}
}
