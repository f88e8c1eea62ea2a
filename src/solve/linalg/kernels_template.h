/*
 * kernels_template.h
 *	  The kernels of kernels.h, written once with the compiler's vector types.
 *
 * The including file defines:
 *	  KERNELS, KERNELS_NAME  the table to generate
 *	  TARGET                 the function attribute that enables the instructions
 *	  LANES                  doubles in a vector
 *	  BAND_ROWS              rows of a product that fit in registers, at two vectors each
 *	  PRECISE_VECTORS        vectors of four precise rows that fit in registers
 *	  FUSED(a, b, c)         a * b + c with one rounding, if the processor has that
 *	  MULTIPLY_ADD(a, b, c)  a * b + c, whichever way is faster
 *	  SPLAT(x)               a vector with x in every lane
 *	  NONZERO_LANES(v)       an integer with a bit set for each lane that is not zero
 *	  SUM_LANES(v)           the sum of the lanes
 */
#include "solve/linalg/kernels_lanes.h"

/* Each part may use those before it. */
#include "solve/linalg/kernels_arrays.h"
#include "solve/linalg/kernels_exp.h"
#include "solve/linalg/kernels_products.h"
#include "solve/linalg/kernels_rows.h"

const Kernels KERNELS = {
	.name = KERNELS_NAME,
	.in_range = in_range,
	.copy_in_range = copy_in_range,
	.find_nonzero = find_nonzero,
	.dense_scores = dense_scores,
	.dense_sums = dense_sums,
	.dense_squares = dense_squares,
	.square_roots = square_roots,
	.dense_to_tile = dense_to_tile,
	.logistic = logistic,
	.exponentials = exponentials,
	.logarithms = logarithms,
	.tile_products = tile_products,
	.tile_products_precise = tile_products_precise,
	.axpy = axpy,
	.axpy_precise = axpy_precise,
	.add_upper_rows = add_upper_rows,
	.cold_products = cold_products,
	.cold_products_precise = cold_products_precise,
	.dot = dot,
	.dot_precise = dot_precise,
};
