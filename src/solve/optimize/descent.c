/*
 * descent.c
 *	  Full-batch gradient descent and Adagrad.
 *
 * With the gradient g per unit of weight and the learning rate r, gradient descent moves each
 * coefficient by -r g.  Adagrad (Duchi, Hazan and Singer 2011) divides that by the root of the sum
 * of all that coefficient's g^2 so far.
 *
 * Unlike Newton's method, these depend on the units of the terms.  Each step is worked out in the
 * units that the user asked for, standardised or raw, and translated to the problem's parameters.
 * So the rows are never standardised themselves, and sparse rows stay sparse.
 */
#include "solve/optimize/descent.h"

#include "solve/linalg/kernels.h"

/* This keeps Adagrad from dividing by zero while a gradient has always been zero. */
#define ADAGRAD_EPSILON 1e-10

/*
 * A fit whose loss exceeds this many times the initial loss has diverged.  Stopping there
 * forestalls an overflow.
 */
#define BLOWN_UP 1e9

/*
 * Small steps also change the loss by little when the learning rate is too low.  Such a fit is
 * called stalled, not converged, if a Newton step would still gain this fraction of the null
 * model's loss.
 */
#define STALLED_GAP 1e-2

/* How far the problem's centre for a term lies above the origin that the descent sees. */
static double
shift_of(const Problem *problem, int term)
{
	bool centered = problem->options->standardize && problem->options->intercept;

	return problem->center[term] - (centered ? problem->mean[term] : 0);
}

/*
 * Take one step.  "squares" holds Adagrad's sums.  Moving a coefficient about the descent's origin
 * rather than the problem's centre moves the intercept too.
 */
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

/* Would a Newton step from here, which gains g' H^-1 g / 2, still gain much?  See STALLED_GAP. */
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
 * Descend from "parameters", leave the answer there, and set the fit's status and history.  The
 * fit's null deviance must be known.  Returns the final loss without its penalty.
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
