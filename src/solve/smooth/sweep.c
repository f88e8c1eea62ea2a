/*
 * sweep.c
 *	  Tuning the smooth parts one at a time, which takes no factor of the whole Hessian.
 *
 * A sweep visits each part in turn, and solves for it and the intercept with all the other parts
 * held still: the Gauss-Seidel method, or backfitting.  A part's own block of the Hessian is a
 * band, so that costs next to nothing, and the sweep as a whole reads the Hessian once.
 *
 * At each visit the part's lambdas get a few updates by the rule of Fellner and Schall (Wood and
 * Fasiolo 2017).  With the part's coefficients b, their covariance V over the dispersion, its
 * penalty S, and one shape's share of that, P:
 *
 *	  lambda <- lambda * dispersion * (trace(S^-1 P) - trace(V P)) / (b' P b)
 *
 * V is taken from the part's own block, as if the other parts were known.  For a single part that
 * is exact, and the lambdas converge to REML's.  Where two parts could explain the same thing, it
 * tends to give that to one of them and shrink the other, which changes the predictions little.
 *
 * A curve can have two local optima: a stiff one, and a supple one that follows single knots.  The
 * updates lead only to the nearer, so the first few runs also try a start near the other.
 */
#include "solve/smooth/sweep.h"

#include <string.h>

#include "solve/linalg/kernels.h"

/* The updates of a part's lambdas at each visit.  One for a wide band costs more than a visit. */
#define UPDATES 4
#define WIDE_UPDATES 1
#define WIDE_BAND 4

/* The most by which one update multiplies or divides a lambda. */
#define LARGEST_UPDATE 20

/* The runs that try a curve's other start, and the updates after which that is judged. */
#define EXPLORING_RUNS 3
#define EXPLORING_UPDATES 6

/* A curve is supple only if that lowers REML's criterion by this much, which chance seldom does. */
#define SUPPLE_MARGIN 10

/* What a part needs for its visits. */
typedef struct Block
{
	Band hessian;
	Band factor; /* of that with the penalty */
} Block;

/*
 * With the part's block B and its products h with the constant, the part's covariance is
 * B^-1 + c u u', where u = B^-1 h.
 */
typedef struct BlockSolution
{
	double variance; /* c, which is the intercept's; 0 if there is none */
	double gain;	 /* the right side times the solution */
} BlockSolution;

struct Sweeper
{
	Working *working;
	Block *blocks; /* by smooth part */
	Factor *plain; /* of the plain terms' block */

	/* With the step d, these are by term. */
	double *with_constant; /* the Hessian's first column, with zeros for the anchors */
	double *from_earlier;  /* H d over the terms of earlier parts, without the intercept */
	double *from_later;	   /* H d over those of later parts */
	double *change;		   /* in d, at this visit */

	/* For the part that is being visited. */
	double *right;
	double intercept_right;
	double *coef;
	double *coupling; /* u */

	int nruns;
	bool explores;			 /* this sweep tries each curve's other start */
	double through_constant; /* the first element of H d, without the intercept */
	double movement;		 /* the sum over the sweep's visits of change' H change */
};

/* Prepare to sweep the working problem, whose Hessian and gradient may change between runs. */
Sweeper *
sweeper_create(Working *working)
{
	const Roughness *roughness = working->problem->roughness;
	Sweeper *sweeper = ALLOCATE(Sweeper, 1);
	size_t count = working->problem->nterms;

	sweeper->working = working;
	sweeper->plain = factor_create(working->problem->nplain);
	sweeper->with_constant = ALLOCATE(double, 7 * count);
	sweeper->from_earlier = sweeper->with_constant + count;
	sweeper->from_later = sweeper->from_earlier + count;
	sweeper->change = sweeper->from_later + count;
	sweeper->right = sweeper->change + count;
	sweeper->coef = sweeper->right + count;
	sweeper->coupling = sweeper->coef + count;
	sweeper->blocks = ALLOCATE(Block, roughness->count);
	for (int s = 0; s < roughness->count; s++)
	{
		const Band *penalty = &roughness->smooths[s].penalty;

		sweeper->blocks[s] = (Block){band_create(penalty->order, penalty->width),
									 band_create(penalty->order, penalty->width)};
	}
	return sweeper;
}

/* Take the blocks from the working Hessian, and start from no step. */
static void
begin_run(Sweeper *sweeper)
{
	Working *working = sweeper->working;
	const Problem *problem = working->problem;
	FactorInput input = {working->hessian, problem->nplain, NULL, problem->fixed, true};

	factor_damped(sweeper->plain, &input);
	for (int term = 0; term < problem->nterms; term++)
		sweeper->with_constant[term] =
			problem->fixed[term] ? 0 : working->hessian->hi[triangle(term)];
	for (int s = 0; s < problem->roughness->count; s++)
	{
		const Smooth *smooth = &problem->roughness->smooths[s];

		band_take(&sweeper->blocks[s].hessian, working->hessian, smooth->part->first);
		if (smooth->anchor >= 0)
			band_clear_line(&sweeper->blocks[s].hessian, smooth->anchor);
	}
	memset(working->step, 0, problem->nterms * sizeof(double));
	memset(sweeper->from_later, 0, problem->nterms * sizeof(double));
	sweeper->through_constant = 0;
}

/* Solve for the plain terms, and return their own d' H d, without the intercept. */
static double
visit_plain_terms(Sweeper *sweeper)
{
	Working *working = sweeper->working;
	int count = working->problem->nplain;
	double *step = working->step;
	double through_others =
		sweeper->through_constant - kernels->dot(count - 1, sweeper->with_constant + 1, step + 1);
	double curvature = 0;

	for (int term = 0; term < count; term++)
		sweeper->right[term] = -working->gradient[term] - sweeper->from_later[term];
	sweeper->right[0] -= through_others;
	factor_solve(sweeper->plain, sweeper->right, step);
	sweeper->through_constant =
		through_others + kernels->dot(count - 1, sweeper->with_constant + 1, step + 1);

	for (int term = 1; term < count; term++)
	{
		const double *row = working->hessian->hi + triangle(term);

		curvature +=
			step[term] * (2 * kernels->dot(term - 1, row + 1, step + 1) + row[term] * step[term]);
	}
	return curvature;
}

/* Solve for one part and the intercept together, into sweeper->coef and sweeper->coupling. */
static BlockSolution
solve_with_intercept(Sweeper *sweeper, const Smooth *smooth, Block *block)
{
	const double *with_constant = sweeper->with_constant + smooth->part->first;
	int count = smooth->part->count;
	BlockSolution solution;
	double pivot, shortfall;

	band_copy(&block->factor, &block->hessian);
	band_add(&block->factor, 1, &smooth->penalty);
	band_factor(&block->factor);
	band_solve(&block->factor, memcpy(sweeper->coef, sweeper->right, count * sizeof(double)));
	band_solve(&block->factor, memcpy(sweeper->coupling, with_constant, count * sizeof(double)));

	pivot = sweeper->with_constant[0] - kernels->dot(count, with_constant, sweeper->coupling);
	shortfall = sweeper->intercept_right - kernels->dot(count, with_constant, sweeper->coef);
	solution.variance = pivot > 0 ? 1 / pivot : 0;
	solution.gain = kernels->dot(count, sweeper->right, sweeper->coef) +
					solution.variance * shortfall * shortfall;
	kernels->axpy(count, -solution.variance * shortfall, sweeper->coupling, sweeper->coef);
	return solution;
}

/* Update a part's lambdas once, and return its degrees of freedom before that. */
static double
update_lambdas(Sweeper *sweeper, Smooth *smooth, Block *block)
{
	double variance = solve_with_intercept(sweeper, smooth, block).variance;
	double dispersion = sweeper->working->problem->roughness->dispersion;
	double lambdas[MAX_SHAPES];
	double total = 0;

	band_invert(&block->factor, &smooth->scratch);
	for (int i = 0; i < smooth->nshapes; i++)
	{
		const Band *shape = &smooth->shapes[i];
		double lambda = smooth->lambdas[i];
		double df = smooth->ranks[i] - lambda * (band_trace(&smooth->scratch, shape) +
												 variance * band_form(shape, sweeper->coupling));
		double squares = lambda * band_form(shape, sweeper->coef) / dispersion;

		/* If the data say nothing about a shape, both are mere rounding, and it shrinks. */
		lambdas[i] = lambda * (df > 0 && df < LARGEST_UPDATE * squares
								   ? GREATER(df / squares, 1.0 / LARGEST_UPDATE)
								   : LARGEST_UPDATE);
		lambdas[i] = LESSER(lambdas[i], smooth->most_precisions[i] * dispersion);
		total += GREATER(df, 0);
	}
	smooth_set_lambdas(smooth, lambdas);
	return total;
}

/* REML's criterion for one curve, as in reml.c, with the margin added.  Lower is better. */
static double
judge_lambdas(Sweeper *sweeper, const Smooth *smooth, Block *block)
{
	BlockSolution solution = solve_with_intercept(sweeper, smooth, block);

	return band_log_determinant(&block->factor) - band_log_determinant(&smooth->factor) -
		   (solution.variance > 0 ? log(solution.variance) : 0) -
		   solution.gain / sweeper->working->problem->roughness->dispersion +
		   (smooth_is_stiff(smooth) ? 0 : SUPPLE_MARGIN);
}

/* Tune a stiff curve from a supple start, or the reverse, and keep the better lambdas. */
static void
try_other_start(Sweeper *sweeper, Smooth *smooth, Block *block)
{
	double criterion = judge_lambdas(sweeper, smooth, block);
	double lambdas[MAX_SHAPES];

	memcpy(lambdas, smooth->lambdas, sizeof(lambdas));
	smooth_start_lambdas(smooth, !smooth_is_stiff(smooth));
	for (int i = 0; i < EXPLORING_UPDATES; i++)
		update_lambdas(sweeper, smooth, block);
	if (!(judge_lambdas(sweeper, smooth, block) < criterion))
		smooth_set_lambdas(smooth, lambdas);
}

/* Tune and solve for one smooth part.  Returns its share of d' H d, without the intercept. */
static double
visit_smooth(Sweeper *sweeper, int number)
{
	Working *working = sweeper->working;
	const Problem *problem = working->problem;
	Smooth *smooth = &problem->roughness->smooths[number];
	Block *block = &sweeper->blocks[number];
	int first = smooth->part->first;
	int count = smooth->part->count;
	const double *with_constant = sweeper->with_constant + first;
	const double *origin = working->parameters + first;
	double *step = working->step + first;
	double shift;

	/* The equations are for the coefficients themselves, since those are what the penalty sees. */
	for (int i = 0, term = first; i < count; i++, term++)
	{
		sweeper->from_earlier[i] =
			kernels->dot(first - 1, working->hessian->hi + triangle(term) + 1, working->step + 1);
		sweeper->right[i] =
			-working->gradient[term] - sweeper->from_earlier[i] - sweeper->from_later[term];
	}
	band_multiply(&block->hessian, 1, origin, sweeper->right);
	sweeper->intercept_right = -working->gradient[0] - sweeper->through_constant +
							   kernels->dot(count, with_constant, step) +
							   kernels->dot(count, with_constant, origin);

	if (sweeper->explores && smooth_has_bends(smooth))
		try_other_start(sweeper, smooth, block);
	for (int i = 0; i < (smooth->penalty.width > WIDE_BAND ? WIDE_UPDATES : UPDATES); i++)
		problem->fit->parts[smooth->part - problem->data->parts].df =
			update_lambdas(sweeper, smooth, block);
	solve_with_intercept(sweeper, smooth, block);

	for (int i = 0; i < count; i++)
	{
		sweeper->change[i] = sweeper->coef[i] - origin[i] - step[i];
		step[i] += sweeper->change[i];
		kernels->axpy(first - 1, sweeper->change[i], working->hessian->hi + triangle(first + i) + 1,
					  sweeper->from_later + 1);
	}
	shift = kernels->dot(count, with_constant, sweeper->change);
	sweeper->through_constant += shift;
	sweeper->movement += band_form(&block->hessian, sweeper->change) -
						 (problem->fixed[0] ? 0 : shift * shift / sweeper->with_constant[0]);
	return 2 * kernels->dot(count, step, sweeper->from_earlier) + band_form(&block->hessian, step);
}

static void
sweep(Sweeper *sweeper, int nsmooths)
{
	Working *working = sweeper->working;
	const Problem *problem = working->problem;
	double *step = working->step;

	sweeper->movement = 0;
	working->curvature = visit_plain_terms(sweeper);
	for (int s = 0; s < nsmooths; s++)
	{
		host_check_interrupts();
		working->curvature += visit_smooth(sweeper, s);
	}
	if (!problem->fixed[0])
		step[0] = (-working->gradient[0] - sweeper->through_constant) / sweeper->with_constant[0];
	working->curvature +=
		step[0] * (2 * sweeper->through_constant + sweeper->with_constant[0] * step[0]);

	for (int term = 0; term < problem->nterms; term++)
		sweeper->coef[term] = working->parameters[term] + step[term];
	working_set_dispersion(working,
						   working->loss + kernels->dot(problem->nterms, working->gradient, step) +
							   working->curvature / 2 +
							   roughness_penalize(problem->roughness, sweeper->coef, NULL));
}

/*
 * Find the working problem's step and lambdas.  This ends when a sweep moves the parts by less than
 * "precision" standard errors in all, or after so many sweeps.  It sets each smooth part's df in
 * the fit, which is too high where parts overlap.  Only the first "nsmooths" of those parts move.
 */
void
sweeper_run(Sweeper *sweeper, int nsmooths, double precision, int most_sweeps)
{
	const Roughness *roughness = sweeper->working->problem->roughness;

	begin_run(sweeper);
	for (int count = 0; count < most_sweeps; count++)
	{
		/* In the first sweep, a part still sees what the later ones will explain. */
		sweeper->explores = count == 1 && sweeper->nruns < EXPLORING_RUNS;
		sweep(sweeper, nsmooths);
		if (count > 0 && sweeper->movement <= precision * precision * roughness->dispersion)
			break;
	}
	sweeper->nruns++;
}
