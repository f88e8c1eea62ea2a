/*
 * squares.c
 *	  Products of square, row-major matrices, in threads and in pieces short enough to cancel.
 *
 * A product is cut into square pieces, and in each round every thread computes one of them.
 */
#include "solve/linalg/squares.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/runtime/threads.h"

/* The side of a piece: enough for BLAS to run well, and few enough to cancel soon. */
#define SIDE 256

typedef struct Product Product;

/* Computes the piece that starts at this row and product->column.  It may not call the host. */
typedef void (*PieceTask)(const Product *product, int row, int share);

struct Product
{
	int order;
	PieceTask task;
	CBLAS_TRANSPOSE transpose_left;
	CBLAS_TRANSPOSE transpose_right;
	const double *left;
	const double *right;
	double *result;

	/*
	 * For quadratic forms: which pieces of "right" are not all zeros, and a piece for each thread.
	 */
	bool *is_used;
	double *scratch;

	/* Where the round's first piece starts.  The others lie below it. */
	const Blas *blas;
	int row;
	int column;
};

/* The side of a piece that starts at this row or column. */
static inline int
side_at(const Product *product, int start)
{
	return LESSER(SIDE, product->order - start);
}

static int
count_threads(int order)
{
	return host_blas()->thread_safe ? threads_for((double) order * order * order / 50) : 1;
}

static void
run_piece(void *argument, int share, int nshares)
{
	const Product *product = argument;

	(void) nshares;
	product->task(product, product->row + share * SIDE, share);
}

/* Compute the pieces at product->column, from this row down. */
static void
run_column(Product *product, int first_row, int nthreads)
{
	product->blas = host_blas();
	for (product->row = first_row; product->row < product->order; product->row += nthreads * SIDE)
	{
		host_check_interrupts();
		threads_run(LESSER(nthreads, (product->order - product->row + SIDE - 1) / SIDE), run_piece,
					product);
	}
}

static void
multiply_piece(const Product *product, int row, int share)
{
	size_t order = product->order;
	int column = product->column;

	(void) share;
	product->blas->dgemm(
		CblasRowMajor, product->transpose_left, product->transpose_right, side_at(product, row),
		side_at(product, column), product->order, 1,
		product->left + row * (product->transpose_left == CblasTrans ? 1 : order), product->order,
		product->right + column * (product->transpose_right == CblasTrans ? order : 1),
		product->order, 0, product->result + row * order + column, product->order);
}

/* The product of two matrices, newly allocated. */
double *
squares_multiply(int order, CBLAS_TRANSPOSE transpose_left, const double *left,
				 CBLAS_TRANSPOSE transpose_right, const double *right)
{
	Product product = {.order = order,
					   .task = multiply_piece,
					   .transpose_left = transpose_left,
					   .transpose_right = transpose_right,
					   .left = left,
					   .right = right,
					   .result = ALLOCATE(double, ((size_t) order * order))};

	for (; product.column < order; product.column += SIDE)
		run_column(&product, 0, count_threads(order));
	return product.result;
}

/* A piece on or below the diagonal, and its mirror image.  The root's rows start with zeros. */
static void
square_piece(const Product *product, int row, int share)
{
	size_t order = product->order;
	int column = product->column;
	double *result = product->result;

	(void) share;
	product->blas->dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, side_at(product, row),
						 side_at(product, column), product->order - row, 1,
						 product->left + row * order + row, product->order,
						 product->left + column * order + row, product->order, 0,
						 result + row * order + column, product->order);
	for (int j = column; row > column && j < column + SIDE; j++)
	{
		for (int i = row; i < row + side_at(product, row); i++)
			result[j * order + i] = result[i * order + j];
	}
}

/*
 * U U' for an upper triangular U, newly allocated.  It takes a sixth of a general product's work.
 */
double *
squares_from_root(int order, const double *upper)
{
	Product product = {.order = order,
					   .task = square_piece,
					   .left = upper,
					   .result = ALLOCATE(double, ((size_t) order * order))};

	for (; product.column < order; product.column += SIDE)
		run_column(&product, product.column, count_threads(order));
	return product.result;
}

/* Add to some rows' forms the part that comes from the strip of the middle in product->right. */
static void
add_to_forms(const Product *product, int row, int share)
{
	size_t order = product->order;
	const double *rows = product->left + row * order;
	double *piece = product->scratch + (size_t) share * SIDE * SIDE;
	int width = side_at(product, product->column);

	memset(piece, 0, (size_t) SIDE * SIDE * sizeof(double));
	for (int start = 0; start <= product->column; start += SIDE)
	{
		if (product->is_used[start / SIDE])
			product->blas->dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, side_at(product, row),
								 width, side_at(product, start), 1, rows + start, product->order,
								 product->right + start, product->order, 1, piece, SIDE);
	}
	for (size_t i = 0; i < (size_t) side_at(product, row); i++)
		product->result[row + i] +=
			kernels->dot(width, piece + i * SIDE, rows + i * order + product->column);
}

/*
 * The quadratic form a' middle a for each row a of a square matrix, as a new vector.  Only the
 * lower triangle is multiplied, with the elements off its diagonal doubled, and pieces of it that
 * are all zeros are skipped.
 */
double *
squares_quadratic_forms(const Symmetric *middle, const double *rows)
{
	int order = middle->order;
	int nthreads = count_threads(order);
	double *strip = ALLOCATE(double, ((size_t) SIDE * order));
	Product product = {.order = order,
					   .task = add_to_forms,
					   .left = rows,
					   .right = strip,
					   .result = ALLOCATE(double, order),
					   .is_used = ALLOCATE(bool, order / SIDE + 1),
					   .scratch = ALLOCATE(double, ((size_t) nthreads * SIDE * SIDE))};

	for (; product.column < order; product.column += SIDE)
	{
		memset(product.is_used, 0, (order / SIDE + 1) * sizeof(bool));
		for (int i = product.column; i < product.column + side_at(&product, product.column); i++)
		{
			const double *from = middle->hi + triangle(i);
			double *to = strip + (size_t) (i - product.column) * order;

			for (int j = 0; j <= i; j++)
			{
				to[j] = j < i ? 2 * from[j] : from[j];
				if (from[j] != 0)
					product.is_used[j / SIDE] = true;
			}
		}
		run_column(&product, 0, nthreads);
	}
	host_free(strip);
	host_free(product.scratch);
	return product.result;
}
