/*
 * covariance.c
 *	  Standard errors: classical, robust and clustered.
 *
 * With the Hessian H, the classical covariance is the dispersion times H^-1.  In a smooth fit H
 * includes the penalty, which gives the Bayesian covariance (Wahba 1983).  sandwich.c makes the
 * robust and clustered ones.
 *
 * The covariance is only ever kept as a root U, with U U' the matrix itself.  A variance is then a
 * sum of squares, which cannot cancel as a quadratic form does far from the centre of the data.
 */
#include "solve/fit/covariance.h"

#include <string.h>

#include "solve/fit/parts.h"
#include "solve/fit/sandwich.h"
#include "solve/linalg/kernels.h"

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
		scale = sqrt(sandwich_make(problem, parameters, hessian, &root));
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

	if (problem->options->covariance)
	{
		fit->center = problem->center;
		fit->covariance_root = root;
	}
}
