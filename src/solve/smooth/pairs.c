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
 * The evidence is the most that this can be.  The second term is the price of a cell's freedom. The
 * two parts' own effects have already taken their degrees of freedom out of the residuals, so that
 * share of the price is waived.
 *
 * A row's terms in a part add up to 1, so W is a sum of elements of the Hessian, and G of the same
 * products with the residuals as their multipliers.  One pass therefore serves for all the pairs,
 * however their bins are chosen.
 */
#include "solve/smooth/pairs.h"

/* The lambdas that are tried: this many, each a fourth of the last, from a multiple of mean W. */
#define LAMBDAS_TRIED 7
#define GREATEST_LAMBDA 16

/* The least share of the price that is paid, however few of a grid's cells have rows. */
#define LEAST_PRICE 0.25

struct Residuals
{
	const Tuned *tuned;
	Symmetric products;
	double dispersion;
};

/*
 * Counts often vary more than their family allows, if only because a pair is still missing.  That
 * would pass for evidence for every pair, so it is allowed for.
 */
static double
choose_dispersion(const Problem *problem, double pearson)
{
	if (problem->options->family->has_dispersion)
		return problem->roughness->dispersion;
	return fmax(pearson / problem->fit->statistics.observations, 1);
}

/* Make the pass.  The rough fit must have a source, and outlast the result. */
Residuals *
residuals_take(const Tuned *tuned)
{
	Residuals *residuals = ALLOCATE(Residuals, 1);
	Source *source = tuned->problem->data->source;
	Pass pass = problem_pass(tuned->problem, PASS_RESIDUALS, tuned->parameters);
	PassResult result;

	source->run(source, &pass, &result);
	*residuals =
		(Residuals){tuned, result.products, choose_dispersion(tuned->problem, result.pearson)};
	return residuals;
}

/* Free the products, which are as large as the Hessian. */
void
residuals_free(Residuals *residuals)
{
	symmetric_free(&residuals->products);
	host_free(residuals);
}

/*
 * Set how much the rows at each of a part's positions can tell: the sum of their second
 * derivatives.  Rows whose class is nearly certain add next to nothing.
 */
void
residuals_weigh_positions(const Residuals *residuals, const Part *part, double *weights)
{
	for (int i = 0; i < part->count; i++)
		weights[i] = symmetric_get(&residuals->tuned->hessian, part->first + i, 0).hi;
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
	double dispersion = residuals->dispersion;
	int ncells = earlier.nbins * later.nbins;
	double *sums = ALLOCATE(double, 2 * ncells);
	double *weights = sums + ncells;
	double nfitted = 1 + fmin(earlier.df, earlier.nbins - 1) + fmin(later.df, later.nbins - 1);
	int nfilled = 0;
	double lambda = 0;
	double best = 0;
	double price;

	INVARIANT(earlier.part->first < later.part->first);
	sum_by_cell(&residuals->products, earlier, later, sums);
	sum_by_cell(&residuals->tuned->hessian, earlier, later, weights);
	for (int cell = 0; cell < ncells; cell++)
	{
		lambda += GREATEST_LAMBDA * weights[cell] / ncells;
		nfilled += weights[cell] > 0;
	}
	price = GREATER(1 - nfitted / GREATER(nfilled, 1), LEAST_PRICE);

	for (int i = 0; i < LAMBDAS_TRIED && lambda > 0; i++, lambda /= 4)
	{
		double evidence = 0;

		for (int cell = 0; cell < ncells; cell++)
		{
			if (weights[cell] > 0)
				evidence += sums[cell] * sums[cell] / (dispersion * (weights[cell] + lambda)) -
							price * log(1 + weights[cell] / lambda);
		}
		best = GREATER(best, evidence / 2);
	}
	host_free(sums);
	return best;
}
