/*
 * shape.c
 *	  Estimating a family's shape by maximum likelihood.
 *
 * As in R's glm.nb(), the coefficients and the shape are improved in turn.  Their estimates are
 * nearly independent, so each round gains a few digits.  The shape is found by Newton's method on
 * its logarithm, within a bracket.
 */
#include "solve/fit/shape.h"

/*
 * Counts that vary no more than Poisson counts have an infinite theta.  At MOST_SHAPE times their
 * mean, the model is Poisson's to about eight digits.
 */
#define LEAST_SHAPE 1e-8
#define MOST_SHAPE 1e8

/* These are changes in the shape's logarithm. */
#define LONGEST_STEP 2
#define CLOSE_STEP 0.01 /* Newton's next step would be about the square of this */
#define SETTLED_STEP 1e-9

#define MOST_STEPS 60
#define MOST_ROUNDS 50

/*
 * Move the problem's shape near to its best for these parameters, and return how far its logarithm
 * went.  The fit gets the shape and its standard error.
 */
double
shape_improve(Problem *problem, const double *parameters)
{
	Source *source = problem->data->source;
	double start = log(problem->shape);
	double most = log(MOST_SHAPE * fmin(fmax(problem->mean_response, 1), 1e20));
	double low = -INFINITY, high = INFINITY;
	double position = start;

	for (int count = 0; count < MOST_STEPS; count++)
	{
		Pass pass = problem_pass(problem, PASS_SHAPE, parameters);
		PassResult result;
		double slope, curvature, next, step;

		source->run(source, &pass, &result);
		slope = problem->shape * result.shape.slope;
		curvature = problem->shape * problem->shape * result.shape.curvature + slope;
		if (!isfinite(curvature))
			break;
		*(slope > 0 ? &low : &high) = position;
		step = curvature < 0 ? LESSER(fabs(slope / curvature), LONGEST_STEP) : LONGEST_STEP;
		next = position + (slope > 0 ? step : -step);
		if (next < low || next > high)
			next = (low + high) / 2;
		next = GREATER(LESSER(next, most), log(LEAST_SHAPE));

		step = fabs(next - position);
		position = next;
		problem->fit->shape = problem->shape = exp(position);
		problem->fit->shape_std_err = position < most ? sqrt(-1 / result.shape.curvature) : NAN;
		if (step < CLOSE_STEP)
			break;
	}
	return fabs(position - start);
}

/*
 * If the fit estimates its shape, bring that to its best, and leave the parameters near theirs.
 * "goal" is that of the run which is to follow.  This stops early if a run does not converge.
 */
void
shape_settle(Newton *newton, const NewtonGoal *goal)
{
	NewtonGoal each = {
		.precision = NEWTON_ROUGH, .max_iter = goal->max_iter, .flattened = goal->flattened};

	for (int round = 0; round < MOST_ROUNDS && fit_estimates_shape(newton->problem->options);
		 round++)
	{
		double change;

		if (newton_run(newton, &each) != NEWTON_CONVERGED)
			return;
		change = shape_improve(newton->problem, newton->parameters);
		if (change < SETTLED_STEP && each.precision == goal->precision)
			return;
		each.precision = change < CLOSE_STEP ? goal->precision : NEWTON_ROUGH;
	}
}
