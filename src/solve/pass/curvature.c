/*
 * curvature.c
 *	  The stages of the passes that use the Hessian without forming it.
 *
 * The Hessian is X' W D X, where D has each row's second derivatives by its scores.  Both stages
 * come after the family has turned the scores into losses.
 */
#include "solve/pass/curvature.h"

/*
 * Replace each residual by the rate at which the step changes it.  The gradient that the pass then
 * takes is the Hessian times the step.
 */
void
curvature_replace_residuals(Share *share)
{
	const LossRows *rows = &share->rows;
	bool each_class = family_scores_each_class(share->local->pass.family);

	for (int i = 0; !each_class && i < rows->count; i++)
		rows->residuals[0][i] = -rows->variances[i] * share->changes[0][i];
	for (int i = 0; each_class && i < rows->count; i++)
	{
		double mean = 0;

		for (int k = 0; k < rows->nclasses; k++)
			mean += rows->scores[k][i] * share->changes[k][i];
		for (int k = 0; k < rows->nclasses; k++)
			rows->residuals[k][i] = rows->scores[k][i] * (mean - share->changes[k][i]);
	}
}

/*
 * Multiply each weight by the row's second derivative, or by the mean of those for its scores.  The
 * weighted squares that the pass then takes are the Hessian's diagonal.
 */
void
curvature_scale_weights(Share *share)
{
	const LossRows *rows = &share->rows;
	bool each_class = family_scores_each_class(share->local->pass.family);

	for (int i = 0; i < rows->count; i++)
	{
		double variance = each_class ? 0 : rows->variances[i];

		for (int k = 0; each_class && k < rows->nclasses; k++)
			variance += rows->scores[k][i] * (1 - rows->scores[k][i]) / rows->nclasses;
		share->weights[i] *= variance;
	}
}
