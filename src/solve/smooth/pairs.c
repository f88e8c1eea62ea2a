/*
 * pairs.c
 *	  The evidence that a pair of smooth parts has an effect beyond their own.
 *
 * Let the rows in one cell of the pair's grid have residuals that sum to G, and second derivatives
 * that sum to W.  If the cells' effects had a ridge penalty lambda, adding them would raise the
 * logarithm of the restricted likelihood by the sum over the cells of
 *
 *	  (G^2 / (dispersion (W + lambda)) - log(1 + W / lambda)) / 2
 *
 * The evidence is the most that this can be.  A row's terms in a part add up to 1, so W is a sum of
 * elements of the Hessian, and G of the same products with the residuals as their multipliers.  One
 * pass therefore serves for all the pairs, however their bins are chosen.
 */
#include "solve/smooth/pairs.h"

/* The lambdas that are tried: this many, each a fourth of the last, from a multiple of mean W. */
#define LAMBDAS_TRIED 7
#define GREATEST_LAMBDA 16

struct Residuals
{
	const Tuned *tuned;
	Symmetric products;
};

/* Make the pass.  The rough fit must have a source, and outlast the result. */
Residuals *
residuals_take(const Tuned *tuned)
{
	Residuals *residuals = ALLOCATE(Residuals, 1);
	Source *source = tuned->problem->data->source;
	Pass pass = problem_pass(tuned->problem, PASS_RESIDUALS, tuned->parameters);
	PassResult result;

	source->run(source, &pass, &result);
	*residuals = (Residuals){tuned, result.products};
	return residuals;
}

/* Free the products, which are as large as the Hessian. */
void
residuals_free(Residuals *residuals)
{
	symmetric_free(&residuals->products);
	host_free(residuals);
}

static void
sum_by_cell(const Symmetric *products, PairSide earlier, PairSide later, double *cells)
{
	for (int i = 0; i < later.part->count; i++)
	{
		const double *row = products->hi + triangle(later.part->first + i) + earlier.part->first;
		double *line = cells + (size_t) later.bin_of[i] * earlier.nbins;

		for (int j = 0; j < earlier.part->count; j++)
			line[earlier.bin_of[j]] += row[j];
	}
}

/* The evidence for a pair of parts, given in the order of their terms.  It is at least 0. */
double
residuals_evidence(const Residuals *residuals, PairSide earlier, PairSide later)
{
	double dispersion = residuals->tuned->problem->roughness->dispersion;
	int ncells = earlier.nbins * later.nbins;
	double *sums = ALLOCATE(double, 2 * ncells);
	double *weights = sums + ncells;
	double lambda = 0;
	double best = 0;

	INVARIANT(earlier.part->first < later.part->first);
	sum_by_cell(&residuals->products, earlier, later, sums);
	sum_by_cell(&residuals->tuned->hessian, earlier, later, weights);
	for (int cell = 0; cell < ncells; cell++)
		lambda += GREATEST_LAMBDA * weights[cell] / ncells;

	for (int i = 0; i < LAMBDAS_TRIED && lambda > 0; i++, lambda /= 4)
	{
		double evidence = 0;

		for (int cell = 0; cell < ncells; cell++)
		{
			if (weights[cell] > 0)
				evidence += sums[cell] * sums[cell] / (dispersion * (weights[cell] + lambda)) -
							log(1 + weights[cell] / lambda);
		}
		best = GREATER(best, evidence / 2);
	}
	host_free(sums);
	return best;
}
