/*
 * sandwich.c
 *	  Robust and clustered covariances.
 *
 * With the Hessian H, the robust covariance is the sandwich H^-1 M H^-1 (White 1980; Zeileis 2006).
 * Its "meat" M is the sum of the outer products of the rows' gradients.  In this file the "bread"
 * is the upper triangular root of H^-1.
 *
 * For n units and rank k, HC1 multiplies the sandwich by n / (n - k).  With G clusters, M sums over
 * the clusters' gradients, and the factor is G / (G - 1).  HC1 then multiplies that by
 * (n - 1) / (n - k).  With several cluster columns, G is the fewest clusters that any of them
 * makes.
 *
 * In a smooth fit the meat gains the dispersion times the penalty, so that it allows for the bias
 * of smoothing as the classical covariance does.
 *
 * A sandwich's root takes several cubic products.  So a large fit that is well conditioned and does
 * not keep its covariance takes only the variances, as quadratic forms.
 */
#include "solve/fit/sandwich.h"

#include <string.h>

#include "solve/fit/low_rank.h"
#include "solve/fit/repair.h"
#include "solve/fit/wald.h"
#include "solve/linalg/kernels.h"
#include "solve/linalg/squares.h"

/*
 * Variances may be quadratic forms if no pivot of the Hessian is a smaller fraction than this.
 * They then keep about ten digits.
 */
#define FORMS_PIVOT 1e-5

/* With this many terms for each cluster, low_rank.c takes less time than the quadratic forms. */
#define TERMS_PER_CLUSTER 8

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
	Pass pass = problem_pass(problem, fit_is_clustered(options) ? PASS_MEAT_CLUSTERS : unclustered,
							 parameters);
	double nunits =
		options->weights_repeat_rows ? problem->data->weight : (double) problem->data->nrows;
	double rank = (problem->roughness ? problem->fit->effective_rank : statistics->rank) +
				  problem->data->robust_df;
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
		options->errors == ERRORS_HC1 ? (nunits - fit_is_clustered(options)) / (nunits - rank) : 1;
	if (fit_is_clustered(options))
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
double
sandwich_make(Problem *problem, const double *parameters, const Factor *hessian, double **root)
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
	else if (problem->nterms >= LARGE_SANDWICH_TERMS && hessian->least_pivot >= FORMS_PIVOT &&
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
