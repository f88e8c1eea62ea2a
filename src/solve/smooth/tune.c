/*
 * tune.c
 *	  Choosing how smooth each part of a fit should be.
 *
 * Each round replaces the loss by a quadratic, chooses the lambdas and a step for that, and takes
 * the step.  This is the "performance iteration" of Gu (1992), which mgcv's bam() uses too.  Only
 * the quadratic takes a pass over the rows, so there are about as many as in a plain fit.
 *
 * The first rounds choose by sweeps, whose cost is in proportion to the square of the terms.  Exact
 * REML takes their cube for each of its steps.  It finishes the job if that is cheap, or if all the
 * smooth parts are shrunk levels, whose SDs are then results in their own right.
 *
 * A pair could also explain what its sides explain alone, and REML would often let it.  So the
 * single parts are tuned first, and the pairs then join them, but may not have them shrink further.
 */
#include "solve/smooth/tune.h"

#include <string.h>

#include "solve/smooth/reml.h"
#include "solve/smooth/sweep.h"

/*
 * The sweeps end when a round's step is shorter than ROUGH_STEP, in standard errors.  Such a step
 * changes the held-out loss by about that of one row.  Exact rounds end at EXACT_STEP.
 */
#define ROUGH_STEP 2.0
#define EXACT_STEP 1e-3

/*
 * A round's sweeps end once they move by less than this share of the round before's step.  The
 * quadratic is only an approximation, so more precision would be wasted.
 */
#define SWEEP_SHARE 0.03
#define MOST_SWEEPS 10

/*
 * How far above its minimum REML's criterion may be left.  For shrunk levels, this gives six digits
 * of an SD.  A curve's lambdas can make up for each other, so there the last gains come slowly and
 * hardly change the fit.
 */
#define LEVELS_TOLERANCE 1e-11
#define CURVES_TOLERANCE 1e-3

/* The lambdas after so many rounds are used as they are.  A fit usually takes five to ten. */
#define MOST_ROUNDS 40
#define MOST_HALVINGS 30

typedef struct Tuner
{
	Working working;
	Objective *objective;
	double *parameters;
	double *trial;
	Symmetric *hessian;
	int nrounds;
} Tuner;

static bool
has_only_levels(const Roughness *roughness)
{
	for (int s = 0; s < roughness->count; s++)
	{
		if (roughness->smooths[s].part->kind != PART_LEVELS)
			return false;
	}
	return true;
}

/* The pairs come last, so this is also the number of the first. */
static int
count_singles(const Roughness *roughness)
{
	int count = 0;

	while (count < roughness->count && roughness->smooths[count].part->kind != PART_PAIR)
		count++;
	return count;
}

/* Keep each single part at least as free as it is in a fit without the pairs, which is given. */
static void
protect_singles(Roughness *roughness, const Roughness *without_pairs)
{
	for (int s = 0; s < count_singles(roughness); s++)
	{
		const Smooth *tuned = &without_pairs->smooths[s];

		for (int i = 0; i < tuned->nshapes; i++)
			roughness->smooths[s].most_precisions[i] =
				isfinite(tuned->most_precisions[i]) ? tuned->most_precisions[i]
													: tuned->lambdas[i] / without_pairs->dispersion;
	}
}

/* Make the working problem's penalty, with the lambdas of any earlier fit. */
static void
create_roughness(Tuner *tuner)
{
	Problem *problem = tuner->working.problem;
	const FitData *data = problem->data;
	Roughness *roughness = roughness_create(data->parts, data->nparts, tuner->hessian);
	const Roughness *earlier = data->earlier ? data->earlier->problem->roughness : NULL;

	problem->roughness = roughness;
	for (int s = 0; s < roughness->count; s++)
	{
		Smooth *smooth = &roughness->smooths[s];

		if (smooth->anchor >= 0)
			problem->fixed[smooth->part->first + smooth->anchor] = true;
		if (earlier && s < earlier->count)
			smooth_set_lambdas(smooth, earlier->smooths[s].lambdas);
	}

	roughness->dispersion = fit_fixed_dispersion(problem->options, data);
	working_set_dispersion(&tuner->working, tuner->working.loss);
}

/* Move by the working step, or by as much of it as lowers the penalised loss. */
static void
take_step(Tuner *tuner)
{
	Working *working = &tuner->working;
	const Problem *problem = working->problem;
	Objective *objective = tuner->objective;
	double before = working->loss + roughness_penalize(problem->roughness, tuner->parameters, NULL);

	for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++)
	{
		double fraction = halvings < MOST_HALVINGS ? ldexp(1, -halvings) : 0;

		for (int term = 0; term < problem->nterms; term++)
			tuner->trial[term] = tuner->parameters[term] + fraction * working->step[term];
		working->loss = objective->evaluate(objective, tuner->trial, working->gradient,
											objective->quadratic ? NULL : tuner->hessian);
		if (objective->quadratic ||
			working->loss + roughness_penalize(problem->roughness, tuner->trial, NULL) <=
				before * (1 + 1e-12))
			break;
	}
	working->pearson_excess = objective->pearson_excess;
	memcpy(tuner->parameters, tuner->trial, problem->nterms * sizeof(double));
	host_progress("smoothing", ++tuner->nrounds, working->loss / problem->data->weight);
}

/* The length of the working step, in standard errors. */
static double
step_length(const Working *working)
{
	return sqrt(GREATER(working->curvature, 0) / working->problem->roughness->dispersion);
}

/* Each of these two makes rounds, and leaves the last one's step to be taken. */
static void
tune_by_sweeps(Tuner *tuner, int nsmooths)
{
	Working *working = &tuner->working;
	Sweeper *sweeper = sweeper_create(working);
	double length = sqrt(working->loss / working->problem->roughness->dispersion);

	for (;;)
	{
		sweeper_run(sweeper, nsmooths, SWEEP_SHARE * GREATER(length, 5 * ROUGH_STEP), MOST_SWEEPS);
		length = step_length(working);
		if (length <= ROUGH_STEP || tuner->nrounds >= MOST_ROUNDS)
			return;
		take_step(tuner);
	}
}

static void
tune_exactly(Tuner *tuner, double tolerance)
{
	Reml *reml = reml_create(&tuner->working);

	do
	{
		take_step(tuner);
		reml_run(reml, tolerance);
	} while (step_length(&tuner->working) > EXACT_STEP && tuner->nrounds < MOST_ROUNDS);
	reml_free(reml);
}

/*
 * Give the problem its roughness penalty, and move the parameters from the null model to near the
 * solution under that.  The plain terms must have been aliased, and the null deviance set.
 *
 * *hessian is empty, or holds the loss's Hessian in the null model.  It is left holding the Hessian
 * from one short step before the end.  A second call goes on from the lambdas of the first.
 */
void
tune_run(Problem *problem, Objective *objective, double *parameters, Symmetric *hessian)
{
	const Tuned *earlier = problem->data->earlier;
	Tuner tuner = {.working = {.problem = problem,
							   .parameters = parameters,
							   .gradient = ALLOCATE(double, problem->nterms),
							   .hessian = hessian,
							   .step = ALLOCATE(double, problem->nterms)},
				   .objective = objective,
				   .parameters = parameters,
				   .trial = ALLOCATE(double, problem->nterms),
				   .hessian = hessian};
	Roughness *roughness;
	bool has_pairs;

	/* Eliminated levels fill the bands that the sweeps rely on. */
	bool is_profiled = problem->data->whole_products != NULL;

	if (earlier && !problem->roughness)
		memcpy(parameters, earlier->parameters, earlier->problem->nterms * sizeof(double));
	tuner.working.loss = objective->evaluate(objective, parameters, tuner.working.gradient,
											 hessian->hi && !earlier ? NULL : hessian);
	tuner.working.pearson_excess = objective->pearson_excess;
	if (!problem->roughness)
		create_roughness(&tuner);

	roughness = problem->roughness;
	has_pairs = count_singles(roughness) < roughness->count;
	if (has_pairs && !is_profiled && !earlier &&
		!isfinite(roughness->smooths[0].most_precisions[0]))
		tune_by_sweeps(&tuner, count_singles(roughness));
	if (has_pairs && !is_profiled)
		protect_singles(roughness, earlier ? earlier->problem->roughness : roughness);
	if (!is_profiled)
		tune_by_sweeps(&tuner, roughness->count);
	if (!problem->data->is_rough && has_only_levels(roughness))
		tune_exactly(&tuner, LEVELS_TOLERANCE);
	else if (!problem->data->is_rough &&
			 (is_profiled || (!has_pairs && problem->nterms <= FEW_SMOOTH_TERMS)))
		tune_exactly(&tuner, CURVES_TOLERANCE);
	for (int term = 0; term < problem->nterms; term++)
		parameters[term] += tuner.working.step[term];
}

/* End a rough fit after tune_run().  The fit takes over the parameters and the Hessian. */
Fit *
tune_end_roughly(Problem *problem, double *parameters, Symmetric hessian)
{
	problem->fit->tuned = ALLOCATE(Tuned, 1);
	*problem->fit->tuned = (Tuned){problem, parameters, hessian};
	return problem->fit;
}
