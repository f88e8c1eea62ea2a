/*
 * test_fits.c
 *	  Whole fits, by their optimality conditions and against published values.
 */
#include "support.h"

#define MAX_SCORES 3

typedef struct Case
{
	const char *name;
	int nrows;
	int nterms;
	double l1;
	double l2;
	bool raw;
	bool no_intercept;
} Case;

static FitOptions
default_options(const Family *family)
{
	return (FitOptions){.family = family,
						.intercept = true,
						.standardize = true,
						.folds = 5,
						.max_iter = 200,
						.frequency_weights = family != &family_linear};
}

/* A response that depends on the first few terms. */
static Table
simulate(const Family *family, int nrows, int nterms)
{
	Table table = table_random(nrows, nterms);

	for (int i = 0; i < nrows; i++)
	{
		double y = X(&table, i, 1) - X(&table, i, 3) + 100 - X(&table, i, 4) + 3 * uniform();

		table.y[i] =
			family == &family_linear ? y : (y > 0) + (family == &family_multinomial && y > 1.5);
		table.weights[i] = 1 + i % 3;
	}
	return table;
}

/* The derivative of a row's loss by each of the fit's scores. */
static void
score_slopes(const Table *table, int row, const Fit *fit, const Family *family, double *slopes)
{
	int nbase = family == &family_logistic || fit->nscores < MAX_SCORES;
	double total = nbase;

	for (int k = 0; k < fit->nscores; k++)
	{
		long double score = 0;

		for (int j = 0; j < table->nterms; j++)
			score += (long double) fit->coef[k * table->nterms + j] * X(table, row, j);
		slopes[k] = family == &family_linear ? (double) score - table->y[row] : exp((double) score);
		total += slopes[k];
	}
	for (int k = 0; k < fit->nscores && family != &family_linear; k++)
		slopes[k] = slopes[k] / total - (table->y[row] == k + nbase);
}

static double
standard_deviation(const Table *table, int term, double weight)
{
	double mean = 0, squares = 0;

	for (int i = 0; i < table->nrows; i++)
		mean += table->weights[i] * X(table, i, term) / weight;
	for (int i = 0; i < table->nrows; i++)
		squares += table->weights[i] * pow(X(table, i, term) - mean, 2);
	return sqrt(squares / weight);
}

/* How far the objective's subgradient is from holding zero, for each unit of weight. */
static double
optimality_gap(const Table *table, const FitOptions *options, const Fit *fit)
{
	int nterms = table->nterms;
	double *gradient = ALLOCATE(double, (MAX_SCORES * nterms));
	double slopes[MAX_SCORES] = {0};
	double weight = 0, worst = 0;

	for (int i = 0; i < table->nrows; i++)
	{
		score_slopes(table, i, fit, options->family, slopes);
		for (int at = 0; at < fit->nscores * nterms; at++)
			gradient[at] += table->weights[i] * slopes[at / nterms] * X(table, i, at % nterms);
		weight += table->weights[i];
	}
	for (int at = 0; at < fit->nscores * nterms; at++)
	{
		int term = at % nterms;
		double scale = options->standardize ? standard_deviation(table, term, weight) : 1;
		double l1 = term == 0 ? 0 : options->l1 * scale;
		double slope = gradient[at] + (term == 0 ? 0 : options->l2 * scale * scale * fit->coef[at]);

		if (term == 0 && !options->intercept)
			track_error(&worst, fit->coef[at], 0, 1);
		else if (fit->coef[at] == 0)
			track_error(&worst, fmax(fabs(slope) - l1, 0), 0, weight);
		else
			track_error(&worst, slope, -copysign(l1, fit->coef[at]), weight);
	}
	return worst;
}

static void
test_optimum(const Family *family, const Case *test)
{
	Table table = simulate(family, test->nrows, test->nterms);
	FitOptions options = default_options(family);
	double worst = 0;

	options.l1 = test->l1;
	options.l2 = test->l2;
	options.standardize = !test->raw;
	options.intercept = !test->no_intercept;
	for (Storage storage = 0; storage < NUM_STORAGES; storage++)
	{
		const Fit *fit = table_fit(&table, &options, storage, 1 + (int) storage);

		track_error(&worst, optimality_gap(&table, &options, fit), 0, 1);
		track_error(&worst, fit->status, FIT_CONVERGED, 1);
	}
	check_error(worst, 1e-8, "%s, %s: optimal in every storage", family->name, test->name);
	host_free_all();
}

/* NIST's Wampler1, whose certified coefficients are all 1. */
static void
test_wampler(void)
{
	Table table = table_create(21, 6);
	FitOptions options = default_options(&family_linear);
	const Fit *fit;
	double worst = 0;

	for (int i = 0; i < table.nrows; i++)
	{
		for (int j = 0; j < table.nterms; j++)
			table.y[i] += X(&table, i, j) = pow(i, j);
	}
	fit = table_fit(&table, &options, STORE_DENSE, 1);
	for (int j = 0; j < table.nterms; j++)
		track_error(&worst, fit->coef[j], 1, 1);
	check_error(worst, 1e-14, "Wampler1");
}

/* NIST's NoInt1, with its certified slope and standard error. */
static void
test_no_intercept(void)
{
	Table table = table_create(11, 2);
	FitOptions options = default_options(&family_linear);
	const Fit *fit;

	for (int i = 0; i < table.nrows; i++)
	{
		X(&table, i, 1) = 60 + i;
		table.y[i] = 130 + i;
	}
	options.intercept = false;
	fit = table_fit(&table, &options, STORE_DENSE, 1);
	check_error(fabs(fit->coef[1] - 2.07438016528926) + fabs(fit->std_err[1] - 0.0165289256198347),
				1e-14, "NoInt1");
}

/* In a two-by-two table the slope is the log odds ratio, and its variance is Woolf's. */
static void
test_two_by_two(void)
{
	static const double counts[] = {30, 7, 12, 51};
	Table table = table_create(4, 2);
	FitOptions options = default_options(&family_logistic);
	const Fit *fit;

	for (int i = 0; i < table.nrows; i++)
	{
		X(&table, i, 1) = i >= 2;
		table.y[i] = i % 2;
		table.weights[i] = counts[i];
	}
	fit = table_fit(&table, &options, STORE_SPARSE, 1);
	check_error(fabs(fit->coef[1] - log(30.0 * 51 / 7 / 12)) +
					fabs(fit->std_err[1] - sqrt(1.0 / 30 + 1.0 / 7 + 1.0 / 12 + 1.0 / 51)),
				1e-10, "a log odds ratio");

	options.firth = true;
	fit = table_fit(&table, &options, STORE_SPARSE, 1);
	check_error(fabs(fit->coef[1] - log(30.5 * 51.5 / 7.5 / 12.5)), 1e-9,
				"Firth's correction adds a half to each cell");
}

static void
test_separation(void)
{
	Table table = simulate(&family_logistic, 2000, 20);
	FitOptions options = default_options(&family_logistic);
	const Fit *fit;
	bool right = true;

	for (int i = 0; i < table.nrows; i++)
		table.y[i] = X(&table, i, 7) == 1 ? 1 : table.y[i];
	fit = table_fit(&table, &options, STORE_MIXED, 1);
	for (int j = 0; j < table.nterms; j++)
		right &= fit->separated[j] == (j == 7) && (isnan(fit->std_err[j]) != 0) == (j == 7);
	check(fit->status == FIT_SEPARATED && right, "the one separated term is found");
}

/* The right values are R's: glm(y ~ x - 1), and uniroot() on the ridge objective's slope. */
static void
test_one_class(void)
{
	static const double differences[] = {2, 1, -1, 3, -2, 1};
	Table table = table_create(COUNT(differences), 2);
	FitOptions options;
	const Fit *fit;

	for (int class = 0; class < 2; class ++)
	{
		double sign = class ? 1 : -1;

		for (int i = 0; i < table.nrows; i++)
		{
			X(&table, i, 1) = differences[i];
			table.y[i] = class;
		}
		options = default_options(&family_logistic);
		options.intercept = options.standardize = false;
		fit = table_fit(&table, &options, STORE_DENSE, 1);
		check_error(fabs(fit->coef[1] - sign * 0.4349461351) +
						fabs(fit->std_err[1] - 0.5069666445) + (fit->status != FIT_CONVERGED),
					1e-8, "paired comparisons that are all of class %d", class);
		options.l2 = 1;
		fit = table_fit(&table, &options, STORE_DENSE, 1);
		check_error(fabs(fit->coef[1] - sign * 0.3490578670), 1e-8, "the same with a penalty");

		for (int i = 0; i < table.nrows; i++)
			X(&table, i, 1) = i + 1;
		options.l2 = 0;
		check(table_fit(&table, &options, STORE_DENSE, 1)->status == FIT_SEPARATED,
			  "differences of one sign are separated");

		/* By symmetry the slope is 0, and the leverages add 1 to each class: odds of 7 to 1. */
		options.intercept = options.firth = true;
		fit = table_fit(&table, &options, STORE_DENSE, 1);
		check_error(fabs(fit->coef[0] - sign * log(7)) + fabs(fit->coef[1]) +
						(fit->status != FIT_CONVERGED),
					1e-8, "Firth's estimate is finite with one class");
	}
}

/*
 * A row with a huge code that agrees with the slope must change nothing.  One that disagrees pins
 * the slope at zero, which leaves the fit of the intercept alone.
 */
static void
test_codes(int nrows, const Case *test)
{
	static const double codes[] = {1e9, 1e14, 1e25, 1e60};
	Table table = table_create(nrows + 1, 2);
	FitOptions options = default_options(&family_logistic);
	double nevents = 0, worst = 0;
	const Fit *clean;

	options.l1 = test->l1;
	options.l2 = test->l2;
	options.standardize = false;
	for (int i = 0; i < nrows; i++)
	{
		X(&table, i, 1) = 2 * uniform();
		nevents += table.y[i] = X(&table, i, 1) + 3 * uniform() > 1;
	}
	table.nrows--;
	clean = table_fit(&table, &options, STORE_DENSE, 1);
	table.nrows++;

	for (int i = 0; i < 2 * COUNT(codes); i++)
	{
		bool agrees = i % 2;
		const Fit *fit;

		X(&table, nrows, 1) = codes[i / 2];
		table.y[nrows] = agrees;
		fit = table_fit(&table, &options, STORE_DENSE, 1);
		track_error(&worst, fit->status, FIT_CONVERGED, 1);
		track_error(&worst, fit->coef[0],
					agrees ? clean->coef[0] : log(nevents / (nrows - nevents)), 1);
		track_error(&worst, fit->coef[1], agrees ? clean->coef[1] : 0, 1);
	}
	check_error(worst, 1e-7, "%s on %d rows: codes of any size", test->name, nrows);
	host_free_all();
}

/* A search on counts must be the search on as many copies of each row. */
static void
test_counted_folds(const Family *family, SearchedPenalty search)
{
	Table counted = simulate(family, 3 + 30 * (family == &family_linear), 5);
	Table repeated = table_create(0, counted.nterms);
	FitOptions options = default_options(family);
	const Fit *from_counts, *from_copies;
	double worst = 0;

	for (int i = 0; i < counted.nrows; i++)
	{
		counted.y[i] = family == &family_linear ? counted.y[i] : i % 2;
		repeated.nrows += (int) (counted.weights[i] = 1 + (i * 5 + 3) % 13);
	}
	repeated = table_create(repeated.nrows, counted.nterms);
	for (int i = 0, row = 0; i < counted.nrows; i++)
	{
		for (int copy = 0; copy < counted.weights[i]; copy++, row++)
		{
			memcpy(&X(&repeated, row, 0), &X(&counted, i, 0), counted.nterms * sizeof(double));
			repeated.y[row] = counted.y[i];
		}
	}

	options.search = search;
	options.frequency_weights = true;
	from_counts = table_fit(&counted, &options, STORE_DENSE, 1);
	from_copies = table_fit(&repeated, &options, STORE_DENSE, 1);
	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		track_error(&worst, from_counts->search->penalties[i], from_copies->search->penalties[i],
					from_copies->search->penalties[i]);
		track_error(&worst, from_counts->search->losses[i], from_copies->search->losses[i], 1);
	}
	check_error(worst, 1e-5, "%s, l%d: counts are dealt to the folds as copies are", family->name,
				search == SEARCH_L1 ? 1 : 2);
}

static void
test_threads(const Family *family, ErrorKind errors)
{
	Table table = simulate(family, 20000, 30);
	FitOptions options = default_options(family);
	const Fit *alone, *shared, *again;
	double worst = 0;

	options.errors = errors;
	alone = table_fit(&table, &options, STORE_MIXED, 1);
	shared = table_fit(&table, &options, STORE_MIXED, 4);
	again = table_fit(&table, &options, STORE_MIXED, 4);
	for (int at = 0; at < alone->nscores * table.nterms; at++)
	{
		track_error(&worst, shared->coef[at], alone->coef[at], fabs(alone->coef[at]));
		track_error(&worst, shared->std_err[at], alone->std_err[at], alone->std_err[at]);
		track_error(&worst, again->coef[at] == shared->coef[at], true, 1);
	}
	check_error(worst, 1e-9, "%s: four threads agree with one, and exactly with themselves",
				family->name);
	host_free_all();
}

static bool
is_interrupted(const Table *table, const FitOptions *options, long moment)
{
	interrupt_countdown = moment;
	if (setjmp(interrupt_target))
		return true;
	table_fit(table, options, STORE_DENSE, 3);
	interrupt_countdown = 0;
	return false;
}

/* The sanitizer would see a thread that went on using the memory. */
static void
test_interrupts(void)
{
	FitOptions options = default_options(&family_logistic);
	int count = 0;

	for (long moment = 1;; moment += 1 + moment / 2, count++)
	{
		Table table = simulate(&family_logistic, 4000, 60);

		if (!is_interrupted(&table, &options, moment))
			break;
		host_free_all();
	}
	check(count > 5, "a fit can be abandoned at many moments");
}

int
main(void)
{
	const Family *families[] = {&family_linear, &family_logistic, &family_multinomial};
	static const Case cases[] = {
		{"few rows", 150, 6},
		{"no intercept", 1500, 25, .no_intercept = true},
		{"a start from a sample", 50000, 6},
		{"ridge", 1500, 25, .l2 = 30},
		{"ridge on raw values", 1500, 25, .l2 = 1, .raw = true},
		{"ridge with more terms than rows", 40, 70, .l2 = 1},
		{"lasso", 1500, 25, .l1 = 40},
		{"lasso with more terms than rows", 40, 70, .l1 = 2},
		{"elastic net on raw values", 1500, 25, .l1 = 10, .l2 = 10, .raw = true},
		{"lasso with no intercept", 1500, 25, .l1 = 10, .raw = true, .no_intercept = true}};
	static const Case coded[] = {{"no penalty"}, {"ridge", .l2 = 1}, {"lasso", .l1 = 1}};

	for (size_t f = 0; f < sizeof(families) / sizeof(families[0]); f++)
	{
		const Family *family = families[f];

		for (int i = 0; i < COUNT(cases); i++)
			test_optimum(family, &cases[i]);
		test_threads(family, family == &family_linear ? ERRORS_HC3 : ERRORS_CLASSICAL);
	}
	test_wampler();
	test_no_intercept();
	test_two_by_two();
	test_separation();
	test_one_class();
	for (int i = 0; i < COUNT(coded); i++)
	{
		test_codes(300, &coded[i]);
		test_codes(50000, &coded[i]);
	}
	for (SearchedPenalty search = SEARCH_L1; search <= SEARCH_L2; search++)
	{
		test_counted_folds(&family_linear, search);
		test_counted_folds(&family_logistic, search);
	}
	test_interrupts();
	return done_testing();
}
