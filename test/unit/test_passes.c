/*
 * test_passes.c
 *	  Merging the results for parts of the rows gives the result for all of them, in each kind of
 *	  pass.
 */
#include "support.h"

#include "solve/pass/local.h"

#define NROWS 900
#define NTERMS 7

/* The rows in the first of the two parts. */
#define CUT 400

static PassResult
run_on_rows(const Table *table, int first, int count, const Pass *pass)
{
	static const int class_of[] = {0, 1, 2};
	Table part = {count, NTERMS, &X(table, first, 0), table->y + first, table->weights + first};
	LocalRows rows = {.reader = table_reader(&part, STORE_MIXED),
					  .nfeatures = NTERMS + 1,
					  .nterms = NTERMS,
					  .term_of = table_columns(&part, false),
					  .class_of = family_has_classes(pass->family) ? class_of : NULL};
	Source *source = local_source(&rows);
	PassResult result;

	source->run(source, pass, &result);
	return result;
}

static void
track_vector(double *worst, const double *got, const double *expected, size_t count)
{
	for (size_t i = 0; i < count; i++)
		track_error(worst, got[i], expected[i], 1 + fabs(expected[i]));
}

static double
results_differ_by(const PassResult *a, const PassResult *b, const Pass *pass)
{
	size_t nmoments = pass_takes_moments(pass) ? NTERMS : 0;
	double worst = 0;

	track_vector(&worst, &a->weight, &b->weight, 1);
	track_vector(&worst, &a->response_sum, &b->response_sum, 1);
	track_vector(&worst, &a->loss, &b->loss, 1);
	track_vector(&worst, &a->largest_margin, &b->largest_margin, 1);
	track_vector(&worst, &a->largest_variance, &b->largest_variance, 1);
	track_vector(&worst, &a->outlier.gain, &b->outlier.gain, 1);
	track_vector(&worst, a->outlier.terms, b->outlier.terms, pass->kind == PASS_FIRTH ? NTERMS : 0);
	track_vector(&worst, a->sums, b->sums, nmoments);
	track_vector(&worst, a->squares, b->squares, nmoments);
	track_vector(&worst, a->peaks, b->peaks, nmoments);
	track_vector(&worst, a->gradient, b->gradient,
				 pass_takes_coefficients(pass) ? (size_t) pass->nscores * NTERMS : 0);
	track_vector(&worst, a->products.hi, b->products.hi,
				 triangle(pass_products_order(pass, NTERMS)));
	if (a->nmoved != b->nmoved || a->nunsettled != b->nunsettled ||
		a->has_full_leverage != b->has_full_leverage)
		return INFINITY;
	return worst;
}

static void
test_merge(const Family *family, int nclasses, PassKind kind)
{
	Table table = table_random(NROWS, NTERMS);
	double *root = ALLOCATE(double, (NTERMS * NTERMS));
	Pass pass = {.kind = kind,
				 .family = family,
				 .nclasses = nclasses,
				 .precise = true,
				 .every = 1,
				 .center = ALLOCATE(double, (NTERMS + 1)),
				 .coef = uniforms(2 * NTERMS),
				 .step = uniforms(2 * NTERMS),
				 .leverage_root = root};
	double response_sum = 0;
	double worst;
	PassResult whole, sum, rest;

	pass.nscores = pass_takes_coefficients(&pass) && family_scores_each_class(family) ? 2 : 1;
	pass.with_hessian = pass_takes_coefficients(&pass) && !pass_takes_meat(&pass);
	if (!pass_is_valid(&pass))
		return;
	for (int j = 0; j < NTERMS; j++)
		root[j * NTERMS + j] = kind == PASS_FIRTH ? 3 : 0.01;
	for (int i = 0; i < NROWS; i++)
	{
		table.y[i] = nclasses > 0 ? i % nclasses : table.y[i];
		table.weights[i] = 1.5 + uniform();
		response_sum += table.weights[i] * table.y[i];
	}

	whole = run_on_rows(&table, 0, NROWS, &pass);
	sum = run_on_rows(&table, 0, CUT, &pass);
	rest = run_on_rows(&table, CUT, NROWS - CUT, &pass);
	pass_result_merge(&sum, &rest, &pass, NTERMS);
	worst = results_differ_by(&sum, &whole, &pass);
	if (kind == PASS_RESPONSES)
		track_vector(&worst, &sum.response_sum, &response_sum, 1);
	check_error(worst, 1e-11, "%s, pass of kind %d: the parts merge into the whole", family->name,
				kind);
}

int
main(void)
{
	/* A pass by clusters is left out, since its rows cannot be divided at will. */
	for (PassKind kind = PASS_RESPONSES; kind <= PASS_MEAT_HC3; kind++)
	{
		test_merge(&family_linear, 0, kind);
		test_merge(&family_logistic, 2, kind);
		test_merge(&family_multinomial, 3, kind);
		host_free_all();
	}
	return done_testing();
}
