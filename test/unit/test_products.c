/*
 * test_products.c
 *	  Cross-products and passes over rows, in every storage, against sums taken one by one.
 */
#include "solve/data/sums.h"
#include "solve/pass/local.h"
#include "support.h"

static double
column_value(const Table *table, int row, int column)
{
	return column < table->nterms ? X(table, row, column) : table->y[row];
}

/* The lower triangle of the sum of weight (x - center)(x - center)'. */
static Quad *
reference_products(const Table *table, int order, const double *weights, const double *center)
{
	Quad *sums = ALLOCATE(Quad, triangle(order));
	Quad *x = ALLOCATE(Quad, order);

	for (int row = 0; row < table->nrows; row++)
	{
		for (int i = 0; i < order; i++)
		{
			Quad weighted;

			x[i] = (Quad) column_value(table, row, i) - center[i];
			weighted = weights[row] * x[i];
			for (int j = 0; j <= i && weighted != 0; j++)
				sums[triangle(i) + j] += weighted * x[j];
		}
	}
	return sums;
}

/* As a share of the product of the two columns' norms. */
static double
products_error(const Symmetric *products, const Quad *expected)
{
	double worst = 0;

	for (int i = 0; i < products->order; i++)
	{
		for (int j = 0; j <= i; j++)
		{
			DD got = symmetric_get(products, i, j);
			Quad squares = expected[triangle(i) + i] * expected[triangle(j) + j];

			track_error(&worst, (Quad) got.hi + got.lo, expected[triangle(i) + j],
						sqrt((double) squares));
		}
	}
	return worst;
}

static double *
centers(int order)
{
	double *center = ALLOCATE(double, order + 1);

	for (int j = 1; j < order; j++)
		center[j] = j % 5 == 4 ? 100 : (j % 5 == 0 ? 0.8 : 0);
	return center;
}

/* Weights are powers of four, so that their roots round nothing. */
static void
test_precise_products(int nrows, int nterms)
{
	Table table = table_random(nrows, nterms);
	const double *center = centers(nterms + 1);
	const Quad *raw, *centered;

	for (int i = 0; i < nrows; i++)
		table.weights[i] = pow(4, i % 3 - 1);
	raw = reference_products(&table, nterms + 1, table.weights, ALLOCATE(double, nterms + 1));
	centered = reference_products(&table, nterms + 1, table.weights, center);
	for (Storage storage = 0; storage < NUM_STORAGES; storage++)
	{
		Symmetric products = symmetric_create(nterms + 1, true);

		sums_add_rows(table_reader(&table, storage), nterms + 1, table_columns(&table, true),
					  &products, ALLOCATE(double, nterms + 1),
					  &(Precision){.allowance = ALLOCATE(double, products.order)});
		check_error(products_error(&products, raw), 1e-27, "%d by %d, %s: precise products", nrows,
					nterms, storage_names[storage]);
		if (storage != STORE_DENSE || nrows == 1)
			continue;
		symmetric_center(&products, center);
		check_error(products_error(&products, centered), 1e-22, "%d by %d: centred afterwards",
					nrows, nterms);
	}
	host_free_all();
}

/*
 * Each column is noise plus a multiple of the last one's noise.  Past 1, that leaves every pivot
 * comfortable and the matrix all but singular.
 */
static void
test_choice_of_precision(double carried, double mean, bool precise)
{
	enum
	{
		NROWS = 400,
		NTERMS = 70
	};
	Table table = table_create(NROWS, NTERMS);
	Symmetric products = symmetric_create(NTERMS + 1, true);
	double *peaks = ALLOCATE(double, (NTERMS + 1));
	double peak = 0;
	Precision precision = {.allowance = ALLOCATE(double, (NTERMS + 1))};

	for (int i = 0; i < NROWS; i++)
	{
		const double *noise = uniforms(NTERMS);

		for (int j = 1; j < NTERMS; j++)
			X(&table, i, j) = mean + noise[j] + (j > 1 ? carried * noise[j - 1] : 0);
		table.y[i] = noise[0];
		peak = fmax(peak, fabs(table.y[i]));
	}
	sums_add_rows(table_reader(&table, STORE_DENSE), NTERMS + 1, table_columns(&table, true),
				  &products, peaks, &precision);
	check(precision.is_needed == precise && peaks[NTERMS] == peak, "carrying %g about %g takes %s",
		  carried, mean, precise ? "double-double" : "float8");
	check_error(products_error(&products, reference_products(&table, NTERMS + 1, table.weights,
															 ALLOCATE(double, (NTERMS + 1)))),
				precise ? 1e-27 : 2e-15, "and has that precision");
	host_free_all();
}

/* Rows with room to spare let a few more in without a test, but not a row that would swamp them. */
static void
test_allowance(double size, bool precise)
{
	enum
	{
		NROWS = 400,
		NTERMS = 70
	};
	Table tables[] = {table_create(NROWS, NTERMS), table_create(1, NTERMS)};
	Symmetric products = symmetric_create(NTERMS + 1, true);
	double *peaks = ALLOCATE(double, (NTERMS + 1));
	Precision precision = {.allowance = ALLOCATE(double, (NTERMS + 1))};

	for (int t = 0; t < 2; t++)
	{
		for (int i = 0; i < tables[t].nrows; i++)
		{
			const double *noise = uniforms(NTERMS);

			for (int j = 1; j < NTERMS; j++)
				X(&tables[t], i, j) = noise[j] * (t == 0 ? 1 : size);
			tables[t].y[i] = noise[0];
		}
		sums_add_rows(table_reader(&tables[t], STORE_DENSE), NTERMS + 1,
					  table_columns(&tables[t], true), &products, peaks, &precision);
	}
	check(precision.is_needed == precise && precision.has_allowance != precise,
		  "one more row of size %g takes %s", size, precise ? "double-double" : "float8");
	host_free_all();
}

static void
test_logistic_pass(int nrows, int nterms)
{
	static const int class_of[] = {0, 1};
	Table table = table_random(nrows, nterms);
	double *coef = ALLOCATE(double, nterms);
	double *gradient = ALLOCATE(double, nterms);
	double *variances = ALLOCATE(double, nrows);
	Pass pass = {.kind = PASS_LOSS,
				 .family = &family_logistic,
				 .nclasses = 2,
				 .nscores = 1,
				 .center = centers(nterms),
				 .coef = coef,
				 .with_hessian = true,
				 .every = 1};
	const Quad *hessian;
	double loss = 0;

	for (int j = 0; j < nterms; j++)
		coef[j] = uniform() / sqrt(nterms);
	for (int i = 0; i < nrows; i++)
	{
		double score = 0, p;

		table.y[i] = table.y[i] > 0;
		table.weights[i] = 1.5 + uniform();
		for (int j = 0; j < nterms; j++)
			score += (X(&table, i, j) - pass.center[j]) * coef[j];
		p = 1 / (1 + exp(-score));
		loss -= table.weights[i] * log(table.y[i] == 1 ? p : 1 - p);
		variances[i] = table.weights[i] * p * (1 - p);
		for (int j = 0; j < nterms; j++)
			gradient[j] += table.weights[i] * (p - table.y[i]) * (X(&table, i, j) - pass.center[j]);
	}
	hessian = reference_products(&table, nterms, variances, pass.center);

	for (int run = 0; run < 2 * NUM_STORAGES; run++)
	{
		LocalRows rows = {.reader = table_reader(&table, run / 2),
						  .nfeatures = nterms + 1,
						  .nterms = nterms,
						  .term_of = table_columns(&table, false),
						  .class_of = class_of};
		Source *source = local_source(&rows);
		PassResult result;
		double worst;

		thread_limit = run % 2 ? 3 : 1;
		source->run(source, &pass, &result);
		worst = products_error(&result.products, hessian);
		track_error(&worst, result.loss, loss, loss);
		for (int j = 0; j < nterms; j++)
			track_error(&worst, result.gradient[j], gradient[j], nrows);
		check_error(worst, 1e-12, "%d by %d, %s, up to %d threads: loss, gradient and Hessian",
					nrows, nterms, storage_names[run / 2], thread_limit);
	}
	host_free_all();
}

int
main(void)
{
	static const int shapes[][2] = {{1, 1}, {1, 30}, {129, 7}, {1501, 16}, {2200, 41}, {131, 450}};

	for (int i = 0; i < COUNT(shapes); i++)
	{
		test_precise_products(shapes[i][0], shapes[i][1]);
		test_logistic_pass(shapes[i][0], shapes[i][1]);
	}
	test_logistic_pass(30000, 18);
	test_allowance(1, false);
	test_allowance(1e4, true);
	test_choice_of_precision(0.5, 1, false);
	test_choice_of_precision(2, 0, true);
	test_choice_of_precision(0, 1e4, true);
	return done_testing();
}
