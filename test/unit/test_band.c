/*
 * test_band.c
 *	  Band matrices agree with the same matrices held in full.
 */
#include <string.h>

#include "solve/linalg/band.h"
#include "solve/linalg/inverse.h"
#include "support.h"

static Band
random_band(int order, int width)
{
	Band band = band_create(order, width);

	for (int i = 0; i < order; i++)
	{
		band_column(&band, i)[0] = 2 * width + 1;
		for (int d = 1; d <= width && i + d < order; d++)
			band_column(&band, i)[d] = uniform();
	}
	return band;
}

static void
test_against_full(int order, int width)
{
	Band band = random_band(order, width);
	Band factored = band_create(order, width);
	Band inverted = band_create(order, width);
	Symmetric full = symmetric_create(order, false);
	Factor *factor = factor_create(order);
	double *right = uniforms(order), *expected = ALLOCATE(double, order);
	double *solution = memcpy(ALLOCATE(double, order), right, order * sizeof(double));
	double *product = ALLOCATE(double, order);
	Inverse inverse;
	double worst = 0;

	band_add_to(&band, 1, &full, 0);
	factor_fast(factor, &(FactorInput){.matrix = &full, .order = order}, 0);
	factor_solve(factor, right, expected);
	inverse = inverse_create(factor);

	band_take(&factored, &full, 0);
	band_factor(&factored);
	band_solve(&factored, solution);
	band_invert(&factored, &inverted);
	band_multiply(&band, 1, solution, product);
	for (int i = 0; i < order; i++)
	{
		track_error(&worst, solution[i], expected[i], 1);
		track_error(&worst, product[i], right[i], 1);
		track_error(&worst, band_multiply_row(&band, i, solution), right[i], 1);
		for (int d = 0; d <= width && i + d < order; d++)
			track_error(&worst, band_column(&inverted, i)[d], inverse_element(&inverse, i + d, i),
						1);
	}
	track_error(&worst, band_trace(&band, &inverted), order, order);
	track_error(&worst, band_log_determinant(&factored), factor_log_determinant(factor), order);
	check_error(worst, 1e-13, "a band of order %d and width %d", order, width);
}

/* In float8, 1e17 + 1 - 1e17 would be 0. */
static void
test_cancellation(void)
{
	Band band = band_create(3, 1);

	band_column(&band, 0)[1] = 1e17;
	band_column(&band, 1)[0] = 1;
	band_column(&band, 1)[1] = -1e17;
	check(band_multiply_row(&band, 1, (double[]){1, 1, 1}) == 1, "a row's product may cancel");
}

int
main(void)
{
	static const int shapes[][2] = {{1, 0}, {1, 2}, {2, 2}, {40, 0}, {129, 2}, {144, 12}};

	for (int i = 0; i < COUNT(shapes); i++)
		test_against_full(shapes[i][0], shapes[i][1]);
	test_cancellation();
	return done_testing();
}
