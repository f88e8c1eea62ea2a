/*
 * reml.c
 *	  The lambdas that maximise the restricted likelihood of a working problem.
 *
 * The penalty is a normal prior on the smooth terms.  Integrating all the coefficients out leaves
 * the restricted likelihood, and minus twice its logarithm is
 *
 *	  C = D / dispersion + log det(H + S) - log det(S)
 *
 * where D is twice the least penalised loss.  If the dispersion is estimated, the first term
 * becomes m log(D), for m observations beyond the plain terms.  That is the criterion of lme4
 * (Bates and others 2015) and of mgcv.
 *
 * C is minimised over the lambdas' logarithms by Newton's method, with the average information in
 * place of the second derivatives (Gilmour, Thompson and Cullis 1995).  Let V invert H + S, let P
 * be one shape's share of S, and let p = P b, and q the same for another shape.  Then
 *
 *	  slope		  = b' p / dispersion + trace(V P) - trace(S^-1 P)
 *	  information = p' (S^-1 - V) q / dispersion
 *
 * and an estimated dispersion takes (b' p) (b' q) / (m dispersion^2) from the information.
 */
#include "solve/smooth/reml.h"

#include <string.h>

#include "solve/linalg/kernels.h"

/*
 * The most that a step changes the logarithm of a lambda.  A lambda whose best value is infinite
 * moves by this much in each step.
 */
#define LONGEST_STEP 3

/*
 * C does not depend on the lambda of a part that the plain terms already span, as in g + s(g).  Its
 * slope and information are then both rounding, and only this much damping keeps their ratio from
 * moving the lambda, and with it the plain terms' errors.
 */
#define LEAST_DAMPING 1e-6

/* A change in a lambda's logarithm that is long enough to show C's own curvature. */
#define TELLING_STEP 0.1

/* The share of a curvature so found that is still allowed for after each further step. */
#define EXCESS_KEPT 0.8

/* Newton's method takes fewer than ten steps, unless C is too flat for them to matter. */
#define MOST_STEPS 40
#define MOST_HALVINGS 4

/* One lambda. */
typedef struct Knob
{
	Smooth *smooth;
	int shape;
	double lambda;	/* where the present step started */
	double slope;	/* there */
	double squares; /* b' p over the dispersion */
	double excess;	/* by how much the information has been seen to understate C's curvature */
	double *pull;	/* p, over the part's terms */
} Knob;

struct Reml
{
	Working *working;
	Symmetric penalized; /* H + S */
	Factor *factor;
	double *coef;
	double *scratch;

	/* These are by knob. */
	int nknobs;
	Knob *knobs;
	double *slopes;
	double *step;
	double *damping;
	bool *held;
	Symmetric information;
	Factor *information_factor;
};

/* Prepare for reml_run().  The working problem's Hessian and gradient may change between runs. */
Reml *
reml_create(Working *working)
{
	const Roughness *roughness = working->problem->roughness;
	Reml *reml = ALLOCATE(Reml, 1);
	int nterms = working->problem->nterms;

	reml->working = working;
	reml->penalized = symmetric_create(nterms, false);
	reml->factor = factor_create(nterms);
	reml->coef = ALLOCATE(double, nterms);
	reml->scratch = ALLOCATE(double, nterms);
	reml->knobs = ALLOCATE(Knob, roughness->count * MAX_SHAPES);
	for (Smooth *smooth = roughness->smooths; smooth < roughness->smooths + roughness->count;
		 smooth++)
	{
		for (int shape = 0; shape < smooth->nshapes; shape++)
			reml->knobs[reml->nknobs++] = (Knob){
				.smooth = smooth, .shape = shape, .pull = ALLOCATE(double, smooth->part->count)};
	}
	reml->slopes = ALLOCATE(double, reml->nknobs);
	reml->step = ALLOCATE(double, reml->nknobs);
	reml->damping = ALLOCATE(double, reml->nknobs);
	reml->held = ALLOCATE(bool, reml->nknobs);
	reml->information = symmetric_create(reml->nknobs, false);
	reml->information_factor = factor_create(reml->nknobs);
	return reml;
}

/* Free the matrices, which are all of its memory that is large. */
void
reml_free(Reml *reml)
{
	symmetric_free(&reml->penalized);
	factor_free(reml->factor);
}

/* Solve the working problem at the present lambdas, and return C. */
static double
evaluate(Reml *reml)
{
	Working *working = reml->working;
	const Problem *problem = working->problem;
	const Roughness *roughness = problem->roughness;
	int nterms = problem->nterms;
	FactorInput input = {&reml->penalized, nterms, NULL, problem->fixed, true};
	double *gradient = memcpy(reml->scratch, working->gradient, nterms * sizeof(double));
	double loss = working->loss + roughness_penalize(roughness, working->parameters, gradient);
	double criterion, gain;

	memcpy(reml->penalized.hi, working->hessian->hi, triangle(nterms) * sizeof(double));
	roughness_add_to(roughness, 1, &reml->penalized);
	factor_damped(reml->factor, &input);
	factor_solve(reml->factor, gradient, working->step);
	gain = kernels->dot(nterms, gradient, working->step);
	for (int term = 0; term < nterms; term++)
	{
		working->step[term] = -working->step[term];
		reml->coef[term] = working->parameters[term] + working->step[term];
	}
	working->curvature = gain - 2 * roughness_penalize(roughness, working->step, NULL);
	working_set_dispersion(working, loss - gain / 2);

	criterion = problem->options->family->has_dispersion
					? working_df(working) * log(roughness->dispersion)
					: (2 * loss - gain) / roughness->dispersion;
	criterion += factor_log_determinant(reml->factor);
	for (int s = 0; s < roughness->count; s++)
		criterion -= band_log_determinant(&roughness->smooths[s].factor);
	return criterion;
}

/*
 * Return a part's effective degrees of freedom, given V: its free terms less the trace of V S. This
 * leaves the elements of V that the trace needs in smooth->scratch.
 */
double
reml_count_df(Smooth *smooth, const Inverse *inverse)
{
	const Band *penalty = &smooth->penalty;
	int first = smooth->part->first;

	for (int i = 0; i < penalty->order; i++)
	{
		host_check_interrupts();
		for (int d = 0; d <= penalty->width; d++)
			band_column(&smooth->scratch, i)[d] =
				band_column(penalty, i)[d] != 0 ? inverse_element(inverse, first + i + d, first + i)
												: 0;
	}
	return fmax(penalty->order - (smooth->anchor >= 0) - band_trace(&smooth->scratch, penalty), 0);
}

/* Find the slopes, and with them each smooth part's degrees of freedom. */
static void
find_slopes(Reml *reml)
{
	const Problem *problem = reml->working->problem;
	double dispersion = problem->roughness->dispersion;
	Inverse inverse = inverse_create(reml->factor);

	for (int k = 0; k < reml->nknobs; k++)
	{
		Knob *knob = &reml->knobs[k];
		Smooth *smooth = knob->smooth;
		const Band *shape = &smooth->shapes[knob->shape];
		const double *coef = reml->coef + smooth->part->first;
		double lambda = smooth->lambdas[knob->shape];

		if (knob->shape == 0)
			problem->fit->parts[smooth->part - problem->data->parts].df =
				reml_count_df(smooth, &inverse);
		memset(knob->pull, 0, shape->order * sizeof(double));
		band_multiply(shape, lambda, coef, knob->pull);
		knob->squares = kernels->dot(shape->order, coef, knob->pull) / dispersion;
		reml->slopes[k] = knob->squares + lambda * band_trace(&smooth->scratch, shape) -
						  smooth->ranks[knob->shape];
	}
	inverse_free(&inverse);
}

/* Fill in row k of the information, up to its diagonal. */
static void
find_information(Reml *reml, int k)
{
	const Problem *problem = reml->working->problem;
	const Knob *knob = &reml->knobs[k];
	const Part *part = knob->smooth->part;
	double *through_data = reml->scratch;
	double *through_prior = reml->coef;

	memset(through_data, 0, problem->nterms * sizeof(double));
	memcpy(through_data + part->first, knob->pull, part->count * sizeof(double));
	factor_solve(reml->factor, through_data, through_data);
	band_solve(&knob->smooth->factor,
			   memcpy(through_prior, knob->pull, part->count * sizeof(double)));
	kernels->axpy(part->count, -1, through_prior, through_data + part->first);

	for (int j = 0; j <= k; j++)
	{
		const Knob *other = &reml->knobs[j];
		double value = -kernels->dot(other->smooth->part->count, other->pull,
									 through_data + other->smooth->part->first) /
					   problem->roughness->dispersion;

		if (problem->options->family->has_dispersion)
			value -= knob->squares * other->squares / working_df(reml->working);
		symmetric_set(&reml->information, k, j, dd_from(j < k ? value : GREATER(value, 0)));
	}
}

/*
 * Start a knob's next step from its present lambda.  For a shape with few degrees of freedom the
 * information can be far below C's curvature, and steps then swing across the minimum.  If the last
 * one did, the change in the slope shows the true curvature.
 */
static void
advance_knob(Reml *reml, int k)
{
	Knob *knob = &reml->knobs[k];
	double lambda = knob->smooth->lambdas[knob->shape];
	double slope = reml->slopes[k];
	double moved = slope * knob->slope < 0 ? log(lambda / knob->lambda) : 0;

	if (fabs(moved) > TELLING_STEP)
		knob->excess =
			GREATER((slope - knob->slope) / moved - symmetric_get(&reml->information, k, k).hi, 0);
	else
		knob->excess *= EXCESS_KEPT;
	knob->lambda = lambda;
	knob->slope = slope;
}

/*
 * Find the step in the lambdas' logarithms, and return about twice what C would fall by.  The
 * damping keeps each step near LONGEST_STEP at most, and all but vanishes with the slope.
 */
static double
find_step(Reml *reml)
{
	FactorInput input = {&reml->information, reml->nknobs, reml->damping, reml->held, false};

	find_slopes(reml);
	for (int k = 0; k < reml->nknobs; k++)
	{
		find_information(reml, k);
		advance_knob(reml, k);
		reml->held[k] =
			smooth_is_at_limit(reml->knobs[k].smooth, reml->knobs[k].shape, reml->slopes[k] < 0);
		reml->damping[k] =
			fabs(reml->slopes[k]) / LONGEST_STEP + reml->knobs[k].excess + LEAST_DAMPING;
	}
	factor_damped(reml->information_factor, &input);
	factor_solve(reml->information_factor, reml->slopes, reml->step);
	return kernels->dot(reml->nknobs, reml->slopes, reml->step);
}

/* Set the lambdas to this fraction of the step from where it started, and return C. */
static double
try_step(Reml *reml, double fraction)
{
	double lambdas[MAX_SHAPES] = {0};

	for (int k = 0; k < reml->nknobs; k++)
	{
		const Knob *knob = &reml->knobs[k];
		double step = fmax(fmin(reml->step[k], LONGEST_STEP), -LONGEST_STEP);

		lambdas[knob->shape] = knob->lambda * exp(-fraction * step);
		if (knob->shape == knob->smooth->nshapes - 1)
			smooth_set_lambdas(knob->smooth, lambdas);
	}
	return evaluate(reml);
}

/*
 * Find the working problem's step and lambdas, starting from the present ones.  This ends when C
 * can fall by no more than about "tolerance".
 */
void
reml_run(Reml *reml, double tolerance)
{
	double criterion = evaluate(reml);

	for (int count = 0; count < MOST_STEPS; count++)
	{
		double gain = find_step(reml);
		double before = criterion;
		double fraction = 1;

		if (!(gain > tolerance))
			return;

		/* A tiny rise may be only the rounding of C, so it does not count against the step. */
		criterion = try_step(reml, fraction);
		for (int halvings = 0; !(criterion < before + 1e-12 * fabs(before) + 1e-9); halvings++)
		{
			criterion = try_step(reml, halvings < MOST_HALVINGS ? (fraction /= 2) : 0);
			if (halvings == MOST_HALVINGS)
				return;
		}
	}
}
