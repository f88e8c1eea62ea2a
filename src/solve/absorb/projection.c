/*
 * projection.c
 *	  The regression of a fit's other terms on its eliminated levels.
 *
 * A pass gives the terms' products H, and their sums B within each level.  With A for the levels'
 * own products and their penalty, the regression's coefficients are the solutions U = A^-1 B.  What
 * the levels leave of the terms has the products H - B' U, and a fit to those gives the same
 * coefficients and errors as one that has the levels as terms (Frisch and Waugh 1933).
 *
 * That subtraction cancels if the levels explain nearly all of some term.  The products are then
 * taken again, from each row less its levels' solutions.
 */
#include "solve/absorb/projection.h"

#include <string.h>

#include "solve/linalg/factor.h"
#include "solve/linalg/kernels.h"
#include "solve/pass/local.h"

/* The square of what may be left of a term's equations, relative to the term. */
#define TOLERANCE 1e-20

/* The subtraction is trusted if every plain term keeps this share of its sum of squares. */
#define TRUSTED_PIVOT 1e-5

/* So many levels' products are summed in float8 before they are added to the precise total. */
#define LEVELS_AT_ONCE 256

/* A matrix has a column for each term and one more, and an even width. */
static int
count_columns(int nterms)
{
	return (nterms + 2) & ~1;
}

/* The memory for the matrices: the sums, a second thread's sums, and the solutions. */
size_t
projection_bytes(int nlevels, int nterms)
{
	return 3 * sizeof(double) * nlevels * count_columns(nterms);
}

/* A LevelsMultiplier, which repeats the pass that gave the sums. */
static void
multiply_by_pass(void *argument, const Twin *input, Twin *sums)
{
	Projection *projection = argument;
	Border border = projection->border;
	PassResult result;

	projection->border.task = BORDER_MULTIPLY;
	projection->border.width = 2;
	projection->border.input = (const double *) input;
	projection->border.sums = (double *) sums;
	projection->source->run(projection->source, &projection->pass, &result);
	symmetric_free(&result.products);
	projection->border = border;
}

/* Absorbed levels must have been surveyed.  The other arguments are as for crossing_create(). */
Projection *
projection_create(Levels *levels, bool is_weighted, size_t memory)
{
	Projection *projection = ALLOCATE(Projection, 1);
	Crossing *crossing = crossing_create(levels, is_weighted, memory, multiply_by_pass, projection);
	int width = count_columns(levels->data.nterms);
	size_t count = (size_t) levels->rows.nfeatures * width;

	projection->levels = levels;
	projection->equations = equations_create(crossing);
	projection->solutions = ALLOCATE(double, count);
	projection->border = (Border){.category_of = levels->category_of,
								  .is_dropped = levels->is_dropped,
								  .effects = ALLOCATE(double, levels->rows.nfeatures),
								  .width = width,
								  .input = projection->solutions,
								  .sums = ALLOCATE(double, count),
								  .multipliers = crossing->multipliers,
								  .places = crossing->places};
	levels->rows.border = &projection->border;
	projection->source = local_source(&levels->rows);
	return projection;
}

/* Make a pass that takes products, and the levels' sums with them.  Its vectors must last. */
void
projection_sum(Projection *projection, const Pass *pass, PassResult *result)
{
	projection->pass = *pass;
	projection->border.task = BORDER_SUM;
	projection->source->run(projection->source, pass, result);
}

static void
solve_twin(Projection *projection, int first, Twin tolerances)
{
	int width = projection->border.width;

	projection->has_failed |= !equations_solve(
		projection->equations, (TwinColumns){projection->border.sums + first, width},
		(TwinColumns){projection->solutions + first, width}, tolerances);
}

static double
tolerance_of(const Symmetric *products, int column)
{
	return TOLERANCE * symmetric_get(products, column, column).hi;
}

/*
 * Solve for the last two columns of the sums, at the present lambda.  The last is the response's
 * or, if the products have none, the gradient's, which is solved to the given tolerance.
 */
void
projection_solve_last(Projection *projection, const Symmetric *products, double last_tolerance)
{
	int last = projection->source->nterms;

	/* The constant's sums are the diagonal of the levels' products. */
	equations_update(projection->equations, projection->border.sums, projection->border.width,
					 projection->lambda);
	solve_twin(projection, last - 1,
			   (Twin){tolerance_of(products, last - 1),
					  products->order > last ? tolerance_of(products, last) : last_tolerance});
}

/*
 * Solve for the other columns.  Absorbed levels leave nothing of the constant, so it is not needed.
 */
void
projection_solve_others(Projection *projection, const Symmetric *products)
{
	for (int end = projection->source->nterms - 1; end > (projection->lambda == 0); end -= 2)
	{
		int first = GREATER(end - 2, 0);

		solve_twin(projection, first,
				   (Twin){tolerance_of(products, first), tolerance_of(products, first + 1)});
	}
}

/* The mean of left' right and its transpose.  Both matrices have a row for each feature. */
static Symmetric
multiply_levels(const Projection *projection, double *left, double *right)
{
	int nfeatures = projection->levels->rows.nfeatures;
	int order = projection->source->nterms + 1;
	Symmetric total = symmetric_create(order, true);
	double *square = ALLOCATE(double, ((size_t) order * order));

	for (int start = 0; start < nfeatures; start += LEVELS_AT_ONCE)
	{
		host_check_interrupts();
		for (int feature = start; feature < LESSER(start + LEVELS_AT_ONCE, nfeatures); feature++)
		{
			const double *a = projection_row(projection, left, feature);
			const double *b = projection_row(projection, right, feature);

			if (order > LEVELS_AT_ONCE)
				host_check_interrupts();
			for (size_t i = 0; i < (size_t) order; i++)
			{
				if (a[i] != 0)
					kernels->axpy(order, a[i], b, square + i * order);
			}
		}
		for (size_t i = 0; i < (size_t) order; i++)
		{
			for (size_t j = 0; j <= i; j++)
				symmetric_increase(&total, (int) i, (int) j,
								   dd_from((square[i * order + j] + square[j * order + i]) / 2));
		}
		memset(square, 0, (size_t) order * order * sizeof(double));
	}
	host_free(square);
	return total;
}

/*
 * Make a pass over what the levels leave of the terms.  "penalty" times the squares of the
 * solutions is added to its products, as the levels' penalty would add them.
 */
void
projection_run(Projection *projection, const Pass *pass, double penalty, PassResult *result)
{
	Symmetric squares;

	projection->border.task = BORDER_PROJECT;
	projection->source->run(projection->source, pass, result);
	if (penalty == 0)
		return;
	squares = multiply_levels(projection, projection->solutions, projection->solutions);
	for (int i = 0; i < result->products.order; i++)
	{
		for (int j = 0; j <= i; j++)
			symmetric_increase(&result->products, i, j,
							   dd_mul(dd_from(penalty), symmetric_get(&squares, i, j)));
	}
	symmetric_free(&squares);
}

/* Does each plain term, and any response, keep enough of its sum of squares, which is given? */
static bool
is_trusted(const Projection *projection, const Symmetric *products, const double *squares)
{
	const FitData *data = &projection->levels->data;
	bool *skipped = ALLOCATE(bool, products->order);
	Factor *factor = factor_create(products->order);
	bool trusted;

	skipped[0] = projection->lambda == 0;
	for (const Part *part = data->parts; part < data->parts + data->nparts; part++)
		memset(skipped + part->first, part_is_smooth(part), part->count);
	trusted = factor_fast(
		factor, &(FactorInput){.matrix = products, .order = products->order, .fixed = skipped}, 0);
	for (int i = 0; trusted && i < factor->size; i++)
		trusted = factor_pivot(factor, i) >= TRUSTED_PIVOT * squares[factor->kept[i]];
	factor_free(factor);
	host_free(skipped);
	return trusted;
}

/*
 * Once all the columns are solved, turn the result of projection_sum() into that for what the
 * levels leave of the terms.  A gradient becomes the one after the levels' own Newton step.
 */
void
projection_subtract(Projection *projection, PassResult *result)
{
	int nterms = projection->source->nterms;
	Symmetric *products = &result->products;
	Symmetric explained =
		multiply_levels(projection, projection->solutions, projection->border.sums);
	double *squares = ALLOCATE(double, products->order);

	for (int i = 0; i < products->order; i++)
	{
		host_check_interrupts();
		squares[i] = symmetric_get(products, i, i).hi;
		for (int j = 0; j <= i; j++)
			symmetric_set(products, i, j,
						  dd_sub(symmetric_get(products, i, j), symmetric_get(&explained, i, j)));
	}
	for (int term = 0; pass_takes_coefficients(&projection->pass) && term < nterms; term++)
		result->gradient[term] -= symmetric_get(&explained, nterms, term).hi;
	symmetric_free(&explained);

	/* A step can do with a rough Hessian, and the solver asks for a precise one if in doubt. */
	if (projection->pass.precise && !is_trusted(projection, products, squares))
	{
		PassResult again;

		memcpy(squares, result->gradient, nterms * sizeof(double));
		symmetric_free(products);
		projection_run(projection, &projection->pass, projection->lambda, &again);
		memcpy(result->gradient, squares, nterms * sizeof(double));
		*products = again.products;
	}
	host_free(squares);
}
