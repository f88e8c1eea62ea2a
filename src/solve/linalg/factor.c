/*
 * factor.c
 *	  Cholesky factors of cross-products, with or without finding their rank.
 *
 * The factor L of a matrix A has
 *
 *	  L[i][j] = (A[i][j] - sum(L[i][k] L[j][k], k < j)) / L[j][j]
 *	  L[i][i] = sqrt(A[i][i] - sum(L[i][k]^2, k < i))
 *
 * The number under the root is column i's "pivot": the sum of squares that earlier columns leave
 * unexplained.  See Golub and Van Loan, Matrix Computations, chapter 4.
 *
 * Cross-products square the condition of the data, so in float8 no threshold tells a dependent
 * column from an ill-conditioned one.  The fast factorisation is therefore trusted only when no
 * pivot is small.  Otherwise the precise one eliminates in double-double.  Rounded to float8, its
 * result is as good as the R of a QR decomposition, so both give the same kind of factor.  Neither
 * reorders columns by size: as in R, the later of two dependent columns is the one dropped.
 *
 * A BLAS call cannot be cancelled, so each is kept to a panel of a few columns.
 */
#include "solve/linalg/factor.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/runtime/blas.h"
#include "solve/runtime/threads.h"

/*
 * The columns that one BLAS call eliminates, and the rows that it updates.  These are enough for
 * BLAS to run well, and few enough for a cancel to be noticed soon.
 */
#define PANEL 64
#define UPDATE_ROWS 64

/* The last this many columns are factored without BLAS, so a small fit never has to load it. */
#define LAST_PANEL 112

/* Rows eliminated together, so that each earlier row is fetched once for all of them. */
#define PRECISE_ROWS 16

/*
 * A float8 factor is trusted if every pivot is at least this fraction of its diagonal element.
 * That leaves about ten good digits in a standard error.
 */
#define COMFORTABLE_PIVOT 1e-5

/*
 * The first fraction by which a singular matrix's diagonal is raised: some hundreds of times
 * float8's rounding, so that it outweighs the error of elimination.
 */
#define LEAST_DAMPING 1e-13

/* In float8, a pivot below this fraction of its diagonal element is nothing but rounding. */
#define ROUNDING_PIVOT 1e-15

/* An empty factor for matrices of this order.  It may be filled many times. */
Factor *
factor_create(int order)
{
	Factor *factor = ALLOCATE(Factor, 1);

	factor->order = order;
	factor->kept = ALLOCATE(int, order);
	factor->dependent = ALLOCATE(bool, order);
	factor->work = ALLOCATE(double, 2 * order);
	return factor;
}

/* Free a factor and all its arrays. */
void
factor_free(Factor *factor)
{
	if (factor->lower)
		host_free(factor->lower);
	host_free(factor->kept);
	host_free(factor->dependent);
	host_free(factor->work);
	host_free(factor);
}

/* How many elements a row has before its diagonal. */
static inline int
off_diagonal(const Factor *factor, int position)
{
	return position < factor->ndiagonal ? 0 : position;
}

/* Reset the factor, and give a position to each column that is not fixed. */
static void
choose_columns(Factor *factor, const FactorInput *input)
{
	INVARIANT(input->order <= factor->order);
	factor->size = 0;
	for (int column = 0; column < input->order; column++)
	{
		if (!input->fixed || !input->fixed[column])
			factor->kept[factor->size++] = column;
	}
	factor->rank = factor->size;
	factor->least_pivot = 1;
	factor->ndiagonal = 0;
	memset(factor->dependent, 0, factor->size * sizeof(bool));
	if (!factor->lower)
		factor->lower = ALLOCATE(double, (size_t) factor->order * factor->order);
}

static DD
diagonal_of(const FactorInput *input, int column)
{
	DD value = symmetric_get(input->matrix, column, column);

	return input->ridge ? dd_add(value, dd_from(input->ridge[column])) : value;
}

/*
 * Factor in place the square of "count" columns that starts at (first, first).  factor->work must
 * hold the columns' original diagonal elements.  Returns false if a pivot is lost in rounding.
 */
static bool
factor_panel(Factor *factor, int first, int count)
{
	for (int i = first; i < first + count; i++)
	{
		double *row = factor_row(factor, i);

		for (int j = first; j <= i; j++)
		{
			const double *earlier = factor_row(factor, j);
			double rest = row[j] - kernels->dot(j - first, row + first, earlier + first);

			if (j < i)
				row[j] = rest / earlier[j];
			else if (rest > ROUNDING_PIVOT * factor->work[i])
			{
				factor->least_pivot = LESSER(factor->least_pivot, rest / factor->work[i]);
				row[i] = sqrt(rest);
			}
			else
				return false;
		}
	}
	return true;
}

typedef struct Panel
{
	const Factor *factor;
	const Blas *blas;
	int first;
} Panel;

/* A thread's share of subtracting a factored panel's products from the rest of the matrix. */
static void
update_below(void *argument, int share, int nshares)
{
	const Panel *panel = argument;
	const Factor *factor = panel->factor;
	int stride = factor->order;
	int next = panel->first + PANEL;

	for (int i = next + share * UPDATE_ROWS; i < factor->size; i += nshares * UPDATE_ROWS)
	{
		int count = LESSER(UPDATE_ROWS, factor->size - i);
		double *rows = factor_row(factor, i);

		threads_check_interrupts();
		panel->blas->dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, i - next, PANEL, -1,
						   rows + panel->first, stride, factor_row(factor, next) + panel->first,
						   stride, 1, rows + next, stride);
		panel->blas->dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, count, PANEL, -1,
						   rows + panel->first, stride, 1, rows + i, stride);
	}
}

/* Complete L's columns below a factored panel, and subtract their products from the rest. */
static void
eliminate_panel(const Factor *factor, int first)
{
	Panel panel = {factor, host_blas(), first};
	int below = factor->size - first - PANEL;

	host_check_interrupts();
	panel.blas->dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, below, PANEL,
					  1, factor_row(factor, first) + first, factor->order,
					  factor_row(factor, first + PANEL) + first, factor->order);
	threads_run(panel.blas->thread_safe ? threads_for((double) below * below * PANEL / 12) : 1,
				update_below, &panel);
}

/*
 * The levels of one category never share a row, so their block of the matrix is diagonal.  If they
 * are eliminated first it stays so, and costs next to nothing.  So find the longest run of columns
 * whose products with each other are all zero, and move it to the front if it fills a panel.
 */
static void
lead_with_diagonal(Factor *factor, const Symmetric *matrix)
{
	int *kept = factor->kept;
	int start = 0;
	int best_end = 0;
	int best = 0;

	for (int i = 0; i < factor->size; i++)
	{
		const double *row = matrix->hi + triangle(kept[i]);
		int j = i;

		host_check_interrupts();
		while (j > start && row[kept[j - 1]] == 0)
			j--;
		start = j;
		if (i + 1 - start > best)
		{
			best = i + 1 - start;
			best_end = i + 1;
		}
	}
	if (best < PANEL)
		return;
	memcpy(factor->work, kept + best_end - best, best * sizeof(int));
	memmove(kept + best, kept, (best_end - best) * sizeof(int));
	memcpy(kept, factor->work, best * sizeof(int));
	factor->ndiagonal = best;
}

/*
 * Eliminate the columns that lead_with_diagonal() chose.  Returns false unless they are positive.
 */
static bool
eliminate_diagonal(Factor *factor)
{
	int count = factor->ndiagonal;
	double *below = factor_row(factor, count);

	for (int j = 0; j < count; j++)
	{
		if (!(factor->work[j] > 0))
			return false;
		factor->work[j] = factor_row(factor, j)[j] = sqrt(factor->work[j]);
	}
	for (int i = count; i < factor->size; i++)
	{
		for (int j = 0; j < count; j++)
			factor_row(factor, i)[j] /= factor->work[j];
	}
	for (int first = 0; first < count && count < factor->size; first += PANEL)
	{
		host_check_interrupts();
		host_blas()->dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, factor->size - count,
						   LESSER(PANEL, count - first), -1, below + first, factor->order, 1,
						   below + count, factor->order);
	}
	return true;
}

/*
 * Factor in float8, with the diagonal multiplied by 1 + damping.  Returns false if the matrix is
 * not positive definite to that precision, and the factor is then unusable.  A negative damping
 * tests how far the matrix is from singular.
 */
bool
factor_fast(Factor *factor, const FactorInput *input, double damping)
{
	int first;

	choose_columns(factor, input);
	if (input->only_to_solve)
		lead_with_diagonal(factor, input->matrix);
	for (int i = 0; i < factor->size; i++)
	{
		double *row = factor_row(factor, i);

		host_check_interrupts();
		for (int j = 0; j < off_diagonal(factor, i); j++)
			row[j] = input->matrix->hi[symmetric_index(factor->kept[i], factor->kept[j])];
		row[i] = diagonal_of(input, factor->kept[i]).hi * (1 + damping);

		/* A column of zeros is coupled to no other, so any pivot will do. */
		if (damping > 0 && row[i] <= 0)
			row[i] = 1;
		factor->work[i] = row[i];
	}

	if (!eliminate_diagonal(factor))
		return false;
	for (first = factor->ndiagonal; factor->size - first > LAST_PANEL; first += PANEL)
	{
		if (!factor_panel(factor, first, PANEL))
			return false;
		eliminate_panel(factor, first);
	}
	return factor_panel(factor, first, factor->size - first);
}

/* Factor in float8, raising the damping a thousandfold at a time until that succeeds. */
void
factor_damped(Factor *factor, const FactorInput *input)
{
	double damping = 0;

	while (!factor_fast(factor, input, damping) && damping < 1)
		damping = damping == 0 ? LEAST_DAMPING : damping * 1000;
}

/*
 * Factor in float8.  Returns true if that is accurate and no column is anywhere near dependent, so
 * that factor_precise() would add nothing.  "norms" is as for that function, but may not be NULL.
 */
bool
factor_if_comfortable(Factor *factor, const FactorInput *input, const double *norms)
{
	if (!factor_fast(factor, input, 0) || factor->least_pivot < COMFORTABLE_PIVOT)
		return false;
	for (int i = 0; i < factor->size; i++)
	{
		if (factor_row(factor, i)[i] < 1000 * DEPENDENCE_TOLERANCE * norms[factor->kept[i]])
			return false;
	}
	return true;
}

/* Solve L' x = vector in place, for the leading part of L. */
static void
substitute_backward(const Factor *factor, int count, double *vector)
{
	for (int i = count - 1; i >= 0; i--)
	{
		const double *row = factor_row(factor, i);

		vector[i] = factor->dependent[i] ? 0 : vector[i] / row[i];
		kernels->axpy(off_diagonal(factor, i), -vector[i], row, vector);
	}
}

static void
regress_in_work(const Factor *factor, int position)
{
	memcpy(factor->work, factor_row(factor, position), position * sizeof(double));
	substitute_backward(factor, position, factor->work);
}

/*
 * Is this pivot no more than rounding in the data would leave of a dependent column?  That rounding
 * is in proportion to the columns that were combined, which may be far larger than the result, as
 * with a duration beside its start and end times.  So the column is regressed on the earlier ones,
 * and their norms count with their coefficients.
 */
static bool
is_dependent(const Factor *factor, int position, double pivot, const double *norms,
			 double tolerance)
{
	double ingredients;

	if (!(pivot > 0) || !norms)
		return !(pivot > 0);
	ingredients = norms[factor->kept[position]];
	if (sqrt(pivot) <= tolerance * ingredients)
		return true;
	regress_in_work(factor, position);
	for (int j = 0; j < position; j++)
		ingredients += fabs(factor->work[j]) * norms[factor->kept[j]];
	return sqrt(pivot) <= tolerance * ingredients;
}

/*
 * Factor in double-double, and mark the dependent columns.  "norms" gives the size of each column
 * as the user supplied it, before any centring, since that is what set its rounding.  Without
 * them, a column is dependent only if nothing at all is left of it.
 */
void
factor_precise(Factor *factor, const FactorInput *input, const double *norms, double tolerance)
{
	double *lo;
	DD *reciprocals;

	choose_columns(factor, input);
	lo = ALLOCATE(double, triangle(factor->size));
	reciprocals = ALLOCATE(DD, factor->size);

	for (int first = 0; first < factor->size; first += PRECISE_ROWS)
	{
		int end = LESSER(first + PRECISE_ROWS, factor->size);

		for (int j = 0; j < end; j++)
		{
			host_check_interrupts();
			for (int i = GREATER(first, j); i < end; i++)
			{
				DD value = i == j ? diagonal_of(input, factor->kept[i])
								  : symmetric_get(input->matrix, factor->kept[i], factor->kept[j]);

				if (!factor->dependent[j])
					value = dd_sub(value,
								   kernels->dot_precise(j, factor_row(factor, i), lo + triangle(i),
														factor_row(factor, j), lo + triangle(j)));
				if (i > j)
					value = dd_mul(value, reciprocals[j]);
				else if (is_dependent(factor, i, value.hi, norms, tolerance))
				{
					factor->dependent[i] = true;
					factor->rank--;
					value = dd_from(1);
				}
				else
				{
					factor->least_pivot = LESSER(factor->least_pivot,
												 value.hi / diagonal_of(input, factor->kept[i]).hi);
					value = dd_sqrt(value);
					reciprocals[i] = dd_div(dd_from(1), value);
				}
				factor_row(factor, i)[j] = value.hi;
				lo[triangle(i) + j] = value.lo;
			}
		}
	}
	host_free(lo);
	host_free(reciprocals);
}

/* Solve L x = right, which has the full order, into a vector by position. */
static void
substitute_forward(const Factor *factor, const double *right, double *solution)
{
	host_check_interrupts();
	for (int i = 0; i < factor->size; i++)
	{
		const double *row = factor_row(factor, i);

		solution[i] =
			(right[factor->kept[i]] - kernels->dot(off_diagonal(factor, i), row, solution)) /
			row[i];
	}
}

/*
 * Extend a fast factor by column "number" of the matrix, whose elements are given in the full
 * order.  It takes the last position.  If it is dependent, its pivot is raised as damping would.
 */
void
factor_add_column(Factor *factor, const double *column, int number)
{
	double *row = factor_row(factor, factor->size);
	double rest;

	substitute_forward(factor, column, row);
	rest = column[number] - kernels->dot(factor->size, row, row);
	row[factor->size] = sqrt(GREATER(rest, LEAST_DAMPING * column[number]));
	factor->dependent[factor->size] = false;
	factor->kept[factor->size++] = number;
	factor->rank++;
}

/*
 * Take the column at a position out of a fast factor.  Each later row moves up, which leaves it one
 * element beyond the diagonal, and Givens rotations remove those.
 */
void
factor_drop_column(Factor *factor, int position)
{
	double *cosines = factor->work;
	double *sines = factor->work + factor->order;

	INVARIANT(position < factor->size && factor->ndiagonal == 0);
	host_check_interrupts();
	factor->size--;
	factor->rank--;
	for (int i = position; i < factor->size; i++)
	{
		const double *below = factor_row(factor, i + 1);
		double *row = factor_row(factor, i);
		double carried = below[position];

		memcpy(row, below, position * sizeof(double));
		for (int j = position; j < i; j++)
		{
			row[j] = cosines[j] * carried + sines[j] * below[j + 1];
			carried = cosines[j] * below[j + 1] - sines[j] * carried;
		}
		row[i] = sqrt(carried * carried + below[i + 1] * below[i + 1]);
		cosines[i] = carried / row[i];
		sines[i] = below[i + 1] / row[i];
		factor->kept[i] = factor->kept[i + 1];
	}
}

static void
scatter_work(const Factor *factor, int count, double *vector)
{
	memset(vector, 0, factor->order * sizeof(double));
	for (int i = 0; i < count; i++)
		vector[factor->kept[i]] = factor->work[i];
}

/* Solve L L' solution = right.  The two vectors may be the same. */
void
factor_solve(const Factor *factor, const double *right, double *solution)
{
	substitute_forward(factor, right, factor->work);
	substitute_backward(factor, factor->size, factor->work);
	scatter_work(factor, factor->size, solution);
}

/*
 * Set "coef", in the full order, to the regression of the column at a position on the independent
 * columns before it.
 */
void
factor_regress(const Factor *factor, int position, double *coef)
{
	host_check_interrupts();
	regress_in_work(factor, position);
	scatter_work(factor, position, coef);
}

/* The sum of squares of the column at a position that the columns before it do not explain. */
double
factor_pivot(const Factor *factor, int position)
{
	return factor_row(factor, position)[position] * factor_row(factor, position)[position];
}

/* The logarithm of the determinant of the factored matrix, without any dependent columns. */
double
factor_log_determinant(const Factor *factor)
{
	double sum = 0;

	for (int i = 0; i < factor->size; i++)
		sum += 2 * log(factor_row(factor, i)[i]);
	return sum;
}

/*
 * The root U of inverse.h, for multiplying rows of the data by.  It is newly allocated.  A computed
 * inverse is accurate from one side only.  Solving for U's columns rather than its rows keeps x'U
 * accurate when the terms are near-duplicates.
 */
double *
factor_whitening_root(const Factor *factor)
{
	double *root = ALLOCATE(double, (size_t) factor->order * factor->order);

	for (int j = 0; j < factor->size; j++)
	{
		host_check_interrupts();
		memset(factor->work, 0, j * sizeof(double));
		factor->work[j] = 1;
		substitute_backward(factor, j + 1, factor->work);
		for (int i = 0; i <= j; i++)
			root[(size_t) factor->kept[i] * factor->order + factor->kept[j]] = factor->work[i];
	}
	return root;
}
