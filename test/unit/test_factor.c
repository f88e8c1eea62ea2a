/*
 * test_factor.c
 *	  Factors solve their systems, and find which columns are dependent.
 */
#include "solve/data/sums.h"
#include "solve/linalg/inverse.h"
#include "support.h"

static Symmetric
products_of(const Table *table)
{
	Symmetric products = symmetric_create(table->nterms, true);

	sums_add_rows(table_reader(table, STORE_DENSE), table->nterms + 1, table_columns(table, false),
				  &products, ALLOCATE(double, table->nterms),
				  &(Precision){.allowance = ALLOCATE(double, products.order)});
	return products;
}

static double *
norms_of(const Symmetric *products)
{
	double *norms = ALLOCATE(double, products->order);

	for (int j = 0; j < products->order; j++)
		norms[j] = sqrt(symmetric_get(products, j, j).hi);
	return norms;
}

/* A diagonally dominant matrix, with a ridge and every seventh column fixed. */
static void
test_solving(int order, bool precise)
{
	Symmetric matrix = symmetric_create(order, true);
	double *ridge = ALLOCATE(double, order);
	bool *fixed = ALLOCATE(bool, order);
	FactorInput input = {.matrix = &matrix, .order = order, .ridge = ridge, .fixed = fixed};
	Factor *factor = factor_create(order);
	double *right = uniforms(order), *solution = uniforms(order);
	double *by_root = ALLOCATE(double, order);
	const double *root;
	double worst = 0;

	for (int i = 0; i < order; i++)
	{
		for (int j = 0; j <= i; j++)
			symmetric_set(&matrix, i, j, dd_from(i == j ? order : uniform()));
		ridge[i] = i % 3;
		fixed[i] = i % 7 == 5;
	}
	if (precise)
		factor_precise(factor, &input, norms_of(&matrix), DEPENDENCE_TOLERANCE);
	else
		worst = !factor_fast(factor, &input, 0);
	factor_solve(factor, right, solution);
	root = inverse_create(factor).root;

	for (int j = 0; j < order; j++)
	{
		double sum = 0;

		for (int i = 0; i <= j; i++)
			sum += root[i * order + j] * right[i];
		for (int i = 0; i <= j; i++)
			by_root[i] += root[i * order + j] * sum;
	}
	for (int i = 0; i < order; i++)
	{
		double product = ridge[i] * solution[i];

		for (int j = 0; j < order; j++)
			product += symmetric_get(&matrix, i, j).hi * solution[j];
		track_error(&worst, fixed[i] ? solution[i] : product, fixed[i] ? 0 : right[i], 1);
		track_error(&worst, by_root[i], solution[i], 1.0 / order);
	}
	check_error(worst, 1e-13, "order %d, %s: a solution and the inverse's root", order,
				precise ? "precise" : "fast");
}

/* The determinant of Hilbert's matrix of order 4 is 1/6048000. */
static void
test_determinant(void)
{
	Symmetric matrix = symmetric_create(4, true);
	FactorInput input = {.matrix = &matrix, .order = 4};
	Factor *factor = factor_create(4);

	for (int i = 0; i < 4; i++)
	{
		for (int j = 0; j <= i; j++)
			symmetric_set(&matrix, i, j, dd_div(dd_from(1), dd_from(i + j + 1)));
	}
	factor_precise(factor, &input, NULL, 0);
	check_error(fabs(factor_log_determinant(factor) + log(6048000)), 1e-14, "a determinant");
}

static void
test_dependence(void)
{
	Table table = table_random(400, 90);
	Factor *factor = factor_create(table.nterms);
	double *coef = ALLOCATE(double, table.nterms);
	Symmetric products;
	FactorInput input = {.matrix = &products, .order = table.nterms};
	bool right = true;
	double worst = 0;

	for (int i = 0; i < table.nrows; i++)
	{
		double start = 1.7e9 + 1e6 * uniform();
		double duration = uniform();

		X(&table, i, 3) = 0;
		X(&table, i, 16) = 0.1 * X(&table, i, 1) - 0.7 * X(&table, i, 6);
		X(&table, i, 17) = 0.3;
		X(&table, i, 20) = X(&table, i, 11) + 1e-9 * uniform();
		X(&table, i, 21) *= 1e-40;
		X(&table, i, 62) = start;
		X(&table, i, 63) = start + duration;
		X(&table, i, 64) = duration;
		X(&table, i, 89) = 1 - X(&table, i, 2);
	}
	products = products_of(&table);
	check(!factor_if_comfortable(factor, &input, norms_of(&products)), "float8 is not trusted");

	factor_precise(factor, &input, norms_of(&products), DEPENDENCE_TOLERANCE);
	for (int j = 0; j < table.nterms; j++)
		right &= factor->dependent[j] == (j == 3 || j == 16 || j == 17 || j == 64 || j == 89);
	check(right && factor->rank == 85, "the later of dependent columns go, and only those");

	factor_regress(factor, 16, coef);
	for (int j = 0; j < table.nterms; j++)
		track_error(&worst, coef[j], j == 1 ? 0.1 : (j == 6 ? -0.7 : 0), 1);
	check_error(worst, 1e-12, "a dependent column's regression shows what it is made of");

	factor_damped(factor, &input);
	check(isfinite(factor_log_determinant(factor)), "damping gets past a singular matrix");
}

int
main(void)
{
	static const int orders[] = {1, 2, 17, 74, 75, 76, 150, 700};

	for (int i = 0; i < COUNT(orders); i++)
	{
		test_solving(orders[i], false);
		if (orders[i] < 200)
			test_solving(orders[i], true);
	}
	test_determinant();
	test_dependence();
	return done_testing();
}
