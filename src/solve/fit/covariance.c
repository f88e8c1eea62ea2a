/*
 * covariance.c
 *	  Standard errors: classical, robust and clustered.
 *
 * With the Hessian H, the classical covariance is the dispersion times H^-1.  The robust one is the
 * sandwich H^-1 M H^-1 (White 1980; Zeileis 2006), whose "meat" M is the sum of the outer products
 * of the rows' gradients.  For n units and rank k, HC1 multiplies that by n / (n - k).  With G
 * clusters, M sums over the clusters' gradients, and the factor is G / (G - 1), times (n - 1) / (n
 * - k) for HC1.  With several cluster columns, G is the fewest clusters that any of them makes.
 *
 * In a smooth fit H includes the penalty S, which gives the Bayesian covariance (Wahba 1983).  The
 * meat then gains the dispersion times S, so that it too allows for the bias of smoothing.
 *
 * The covariance is only ever kept as a root U, with U U' the matrix itself.  A variance is then a
 * sum of squares, which cannot cancel as a quadratic form does far from the centre of the data.
 * But a sandwich's root takes several cubic products, so a large fit that is well conditioned and
 * does not keep its covariance takes only the variances, as quadratic forms.
 */
#include "solve/fit/covariance.h"

#include <string.h>

#include "solve/fit/low_rank.h"
#include "solve/fit/parts.h"
#include "solve/fit/repair.h"
#include "solve/linalg/kernels.h"
#include "solve/linalg/squares.h"

/*
 * Variances may be quadratic forms from this many terms on, if no pivot of the Hessian is a smaller
 * fraction than this.  They then keep about ten digits.
 */
#define MANY_TERMS 512
#define FORMS_PIVOT 1e-5

/* With this many terms for each cluster, low_rank.c takes less time than the quadratic forms. */
#define TERMS_PER_CLUSTER 8

/* A covariance with a pivot this small is singular but for rounding. */
#define SINGULAR_PIVOT 1e-10

/*
 * Fill in the direction that the dependent column at this position leaves free, and its tolerance;
 * see Fit.  The direction is the column's regression on the earlier ones, with -1 for itself.
 *
 * The column was found dependent because the norm of its residuals is below DEPENDENCE_TOLERANCE of
 * the columns that make it up.  No single training row's residual can be larger, so ten times that
 * is the tolerance.  Coefficients that are only rounding are cleared, or a row far out would
 * magnify them.
 */
static void
describe_free_direction(const Problem *problem, const Factor *factor, int position,
						double *direction)
{
	double mean_weight = problem->data->weight / (double) problem->data->nrows;
	double ingredients = 0;

	factor_regress(factor, position, direction);
	direction[factor->kept[position]] = -1;
	for (int term = 0; term < problem->nterms; term++)
		ingredients += fabs(direction[term]) * problem->norms[term];
	for (int term = 0; term < factor->kept[position]; term++)
	{
		if (fabs(direction[term]) * problem->norms[term] < DEPENDENCE_TOLERANCE / 10 * ingredients)
			direction[term] = 0;
	}
	direction[problem->nterms] = 10 * DEPENDENCE_TOLERANCE * ingredients / sqrt(mean_weight);
}

/*
 * Add to the fit the directions that a factor's dependent columns leave free, if the fit is to keep
 * its covariance.  The factor is of the design, or of the rows that are not separated.
 */
void
covariance_note_free_directions(Problem *problem, const Factor *factor)
{
	Fit *fit = problem->fit;
	size_t length = problem->nterms + 1;
	const double *earlier = fit->free_directions;

	if (!problem->options->covariance || problem->nscores > 1 || factor->rank == factor->size)
		return;
	fit->free_directions = ALLOCATE(double, (fit->nfree + factor->size - factor->rank) * length);
	if (earlier)
		memcpy(fit->free_directions, earlier, fit->nfree * length * sizeof(double));
	for (int position = 0; position < factor->size; position++)
	{
		if (factor->dependent[position])
			describe_free_direction(problem, factor, position,
									fit->free_directions + fit->nfree++ * length);
	}
}

/*
 * A square, row-major R such that R R' is the meat, which may well be singular.  This frees the
 * meat.
 */
static double *
root_of_meat(const Problem *problem, Symmetric *meat)
{
	int order = problem->nterms;
	FactorInput input = {.matrix = meat, .order = order, .fixed = problem->fixed};
	Factor *factor = factor_create(order);
	double *root = ALLOCATE(double, ((size_t) order * order));
	double *norms = ALLOCATE(double, order);

	for (int i = 0; i < order; i++)
		norms[i] = sqrt(symmetric_get(meat, i, i).hi);
	if (!factor_if_comfortable(factor, &input, norms))
		factor_precise(factor, &input, norms, DEPENDENCE_TOLERANCE / 100);
	for (int i = 0; i < factor->size; i++)
	{
		host_check_interrupts();
		for (int j = 0; j < i + !factor->dependent[i]; j++)
			root[(size_t) factor->kept[i] * order + j] = factor->lower[(size_t) i * order + j];
	}
	factor_free(factor);
	symmetric_free(meat);
	return root;
}

/*
 * Make a root U upper triangular without changing U U', by Householder reflections of its columns,
 * from the last row up.
 */
static void
triangularize(int order, double *root)
{
	double *mirror = ALLOCATE(double, order);

	for (int last = order - 1; last > 0; last--)
	{
		double *row = root + (size_t) last * order;
		double norm = copysign(host_blas()->dnrm2(last + 1, row, 1), row[last]);

		if (norm == 0)
			continue;
		host_check_interrupts();
		for (int j = 0; j <= last; j++)
			mirror[j] = row[j] / norm;
		mirror[last] += 1;
		for (double *above = root; above < row; above += order)
			kernels->axpy(last + 1, -kernels->dot(last + 1, above, mirror) / mirror[last], mirror,
						  above);
		memset(row, 0, last * sizeof(double));
		row[last] = -norm;
	}
}

/*
 * The Wald statistic b' V^-1 b of all the coefficients but the intercept, over their number; or NaN
 * if V is singular, as it is with fewer clusters than coefficients.
 *
 * V itself may be too ill-conditioned to invert.  But V = B W B', where the "bread" B is upper
 * triangular and W = C C' is the covariance of z = B^-1 b, which is close to a multiple of the
 * identity.  The intercept comes first, so the other coefficients are zero exactly when the other
 * elements of z are, and testing those gives the same statistic.
 */
static double
wald_f(const Problem *problem, const double *parameters, const double *bread,
	   const double *whitened_root)
{
	size_t order = problem->nterms;
	double *square =
		squares_multiply((int) order, CblasNoTrans, whitened_root, CblasTrans, whitened_root);
	double *z = ALLOCATE(double, order);
	double *solved = ALLOCATE(double, order);
	bool *untested = memcpy(ALLOCATE(bool, order), problem->fixed, order * sizeof(bool));
	Symmetric covariance = symmetric_create((int) order, false);
	FactorInput input = {.matrix = &covariance, .order = (int) order, .fixed = untested};
	Factor *factor = factor_create((int) order);
	double statistic = NAN;

	untested[0] = true;
	for (int i = (int) order - 1; i >= 0; i--)
	{
		const double *row = bread + i * order;

		host_check_interrupts();
		memcpy(covariance.hi + triangle(i), square + i * order, (i + 1) * sizeof(double));
		if (!untested[i])
			z[i] = (parameters[i] - kernels->dot((int) order, row, z)) / row[i];
	}
	host_free(square);
	if (factor_fast(factor, &input, 0) && factor->size > 0 && factor->least_pivot > SINGULAR_PIVOT)
	{
		factor_solve(factor, z, solved);
		statistic = kernels->dot((int) order, z, solved) / factor->size;
	}
	factor_free(factor);
	symmetric_free(&covariance);
	return statistic;
}

/* The inverse Hessian, from its root, with the first row made that of the user's intercept. */
static double *
uncentered_inverse(const Problem *problem, const double *bread)
{
	int order = problem->nterms;
	double *inverse = squares_from_root(order, bread);

	for (int term = 1; term < order && !problem->fixed[0]; term++)
	{
		host_check_interrupts();
		kernels->axpy(order, -problem->center[term], inverse + (size_t) term * order, inverse);
	}
	return inverse;
}

/*
 * As wald_f(), from the factor L of a well-conditioned Hessian H.  This overwrites the meat M.
 *
 * With V^-1 = H M^-1 H, the statistic is the least value of u' M^-1 u, where u is H b less any
 * multiple of the intercept's column h of H.  Adding a multiple of h h' to M changes only the
 * intercept's variance, and leaves M singular only if the other coefficients' covariance is.
 */
static double
wald_f_from_meat(const Problem *problem, const double *parameters, const Factor *hessian,
				 Symmetric *meat)
{
	int order = problem->nterms;
	int nuntested = !problem->fixed[0];
	int ntested = hessian->rank - nuntested;
	double *z = ALLOCATE(double, order);
	double *u = ALLOCATE(double, order);
	double *h = ALLOCATE(double, order);
	double *solved = ALLOCATE(double, order);
	double spread = meat->hi[0] / factor_pivot(hessian, 0);
	FactorInput input = {
		.matrix = meat, .order = order, .fixed = problem->fixed, .only_to_solve = true};
	Factor *factor;
	double statistic = NAN;

	if (problem->options->ncluster_columns == 1 && problem->fit->clusters.count <= ntested)
		return NAN;
	for (int i = 0; i < hessian->size; i++)
	{
		host_check_interrupts();
		if (!problem->fixed[hessian->kept[i]])
			kernels->axpy(i + 1, parameters[hessian->kept[i]], factor_row(hessian, i), z);
	}
	z[0] *= 1 - nuntested;
	for (int i = 0; i < hessian->size; i++)
	{
		int term = hessian->kept[i];

		host_check_interrupts();
		u[term] = kernels->dot(i + 1, factor_row(hessian, i), z);
		h[term] = nuntested * factor_row(hessian, i)[0];
		kernels->axpy(term + 1, spread * h[term], h, meat->hi + triangle(term));
	}

	factor = factor_create(order);
	if (factor_fast(factor, &input, 0) && factor->least_pivot > SINGULAR_PIVOT)
	{
		factor_solve(factor, h, solved);
		if (nuntested > 0)
			kernels->axpy(order, -kernels->dot(order, u, solved) / kernels->dot(order, h, solved),
						  h, u);
		factor_solve(factor, u, solved);
		statistic = kernels->dot(order, u, solved) / ntested;
	}
	factor_free(factor);
	return statistic;
}

/*
 * Make the pass for the meat, given the root of the inverse Hessian, and set the factor by which to
 * scale the variances.  This may set the fit's df_test.  Returns false if robust errors do not
 * exist for these rows.
 */
static bool
take_meat(Problem *problem, const double *parameters, const double *bread, Symmetric *meat,
		  double *correction)
{
	const FitOptions *options = problem->options;
	FitStatistics *statistics = &problem->fit->statistics;
	Source *source = problem->data->source;
	PassKind unclustered = options->errors == ERRORS_HC3 ? PASS_MEAT_HC3 : PASS_MEAT;
	Pass pass =
		problem_pass(problem, options->clustered ? PASS_MEAT_CLUSTERS : unclustered, parameters);
	double nunits =
		options->weights_repeat_rows ? problem->data->weight : (double) problem->data->nrows;
	double rank = (problem->roughness ? problem->fit->effective_rank : statistics->rank) +
				  problem->data->absorbed_df - problem->data->nested_df;
	PassResult result;

	/* With no more units than terms every residual is zero, and so would the errors be. */
	if (nunits <= rank)
		return false;
	pass.precise = true;
	pass.leverage_root = bread;
	source->run(source, &pass, &result);
	*meat = result.products;

	if (result.has_full_leverage)
		return false;
	*correction =
		options->errors == ERRORS_HC1 ? (nunits - options->clustered) / (nunits - rank) : 1;
	if (options->clustered)
	{
		problem->fit->clusters =
			(ClusterReport){.count = result.nclusters, .column = result.scarcest_column};
		if (result.nclusters < 2)
			return false;
		statistics->df_test = (double) (result.nclusters - 1);
		*correction *= (double) result.nclusters / statistics->df_test;
	}

	if (problem->roughness)
		roughness_add_to(problem->roughness, problem->roughness->dispersion, meat);
	return true;
}

/*
 * Set the errors of a sandwich from quadratic forms, and any F.  This frees the bread and the meat.
 */
static void
report_forms(Problem *problem, const double *parameters, const Factor *hessian, double *bread,
			 Symmetric *meat, double correction)
{
	Fit *fit = problem->fit;
	double *variances;

	/* The penalty of eliminated levels may have raised the meat's rank. */
	if (problem->options->ncluster_columns == 1 && !problem->data->whole_products &&
		fit->clusters.count * TERMS_PER_CLUSTER <= problem->nterms)
		variances = low_rank_variances(problem, bread, meat, (int) fit->clusters.count);
	else
	{
		double *inverse = uncentered_inverse(problem, bread);

		variances = squares_quadratic_forms(meat, inverse);
		host_free(inverse);
	}
	host_free(bread);
	for (int term = 0; term < problem->nterms; term++)
	{
		if (!problem->fixed[term] && !fit->separated[term])
			fit->std_err[term] = sqrt(correction * fmax(variances[term], 0));
	}
	if (problem->options->family->least_squares)
		fit->robust_f = wald_f_from_meat(problem, parameters, hessian, meat) / correction;
	symmetric_free(meat);
}

/* Return the root of a sandwich, and set any F.  This frees the meat. */
static double *
root_of_sandwich(Problem *problem, const double *parameters, const double *bread, Symmetric *meat,
				 double correction)
{
	double *root = root_of_meat(problem, meat);
	double *whitened = squares_multiply(problem->nterms, CblasTrans, bread, CblasNoTrans, root);

	host_free(root);
	if (problem->options->family->least_squares && !problem->roughness)
		problem->fit->robust_f = wald_f(problem, parameters, bread, whitened) / correction;
	root = squares_multiply(problem->nterms, CblasNoTrans, bread, CblasNoTrans, whitened);
	host_free(whitened);
	return root;
}

/*
 * Replace *root, that of the inverse Hessian, by the root of the sandwich, and return the factor by
 * which to scale the variances.  Returns NaN if there is no root, because robust errors do not
 * exist for these rows or because they have been reported without one.
 */
static double
make_sandwich(Problem *problem, const double *parameters, const Factor *hessian, double **root)
{
	double *bread = *root;
	Symmetric meat;
	double correction;

	if (!take_meat(problem, parameters, bread, &meat, &correction))
		return NAN;
	if (repair_is_needed(problem, &meat))
	{
		double *inverse = uncentered_inverse(problem, bread);

		*root = repair_sandwich(problem, inverse, &meat);
		host_free(inverse);
		symmetric_free(&meat);
	}
	else if (problem->nterms >= MANY_TERMS && hessian->least_pivot >= FORMS_PIVOT &&
			 !problem->options->covariance && !problem->roughness)
	{
		report_forms(problem, parameters, hessian, bread, &meat, correction);
		return NAN;
	}
	else
		*root = root_of_sandwich(problem, parameters, bread, &meat, correction);
	host_free(bread);
	if (*root && problem->options->covariance)
		triangularize(problem->nterms, *root);
	return *root ? correction : NAN;
}

/*
 * Fill in the fit's standard errors, and its covariance if that is to be kept.  "hessian" is the
 * factor of the expected Hessian at the parameters, and must not have reordered its columns. Errors
 * that do not exist are left NaN.  In a smooth fit this also counts the degrees of freedom exactly.
 */
void
covariance_report(Problem *problem, const double *parameters, const Factor *hessian)
{
	const Family *family = problem->options->family;
	Fit *fit = problem->fit;
	int count = problem->nparameters;
	Inverse inverse = inverse_create(hessian);
	double *root = inverse.root;
	double *combined = ALLOCATE(double, count);
	double scale = 1;

	INVARIANT(hessian->ndiagonal == 0);
	if (problem->roughness)
		parts_count_df(problem, &inverse);
	if (fit_has_robust_errors(problem->options))
		scale = sqrt(make_sandwich(problem, parameters, hessian, &root));
	else if (family->has_dispersion)
		scale = sqrt(fit->pearson / fit->statistics.df_residual);
	if (isnan(scale))
		return;

	/* This is fixest's convention.  For least squares it is what dividing by the df has done. */
	if (problem->data->absorbed_df > 0 && !family->least_squares &&
		!fit_has_robust_errors(problem->options))
		scale *= sqrt((fit->statistics.observations - 1) / fit->statistics.df_residual);

	for (int i = count - 1; i >= 0; i--)
	{
		int term = i % problem->nterms;
		double *row = root + (size_t) i * count;

		host_check_interrupts();
		for (int j = 0; j < count; j++)
			row[j] *= scale;

		/*
		 * The user's intercept is the score at zero, not at the centre.  So its row of the root is
		 * the solver's intercept's, less each other term's row times that term's centre.
		 */
		if (term == problem->nterms - 1)
			memset(combined, 0, count * sizeof(double));
		kernels->axpy(count, term == 0 ? 1 : -problem->center[term], row, combined);
		if (term == 0 && problem->roughness)
			parts_center_errors(problem, root, combined);
		if (term == 0)
			row = combined;
		if (!problem->fixed[i] && !fit->separated[i])
			fit->std_err[i] = sqrt(kernels->dot(count, row, row));
	}

	if (problem->options->covariance && problem->nscores == 1)
	{
		fit->center = problem->center;
		fit->covariance_root = root;
	}
}
