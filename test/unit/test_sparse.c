/*
 * test_sparse.c
 *	  The sparse solver gives the dense solvers' fits, with a copy of the rows and without.
 */
#include "support.h"

#define AMPLE_BYTES ((size_t) 1 << 30)

/* The copy is begun, and then given up. */
#define SCANT_BYTES ((size_t) 200 * 1024)

typedef struct Penalty
{
	const char *name;
	double l1;
	double l2;
	SearchedPenalty search;
} Penalty;

static const Penalty penalties[] = {
	{"ridge", .l2 = 2}, {"lasso", .l1 = 3}, {"elastic net", .l1 = 2, .l2 = 1}};

static const Penalty searches[] = {{"ridge by cv", .search = SEARCH_L2},
								   {"lasso by cv", .search = SEARCH_L1}};

static FitOptions
options_for(const Family *family, const Penalty *penalty)
{
	return (FitOptions){.family = family,
						.shape = family->shape == SHAPE_POWER ? 1.5 : 0,
						.intercept = true,
						.standardize = true,
						.l1 = penalty->l1,
						.l2 = penalty->l2,
						.search = penalty->search,
						.folds = 3,
						.max_iter = 200,
						.frequency_weights = true};
}

/* A response in the family's range that depends on the first few terms. */
static double
draw_response(const Family *family, double signal)
{
	double noisy = signal + 2 * uniform();

	if (family_has_classes(family))
		return (noisy > 0) + (family_scores_each_class(family) && noisy > 1);
	if (family->greatest_response == 1)
		return noisy > 0;
	if (family->least_squares)
		return noisy;
	return floor(3 * exp(noisy / 2)) + !family_accepts_response(family, 0);
}

/* The last terms are two copies of earlier ones, a constant and zeros. */
static Table
simulate(const Family *family, int nrows, int nterms)
{
	Table table = table_random(nrows, nterms);

	for (int i = 0; i < nrows; i++)
	{
		X(&table, i, nterms - 4) = X(&table, i, 2);
		X(&table, i, nterms - 3) = X(&table, i, 5);
		X(&table, i, nterms - 2) = 3;
		X(&table, i, nterms - 1) = 0;
		table.y[i] = draw_response(family, X(&table, i, 1) - X(&table, i, 2) + X(&table, i, 5) / 2);
		table.weights[i] = 1 + i % 3;
	}
	return table;
}

/* The terms are in two parts, of which the second is never standardised. */
static Fit *
fit_table(const Table *table, const FitOptions *options, Storage storage, bool is_sparse,
		  size_t spare_bytes)
{
	FitData data = table_data(table, options, storage);
	Part parts[] = {{PART_SHARED, .first = 1, .count = 8},
					{PART_SHARED, .first = 9, .count = table->nterms - 9, .is_unscaled = true}};

	data.nparts = COUNT(parts);
	data.parts = parts;
	data.is_sparse = is_sparse;
	data.spare_bytes = spare_bytes;
	if (is_sparse)
		data.products = NULL;
	return fit_run(options, &data);
}

static void
track_relative(double *worst, double got, double expected)
{
	if (!isnan(got) || !isnan(expected))
		track_error(worst, got, expected, fabs(expected) + 1e-2);
}

/* The worst difference between two fits.  It is infinite if either has not converged. */
static double
difference(const Table *table, const Fit *got, const Fit *expected)
{
	double worst = 0;

	if (got->status != FIT_CONVERGED || expected->status != FIT_CONVERGED)
		return INFINITY;
	for (int i = 0; i < expected->nscores * table->nterms; i++)
		track_error(&worst, got->coef[i], expected->coef[i], GREATER(fabs(expected->coef[i]), 1));
	track_relative(&worst, got->loss, expected->loss);
	track_relative(&worst, got->shape, expected->shape);
	track_relative(&worst, got->pearson, expected->pearson);
	track_relative(&worst, got->statistics.deviance, expected->statistics.deviance);
	track_relative(&worst, got->statistics.null_deviance, expected->statistics.null_deviance);
	track_relative(&worst, got->statistics.log_likelihood, expected->statistics.log_likelihood);
	for (int p = 0; p < 2; p++)
		track_relative(&worst, got->parts[p].importance, expected->parts[p].importance);
	for (int i = 0; expected->search && i < SEARCH_POINTS; i++)
	{
		track_relative(&worst, got->search->penalties[i], expected->search->penalties[i]);

		/* The fits along a path are rough ones. */
		track_error(&worst, got->search->losses[i], expected->search->losses[i],
					100 * expected->search->losses[i]);
	}
	return worst;
}

static void
compare(const Table *table, const FitOptions *options, Storage storage, const char *name)
{
	Fit *dense = fit_table(table, options, storage, false, 0);
	double copied = difference(table, fit_table(table, options, storage, true, AMPLE_BYTES), dense);
	double streamed = difference(table, fit_table(table, options, storage, true, 0), dense);

	check_error(copied > streamed || isnan(copied) ? copied : streamed, 1e-6, "%s %s, %s%s%s",
				options->family->name, options->family->link->name, name,
				options->standardize ? "" : ", raw", options->intercept ? "" : ", no intercept");
}

static void
test_families(void)
{
	for (int number = 0; number < family_count(); number++)
	{
		const Family *family = family_numbered(number);

		for (int i = 0; i < 4 * COUNT(penalties); i++)
		{
			const Penalty *penalty = &penalties[i / 4];
			FitOptions options = options_for(family, penalty);
			Table table = simulate(family, 800, 24);

			options.standardize = i & 1;
			options.intercept = i & 2 || family->link->is_reciprocal;
			compare(&table, &options, i % NUM_STORAGES, penalty->name);
			host_free_all();
		}
	}
}

static void
test_searches(void)
{
	const Family *families[] = {&family_linear, &family_logistic, &family_multinomial,
								&family_poisson};

	for (int i = 0; i < COUNT(families) * COUNT(searches); i++)
	{
		FitOptions options = options_for(families[i / 2], &searches[i % 2]);
		Table table = simulate(options.family, 750, 16);

		options.frequency_weights = i % 4 < 2;
		compare(&table, &options, STORE_MIXED, searches[i % 2].name);
		host_free_all();
	}
}

/* More terms than rows, most of which are rare, so that many are equal or dependent. */
static Table
simulate_words(const Family *family, int nrows, int nterms)
{
	Table table = table_create(nrows, nterms);

	for (int i = 0; i < nrows; i++)
	{
		for (int j = 1; j < nterms; j++)
			X(&table, i, j) = fabs(uniform()) < 2.0 / (j + 3);
		table.y[i] = draw_response(family, 2 * X(&table, i, 1) - 2 * X(&table, i, 2));
	}
	return table;
}

static void
test_wide(void)
{
	const Family *families[] = {&family_linear, &family_logistic};

	for (int i = 0; i < 2 * COUNT(families); i++)
	{
		Penalty penalty = {i % 2 ? "wide ridge" : "wide elastic net", i % 2 ? 0 : 0.2, .l2 = 0.1};
		FitOptions options = options_for(families[i / 2], &penalty);
		Table table = simulate_words(options.family, 120, 400);
		Fit *dense, *sparse;

		compare(&table, &options, STORE_SPARSE, penalty.name);

		/* Here the lasso's coefficients are not unique, but its objective and its scores are. */
		options.l1 = i % 2 ? 0.02 : 0.5;
		options.l2 = 0;
		dense = fit_table(&table, &options, STORE_SPARSE, false, 0);
		sparse = fit_table(&table, &options, STORE_SPARSE, true, AMPLE_BYTES);
		check(sparse->status == FIT_CONVERGED, "a wide lasso converges");
		check_error(fabs(sparse->loss / dense->loss - 1), 1e-10, "to the same objective");
		check_error(fabs(sparse->statistics.deviance / dense->statistics.deviance - 1), 1e-6,
					"and deviance");
		host_free_all();
	}
}

/* Data on which a tolerance in the wrong units, or a score that cancels, would show. */
static void
test_hard_data(void)
{
	for (int i = 0; i < 10; i++)
	{
		const char *names[] = {"a tiny response", "a response far from 0", "a timestamp",
							   "an outlier", "nearly equal terms"};
		const Family *family = i / 2 < 2 ? &family_linear : &family_logistic;
		FitOptions options = options_for(family, &penalties[2 * (i % 2)]);
		Table table = simulate(family, 800, 24);

		options.standardize = false;
		for (int row = 0; row < table.nrows; row++)
		{
			table.y[row] = table.y[row] * (i / 2 == 0 ? 1e-12 : 1) + (i / 2 == 1 ? 1e7 : 0);
			X(&table, row, 4) = i / 2 == 2 ? 1.7e9 + 86400.0 * row : X(&table, row, 4);
			X(&table, row, 6) = i / 2 == 4 ? X(&table, row, 1) + 1e-6 * uniform() : uniform();
		}
		options.l1 *= i / 2 == 0 ? 1e-12 : 1;
		if (i / 2 == 3)
			X(&table, 0, 1) = table.y[0] ? 1e9 : -1e9;
		compare(&table, &options, STORE_MIXED, names[i / 2]);
		host_free_all();
	}
}

static void
test_threads_and_memory(void)
{
	FitOptions options = options_for(&family_logistic, &penalties[2]);
	Table table = simulate(options.family, 60000, 24);
	Fit *dense = fit_table(&table, &options, STORE_MIXED, false, 0);
	Fit *first;

	thread_limit = 3;
	first = fit_table(&table, &options, STORE_MIXED, true, AMPLE_BYTES);
	check_error(difference(&table, first, dense), 1e-6, "three threads");
	check(memcmp(fit_table(&table, &options, STORE_MIXED, true, AMPLE_BYTES)->coef, first->coef,
				 table.nterms * sizeof(double)) == 0,
		  "give the same bits every time");
	check_error(
		difference(&table, fit_table(&table, &options, STORE_MIXED, true, SCANT_BYTES), dense),
		1e-6, "a copy that outgrows its memory");
	host_free_all();
}

int
main(void)
{
	kernels = kernels_find(KERNELS_BEST);
	test_families();
	test_searches();
	test_wide();
	test_hard_data();
	test_threads_and_memory();
	return done_testing();
}
