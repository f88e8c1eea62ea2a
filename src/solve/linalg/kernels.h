/*
 * kernels.h
 *	  The inner loops, compiled once for each instruction set and chosen at run time.
 *
 * Arrays marked "padded" must have room, and hold finite numbers, up to a multiple of
 * KERNEL_PADDING.  A "tile" is a matrix, row-major unless it says otherwise, whose width is such
 * a multiple.
 */
#ifndef PGFIT_SOLVE_KERNELS_H
#define PGFIT_SOLVE_KERNELS_H

#include "solve/linalg/triangle.h"

/* The number of doubles in the widest vector that any set of kernels uses. */
#define KERNEL_PADDING 8

/* The most rows in a span.  Several vectors of this length fit in the first-level cache. */
#define MAX_SPAN_ROWS 256

/* Numbers in this range can be raised to the fourth power, as robust errors need, and summed. */
#define LARGEST_MAGNITUDE 1e60
#define SMALLEST_MAGNITUDE 1e-60

/* Stopping at exp(-300) keeps products of exponentials clear of slow subnormal numbers. */
#define EXPONENT_LIMIT 300.0

/*
 * Rows that each store "width" consecutive values, zeros included, such as the dense features of a
 * block (see data/block.h).  The kernels read each value as x - center.
 */
typedef struct DenseRows
{
	const double *x;
	size_t stride; /* doubles from one row to the next */
	int nrows;
	int width;
	const double *center; /* padded */
} DenseRows;

/*
 * A tile, in either of two layouts.  With P for KERNEL_PADDING, element (i, j) is at values[i *
 * row_step + j / P * panel_step + j % P].  So a row-major tile has row_step = width and panel_step
 * = P, while a tile in panels stores all the rows of each P columns together.
 */
typedef struct Tile
{
	const double *values;
	int nrows;
	int width;
	size_t row_step;
	size_t panel_step;
} Tile;

/*
 * Part of a product: KERNEL_PADDING rows from "row" on, and the columns from "start" up to "end".
 * All three numbers are multiples of KERNEL_PADDING.
 */
typedef struct TileBand
{
	int row;
	int start;
	int end;
} TileBand;

/* The non-zero values of a row that are not in its tile, in column order; see gram.c. */
typedef struct ColdValues
{
	int count;
	int *columns;
	double *values;
} ColdValues;

/* The most rows in an UpperRows.  So many can be read side by side without leaving the cache. */
#define MAX_UPPER_ROWS 32

/* Multiples of some rows of a square, row-major matrix that has zeros below its diagonal. */
typedef struct UpperRows
{
	const double *matrix;
	int order;
	int count;
	int rows[MAX_UPPER_ROWS]; /* ascending */
	double multipliers[MAX_UPPER_ROWS];
} UpperRows;

typedef struct Kernels
{
	const char *name;

	/* Is every value a number of at most LARGEST_MAGNITUDE?  copy_in_range() also copies them. */
	bool (*in_range)(const double *x, int n);
	bool (*copy_in_range)(double *to, const double *from, int n);

	/* List the positions of the values that are not zero, and return how many there are. */
	int (*find_nonzero)(const double *x, int n, uint16_t *positions);

	/* scores += X coef, and sums += X' multipliers; coef and sums are padded. */
	void (*dense_scores)(const DenseRows *rows, const double *coef, double *scores);
	void (*dense_sums)(const DenseRows *rows, const double *multipliers, double *sums);

	/* Add up each column's weighted squares, and raise its peak magnitude; both are padded. */
	void (*dense_squares)(const DenseRows *rows, const double *weights, double *squares,
						  double *peaks);

	void (*square_roots)(int n, const double *x, double *roots);

	/* Copy rows to a tile, each times its scale, with zeros for the columns that they lack. */
	void (*dense_to_tile)(const DenseRows *rows, const double *scales, double *tile, int width);

	/*
	 * From scores and 0/1 responses, each row's logistic loss, response minus probability, and
	 * variance.  All are padded.
	 */
	void (*logistic)(int n, const double *scores, const double *responses, double *losses,
					 double *residuals, double *variances);

	/*
	 * Set each result to exp(x), for an x that is first limited to EXPONENT_LIMIT either way; or to
	 * log(x), which for 0 is about -709.  The arrays are padded, and may be the same.
	 */
	void (*exponentials)(int n, const double *x, double *results);
	void (*logarithms)(int n, const double *x, double *results);

	/*
	 * Add a band of tile' tile, up to the diagonal, to a square matrix.  The precise form needs the
	 * norm of each column of the tile.
	 */
	void (*tile_products)(const Tile *tile, TileBand band, double *products);
	void (*tile_products_precise)(const Tile *tile, TileBand band, const double *norms, double *hi,
								  double *lo);

	/* Add a times x to y or, in double-double, to hi + lo. */
	void (*axpy)(int n, double a, const double *x, double *y);
	void (*axpy_precise)(int n, double a, const double *x, double *hi, double *lo);

	/* Add the multiples to "sums", in order.  Every set of kernels gives the same bits. */
	void (*add_upper_rows)(const UpperRows *upper, double *sums);

	/*
	 * For one row: add each cold value times the row's part in the tile to that column's row of
	 * "mixed", and add the cold values' products with each other to a packed triangle.
	 */
	void (*cold_products)(const ColdValues *cold, const double *tile_row, int width, double *mixed,
						  double *products);
	void (*cold_products_precise)(const ColdValues *cold, const double *tile_row, int width,
								  double *mixed_hi, double *mixed_lo, Symmetric *products);

	double (*dot)(int n, const double *a, const double *b);
	DD(*dot_precise)
	(int n, const double *a_hi, const double *a_lo, const double *b_hi, const double *b_lo);
} Kernels;

typedef enum KernelSet
{
	KERNELS_PLAIN,
	KERNELS_AVX2,
	KERNELS_AVX512,
	KERNELS_BEST
} KernelSet;

/* A 1 for each row of a span. */
extern const double span_ones[MAX_SPAN_ROWS];

extern const Kernels kernels_plain;
extern const Kernels kernels_avx2;
extern const Kernels kernels_avx512;

/* The set in use.  It is the plain one until the host chooses another with kernels_find(). */
extern const Kernels *kernels;

extern const Kernels *kernels_find(KernelSet set);

/* Round a length up to a multiple of KERNEL_PADDING. */
static inline int
padded(int n)
{
	return (n + KERNEL_PADDING - 1) & ~(KERNEL_PADDING - 1);
}

#endif
