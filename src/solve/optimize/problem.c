/*
 * problem.c
 *	  What the solvers of one fit share: the terms' scales, the penalty and the objective.
 */
#include "solve/optimize/problem.h"

#include <string.h>

#include "solve/linalg/kernels.h"

/*
 * A standard deviation below this fraction of the mean is a few dozen units in the last place, and
 * is taken for the rounding of a constant.
 */
#define CONSTANT_SPREAD 1e-14

/* With DEPENDENCE_TOLERANCE, this aliases a term of which eliminated levels leave under 1e-7. */
#define ELIMINATION_BLUR 1e5

/*
 * A problem with no penalty, and its Fit with no estimates yet.  The options and the data must
 * outlast it.  One of the problem_describe functions must come before any solving.
 */
Problem *
problem_create(const FitOptions *options, const FitData *data, int nscores)
{
	Problem *problem = ALLOCATE(Problem, 1);
	Fit *fit = ALLOCATE(Fit, 1);
	int count = nscores * data->nterms;
	size_t ncolumns = data->nterms + 1;

	*problem = (Problem){.options = options,
						 .data = data,
						 .fit = fit,
						 .nterms = data->nterms,
						 .nplain = data->nterms,
						 .nscores = nscores,
						 .nparameters = count,
						 .shape = fit_estimates_shape(options) ? 1 : options->shape,
						 .scales = {1, 1, 1}};
	problem->mean = ALLOCATE(double, 5 * ncolumns);
	problem->sd = problem->mean + ncolumns;
	problem->center = problem->sd + ncolumns;
	problem->reach = problem->center + ncolumns;
	problem->norms = problem->reach + ncolumns;
	problem->is_unscaled = ALLOCATE(bool, ncolumns);
	problem->fixed = ALLOCATE(bool, count);
	problem->l1 = ALLOCATE(double, count);
	problem->l2 = ALLOCATE(double, count);
	for (int k = 0; k < nscores; k++)
		problem->fixed[k * data->nterms] = !options->intercept;

	fit->tiny_term = -1;
	fit->absorbed_deviance = fit->robust_f = fit->pearson = fit->shape_std_err = NAN;
	fit->shape = options->shape > 0 ? options->shape : NAN;
	fit->nscores = nscores;
	fit->coef = allocate_missing(count);
	fit->std_err = allocate_missing(count);
	fit->separated = ALLOCATE(bool, count);
	fit->statistics = fit_statistics_unknown(options, data->nrows, data->weight);
	fit->effective_rank = NAN;
	fit->parts = ALLOCATE(PartFit, data->nparts);
	for (int p = data->nparts - 1; p >= 0; p--)
	{
		fit->parts[p] = (PartFit){NAN, NAN, NAN};
		memset(problem->is_unscaled + data->parts[p].first, data->parts[p].is_unscaled,
			   data->parts[p].count);
		if (part_is_smooth(&data->parts[p]))
			problem->nplain = data->parts[p].first;
	}
	return problem;
}

/* A pass over all the rows, in float8.  "parameters" is NULL if the kind takes no coefficients. */
Pass
problem_pass(const Problem *problem, PassKind kind, const double *parameters)
{
	Pass pass = {.kind = kind,
				 .family = problem->options->family,
				 .nclasses = problem->data->nclasses,
				 .shape = problem->shape,
				 .expected = true,
				 .weights_repeat_rows = problem->options->weights_repeat_rows,
				 .weights_are_counts = problem->options->frequency_weights,
				 .ncluster_columns = problem->options->ncluster_columns,
				 .center = problem->center,
				 .coef = parameters,
				 .every = 1};

	INVARIANT(pass_takes_coefficients(&pass) == (parameters != NULL));
	pass.nscores = pass_has_all_scores(&pass) ? problem->nscores : 1;
	return pass;
}

/* What the family needs to know about the responses.  For some families this takes a pass. */
ResponseTotals
problem_total_responses(const Problem *problem)
{
	const FitOptions *options = problem->options;
	const FitData *data = problem->data;
	ResponseTotals totals = {.weight = data->weight,
							 .observations = problem->fit->statistics.observations,
							 .log_weights = options->frequency_weights ? 0 : data->log_weights,
							 .nclasses = data->nclasses,
							 .class_weights = data->class_weights};

	if (!family_responses_are_classes(options->family) &&
		(!options->family->least_squares || data->is_sparse))
	{
		Pass pass = problem_pass(problem, PASS_RESPONSES, NULL);
		PassResult result;

		data->source->run(data->source, &pass, &result);
		totals.mean = result.response_sum / result.weight;
		totals.mean_offset = result.offset_sum / result.weight;
		totals.saturated = result.saturated_sum + data->saturated_excess;
		for (int side = 0; side < 2; side++)
			totals.bound_weights[side] = result.bound_weights[side] / result.weight * data->weight;
	}
	return totals;
}

/* Smooth terms are never centred, since their blocks of the Hessian would stop being bands. */
static bool
may_center(const Problem *problem, int term)
{
	return term > 0 && (term < problem->nplain || term == problem->nterms);
}

/* Set a term's scales from its moments, and note in the fit if it is too small to be squared. */
static void
describe_term(Problem *problem, int term, double mean, double variance, double peak)
{
	double sd = sqrt(GREATER(variance, 0));

	problem->mean[term] = mean;
	problem->sd[term] = sd > CONSTANT_SPREAD * fabs(mean) ? sd : 0;
	problem->norms[term] = sqrt(problem->data->weight * (mean * mean + sd * sd));
	problem->center[term] =
		may_center(problem, term) && problem->options->intercept && fabs(mean) > sd ? mean : 0;
	problem->reach[term] = peak;
	if (peak > 0 && peak + fabs(mean) < SMALLEST_MAGNITUDE)
		problem->fit->tiny_term = term;
}

/*
 * The norm against which a term is to be judged dependent, if its own is less.  What eliminated
 * levels leave of a term is found by iteration, so it has fewer good digits than the data have.
 */
double
problem_least_norm(const Problem *problem, int term)
{
	return problem->data->whole_products
			   ? ELIMINATION_BLUR * sqrt(problem->data->weight) * problem->sd[term]
			   : 0;
}

/*
 * Take the terms' scales from the data's cross-products, and then centre those products in place.
 */
void
problem_describe_products(Problem *problem)
{
	const FitData *data = problem->data;
	const Symmetric *products = fit_describing_products(data);
	DD weight = symmetric_get(products, 0, 0);

	for (int term = 0; term < data->products->order; term++)
	{
		DD mean = dd_div(symmetric_get(products, term, 0), weight);
		DD square = dd_div(symmetric_get(products, term, term), weight);

		/*
		 * Each peak was multiplied by the root of its row's weight.  The constant term is 1 in
		 * every row, so its peak is the root of the largest weight: divide by that.
		 */
		describe_term(problem, term, mean.hi, dd_sub(square, dd_mul(mean, mean)).hi,
					  data->peaks[term] / data->peaks[0]);

		/*
		 * That peak is measured from 0.  With equal weights, no row is over sqrt(n) SDs from the
		 * mean.
		 */
		if (problem->center[term] != 0)
			problem->reach[term] =
				LESSER(problem->reach[term], problem->sd[term] * sqrt((double) data->nrows));
		if (term < problem->nterms)
			problem->norms[term] = GREATER(problem->norms[term], problem_least_norm(problem, term));
	}
	symmetric_center(data->products, problem->center);
}

/* Take the terms' scales from two passes, which read about one row in "every". */
void
problem_describe_rows(Problem *problem, int every)
{
	Source *source = problem->data->source;
	double *origin = ALLOCATE(double, problem->nterms + 1);
	Pass pass = problem_pass(problem, PASS_MOMENTS, NULL);
	PassResult result;

	/*
	 * A variance computed from squares cancels unless they are taken about a point near the mean.
	 * So first find such an origin, from about a thousand rows, for each term whose mean exceeds
	 * its standard deviation.
	 */
	pass.center = origin;
	pass.every = (int) GREATER(every, LESSER(source->nrows / 1024, 1 << 20));
	source->run(source, &pass, &result);
	for (int term = 1; term < problem->nplain; term++)
	{
		double mean = result.sums[term] / result.weight;

		origin[term] = 2 * mean * mean > result.squares[term] / result.weight ? mean : 0;
	}

	pass.every = every;
	source->run(source, &pass, &result);
	describe_term(problem, 0, 1, 0, 1);
	for (int term = 1; term < problem->nterms; term++)
	{
		double shift = result.sums[term] / result.weight;

		describe_term(problem, term, origin[term] + shift,
					  result.squares[term] / result.weight - shift * shift, result.peaks[term]);
		problem->reach[term] += fabs(origin[term] - problem->center[term]);
	}
}

/* Replace the terms' means and SDs from a sample by those from a pass over all the rows. */
void
problem_take_moments(Problem *problem, const PassResult *result)
{
	for (int term = 1; term < problem->nterms; term++)
	{
		double shift = result->sums[term] / result->weight;
		double variance = result->squares[term] / result->weight - shift * shift;

		problem->mean[term] = problem->center[term] + shift;
		problem->sd[term] = sqrt(GREATER(variance, 0));
	}
}

/*
 * Measure each term's reach on all the rows.  Returns true if one is over ten times what a sample
 * gave, which is more than the solver's tests allow for.
 */
bool
problem_measure_reach(Problem *problem)
{
	Source *source = problem->data->source;
	Pass pass = problem_pass(problem, PASS_MOMENTS, NULL);
	PassResult result;
	bool surprising = false;

	source->run(source, &pass, &result);
	for (int term = 1; term < problem->nterms; term++)
	{
		surprising |= result.peaks[term] > 10 * problem->reach[term];
		problem->reach[term] = result.peaks[term];
	}
	return surprising;
}

/*
 * Stop centring the terms for which x - center may be rounded, and restate the parameters and the
 * fit's free directions to match.  If most rows hold a huge code, such as 1e15 for "unknown", the
 * centre is huge too, and subtracting it would erase the digits of the other rows.  A term stays
 * centred if every x is within a factor of two of the centre, since the difference is then exact.
 */
void
problem_uncenter(Problem *problem, double *parameters)
{
	Fit *fit = problem->fit;

	for (int term = 1; term < problem->nterms; term++)
	{
		double center = problem->center[term];

		if (problem->reach[term] <= fabs(center) / 2)
			continue;
		for (int first = 0; first < problem->nparameters; first += problem->nterms)
			parameters[first] -= center * parameters[first + term];
		for (size_t i = 0; i < (size_t) fit->nfree; i++)
		{
			double *direction = fit->free_directions + i * (problem->nterms + 1);

			direction[0] -= center * direction[term];
		}
		problem->reach[term] += fabs(center);
		problem->center[term] = 0;
	}
}

static void
fix_term(Problem *problem, int term)
{
	for (int k = 0; k < problem->nscores; k++)
		problem->fixed[k * problem->nterms + term] = true;
}

/*
 * Hold the coefficients of constant terms at zero, in a fit that does not look for aliased terms.
 * If there is no intercept, a constant that is not zero stays, since it does the job of one.
 */
void
problem_fix_constants(Problem *problem)
{
	for (int term = 1; term < problem->nterms; term++)
	{
		if (problem->sd[term] == 0 && (problem->options->intercept || problem->mean[term] == 0))
			fix_term(problem, term);
	}
}

/*
 * Alias the terms that a factor of the design found dependent, and set the fit's rank and residual
 * degrees of freedom.
 */
void
problem_fix_dependent(Problem *problem, const Factor *factor)
{
	FitStatistics *statistics = &problem->fit->statistics;

	for (int i = 0; i < factor->size; i++)
	{
		if (factor->dependent[i])
			fix_term(problem, factor->kept[i]);
	}
	statistics->rank = factor->rank * problem->nscores;
	statistics->df_residual =
		statistics->observations * problem->nscores - statistics->rank - problem->data->absorbed_df;
}

/* The unit in which the penalty and the gradient solvers see a term. */
double
problem_scale(const Problem *problem, int term)
{
	if (!problem->options->standardize || term == 0 || problem->is_unscaled[term])
		return 1;
	if (problem->sd[term] > 0)
		return problem->sd[term];
	return problem->mean[term] != 0 ? fabs(problem->mean[term]) : 1;
}

/*
 * Set each parameter's penalties from the user's, which apply to terms in the units of
 * problem_scale().  Intercepts are never penalised.
 */
void
problem_set_penalty(Problem *problem, double l1, double l2)
{
	problem->has_l1 = l1 > 0;
	for (int term = 1; term < problem->nterms; term++)
	{
		double scale = problem_scale(problem, term);

		for (int i = term; i < problem->nparameters; i += problem->nterms)
		{
			problem->l1[i] = l1 * scale;
			problem->l2[i] = l2 * scale * scale;
		}
	}
}

/*
 * Return the penalty at these parameters.  Unless "gradient" is NULL, add to it the gradient of all
 * but the L1 penalty, and set it to zero for the parameters that are fixed.
 */
double
problem_penalize(const Problem *problem, const double *parameters, double *gradient)
{
	double penalty = roughness_penalize(problem->roughness, parameters, gradient);

	for (int i = 0; i < problem->nparameters; i++)
	{
		double pull = problem->l2[i] * parameters[i];

		penalty += pull * parameters[i] / 2 + problem->l1[i] * fabs(parameters[i]);
		if (gradient)
			gradient[i] = problem->fixed[i] ? 0 : gradient[i] + pull;
	}
	return penalty;
}

/*
 * Append the objective to the fit's history, at the start or after an iteration, and report
 * progress to the host.
 */
void
problem_record_loss(Problem *problem, double objective)
{
	Fit *fit = problem->fit;
	int count = fit->nhistory;

	/* The array doubles, so it is full whenever the count is 0 or a power of two. */
	if ((count & (count - 1)) == 0)
	{
		double *longer = ALLOCATE(double, GREATER(2 * count, 1));

		if (count > 0)
			memcpy(longer, fit->history, count * sizeof(double));
		fit->history = longer;
	}
	fit->loss = fit->history[count] = objective / problem->data->weight;
	fit->iterations = fit->nhistory++;
	host_progress("fitting", fit->iterations, fit->loss);
}

/*
 * Set the fit's coefficients from the solution, by moving the centres into the intercepts.  An
 * aliased term gets NaN.  A fit that aliases nothing takes its number of non-zero coefficients as
 * its rank.
 */
void
problem_report(Problem *problem, const double *parameters)
{
	Fit *fit = problem->fit;
	bool aliases = fit_is_exact(problem->options);
	int nonzero = 0;

	for (int first = 0; first < problem->nparameters; first += problem->nterms)
	{
		DD intercept = dd_from(parameters[first]);

		for (int term = 1; term < problem->nterms; term++)
		{
			double coef = parameters[first + term];

			intercept = dd_sub(intercept, dd_mul(dd_from(coef), dd_from(problem->center[term])));
			fit->coef[first + term] =
				aliases && term < problem->nplain && problem->fixed[first + term] ? NAN : coef;
			nonzero += coef != 0;
		}
		fit->coef[first] = intercept.hi;
		nonzero += problem->options->intercept;
	}
	if (!aliases)
		fit->statistics.rank = nonzero;
}
