/*
 * test_invariance.c
 *	  On hard data, neither row order nor the choice of terms changes a fit.
 *
 * Each seed makes a table with heavy tails, huge codes for missing values, near-duplicate columns
 * and rare levels.  The families of glm_fit also get responses of every size, constant ones and
 * ones without noise.  To try other seeds, give the first and the last as arguments.
 */
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

#define SEEDS 70
#define MAX_NUMBERS 4

/* A code that several terms share makes them near-duplicates, and a longer one would alias them. */
#define SHARED_CODE_DIGITS 9

/* Separated fits stop within 1e-8 of their loss, and near-duplicates round each score as much. */
#define LOSS_TOLERANCE 2e-7

typedef struct Kind
{
	const char *name;
	int nclasses; /* a linear fit's response is the number of the class; 2 for glm_fit */
	FitOptions options;

	/* For glm_fit: draws a response, given its mean and its weight. */
	double (*draw)(double mean, double weight);
} Kind;

/* The terms are the constant, some numbers, and then each level but the first. */
typedef struct HardTable
{
	Table table;
	int nnumbers;
	int twin; /* a number that nearly duplicates the one before it, or 0 */
} HardTable;

static double
chance(void)
{
	return (uniform() + 1) / 2;
}

static int
pick(int count)
{
	return (int) (chance() * count);
}

static double
normal(void)
{
	return sqrt(-2 * log(1 - chance())) * cos(M_PI * uniform());
}

/* Fill a column, and add its effect to each class's score. */
static void
draw_number(Table *table, int term, int nclasses, double *scores)
{
	int shape = pick(6);
	double slopes[] = {0, normal(), normal(), normal()};

	for (int i = 0; i < table->nrows; i++)
	{
		double z = normal();
		double values[] = {z,
						   40 + 5 * z,
						   exp(2.5 * z),
						   tan(M_PI / 2 * uniform()),
						   i == 0 || chance() < 0.1 ? exp(3 * z) : 0,
						   1.7e9 + round(3600 * z)};

		X(table, i, term) = values[shape];
		for (int k = 0; k < nclasses; k++)
			scores[i * nclasses + k] += slopes[k] * (shape == 1 || shape == 5 ? z : values[shape]);
	}
}

static void
draw_levels(Table *table, int first_term)
{
	for (int i = 0; i < table->nrows; i++)
	{
		int level = (int) pow(1 - chance(), -0.6) - 1;

		if (level > 0 && first_term < table->nterms)
			X(table, i, LESSER(first_term + level, table->nterms) - 1) = 1;
	}
}

/* The class whose score is largest after Gumbel noise.  The first rows give each class one. */
static void
draw_classes(Table *table, int nclasses, const double *scores)
{
	for (int i = 0; i < table->nrows; i++)
	{
		double best = -INFINITY;

		for (int k = 0; k < nclasses; k++)
		{
			double utility = scores[i * nclasses + k] - log(-log(chance()));

			table->y[i] = utility > best ? k : table->y[i];
			best = fmax(best, utility);
		}
		table->y[i] = i < nclasses ? i : table->y[i];
	}
}

/* Near enough to Poisson's distribution. */
static double
draw_count(double mean, double weight)
{
	double count = 0;

	if (mean > 30)
		return fmax(round(mean + sqrt(mean) * normal()), 0);
	while ((mean += log(chance())) > 0)
		count++;
	return count;
}

static double
draw_amount(double mean, double weight)
{
	return -mean * log(chance());
}

static double
draw_spread_count(double mean, double weight)
{
	return draw_count(draw_amount(mean, weight), weight);
}

static double
draw_claim(double mean, double weight)
{
	return pick(3) ? 0 : draw_amount(3 * mean, weight);
}

static double
draw_measurement(double mean, double weight)
{
	return mean * (1 + normal());
}

static double
draw_proportion(double mean, double weight)
{
	double rarer = fmin(draw_count(fmin(mean, 1 - mean) * weight, 1) / weight, 1);

	return mean < 0.5 ? rarer : 1 - rarer;
}

/* Means follow the second class's scores.  A few tables have no noise, or one response. */
static void
draw_responses(Table *table, const Kind *kind, const double *scores)
{
	const Family *family = kind->options.family;
	bool is_proportion = family->greatest_response == 1;
	bool is_count = kind->draw == draw_count || kind->draw == draw_spread_count;
	double size = pow(10, pick(2) ? 0 : is_count || is_proportion ? pick(13) : pick(22) - 9);
	int style = pick(16);

	for (int i = 0; i < table->nrows; i++)
	{
		double score = style == 0 ? 0 : fmax(fmin(scores[2 * i + 1], 6), -6);
		double mean = is_proportion ? family_mean(family, score) : size * exp(score);

		table->weights[i] *= is_proportion ? size : 1;
		table->y[i] = style < 3 ? mean : kind->draw(mean, table->weights[i]);
		if (style == 3 && family_accepts_response(family, 0))
			table->y[i] = i < pick(3) ? mean : 0;
	}
}

/* Overwrite a few rows' values, or most rows', with a code in each of these terms. */
static void
hide_values(Table *table, int first_term, int last_term, int most_digits)
{
	double code = (pow(10, 3 + pick(most_digits - 2)) - 1) * (pick(4) ? 1 : -1);
	int count = pick(8) ? 1 + pick(3) : table->nrows;

	for (int i = 0; i < count; i++)
	{
		int row = pick(table->nrows);

		for (int term = first_term; term <= last_term; term++)
			X(table, row, term) = code;
	}
}

static HardTable
draw_table(const Kind *kind, int code_digits)
{
	int nclasses = kind->nclasses;
	static const int sizes[] = {25, 60, 150, 300, 300, 1000};
	int nnumbers = 1 + pick(MAX_NUMBERS);
	int nrows = sizes[pick(COUNT(sizes))];
	HardTable hard = {table_create(nrows, 1 + nnumbers + (pick(3) ? pick(12) : 0)), nnumbers};
	Table *table = &hard.table;
	double *scores = ALLOCATE(double, (nrows * nclasses));

	hard.twin = nnumbers > 1 && pick(2) ? 2 : 0;
	for (int term = 1; term <= nnumbers; term++)
	{
		if (term != hard.twin)
			draw_number(table, term, nclasses, scores);
	}
	if (hard.twin)
	{
		double gap = 0;

		/* Any closer than 1e-12 of the column's size, and the twin would rightly be aliased. */
		for (int i = 0; i < nrows; i++)
			gap = hypot(gap, X(table, i, 1) / sqrt(nrows));
		gap *= pow(10, -3 - pick(7));
		for (int i = 0; i < nrows; i++)
			X(table, i, 2) = X(table, i, 1) + gap * normal();
	}
	draw_levels(table, nnumbers + 1);
	draw_classes(table, nclasses, scores);
	if (nnumbers > hard.twin && pick(2))
		hide_values(table, nnumbers, nnumbers, code_digits);
	else if (!hard.twin && pick(2))
		hide_values(table, 1, nnumbers, SHARED_CODE_DIGITS);
	for (int i = 0, weighted = !pick(4); weighted && i < nrows; i++)
		table->weights[i] = ceil(exp(2 * normal()));
	if (kind->draw)
		draw_responses(table, kind, scores);
	return hard;
}

static void
swap(double *a, double *b)
{
	double kept = *a;

	*a = *b;
	*b = kept;
}

static void
shuffle(Table *table)
{
	for (int i = 1; i < table->nrows; i++)
	{
		int other = pick(i + 1);

		swap(&table->y[i], &table->y[other]);
		swap(&table->weights[i], &table->weights[other]);
		for (int term = 1; term < table->nterms; term++)
			swap(&X(table, i, term), &X(table, other, term));
	}
}

/* Make the last level the reference, and give its term to the level that was. */
static void
change_reference(HardTable *hard)
{
	Table *table = &hard->table;

	for (int i = 0; i < table->nrows && hard->nnumbers + 1 < table->nterms; i++)
	{
		double rest = 1;

		for (int term = hard->nnumbers + 1; term < table->nterms; term++)
			rest -= X(table, i, term);
		X(table, i, table->nterms - 1) = rest;
	}
}

/*
 * Express the same model in other terms.  A penalty treats a difference of terms, or another
 * reference level, as another model; and on raw values, other units too.  Returns the log of the
 * factor by which the terms' units have grown, all told.
 */
static double
reparameterize(HardTable *hard, const Kind *kind)
{
	Table *table = &hard->table;
	bool penalized = fit_is_penalized(&kind->options);
	double factor = kind->options.standardize ? -ldexp(1, pick(41) - 20) : -1;

	if (!penalized && kind->options.intercept)
		change_reference(hard);
	for (int i = 0; i < table->nrows; i++)
	{
		if (hard->twin && !penalized)
			X(table, i, hard->twin) -= X(table, i, hard->twin - 1);
		X(table, i, 1) *= factor;
		swap(&X(table, i, 1), &X(table, i, hard->nnumbers));
		if (!kind->draw)
			table->y[i] = ((int) table->y[i] + 1) % kind->nclasses;
	}
	return log(fabs(factor));
}

/*
 * A separated level may have to cancel a code, and two classes to tie on one.  Then the
 * coefficients need as many digits as the code has, and float8 has only so many.
 */
static int
most_code_digits(const Kind *kind)
{
	if (kind->nclasses > 2)
		return 10;
	return fit_is_penalized(&kind->options) ? 59 : 12;
}

/*
 * What a fit minimises, for a weight of 1.  If the label is a number, the loss has its units, so it
 * is taken relative to the null model's.  That in turn may be only rounding.
 */
static double
comparable_loss(const Kind *kind, const Table *table, const Fit *fit)
{
	const FitStatistics *statistics = &fit->statistics;
	double weight = statistics->observations;
	double size = 1;

	if (!kind->draw)
		return fit->loss;

	/* Theta changes the deviance's scale.  Counts that are all 0 have no rank and no likelihood. */
	if (fit_estimates_shape(&kind->options) && !isnan(statistics->rank))
		return -statistics->log_likelihood / weight;
	if (kind->options.family->greatest_response > 1)
	{
		for (int i = 0; i < table->nrows; i++)
			size = fmax(size, pow(fabs(table->y[i]), kind->draw == draw_measurement ? 2 : 1));
	}
	return fit->loss / fmax(statistics->null_deviance / weight, 1e-8 * size);
}

static bool
is_invariant(const Kind *given, int seed)
{
	Kind copy = *given;
	const Kind *kind = &copy;
	FitOptions options;
	HardTable hard;
	const Fit *fits[3];
	double losses[3];
	double shift;
	bool right = true;

	/*
	 * Without an intercept, no coefficients need give every row the positive score that it needs.
	 */
	copy.options.intercept =
		!kind->draw || seed % 5 > 0 || kind->options.family->link->is_reciprocal;
	options = copy.options;
	options.frequency_weights = true;
	options.max_iter = 200;
	seed_uniform(seed);
	hard = draw_table(kind, most_code_digits(kind));

	fits[0] = table_fit(&hard.table, &options, STORE_DENSE, 1);
	shuffle(&hard.table);
	fits[1] = table_fit(&hard.table, &options, STORE_MIXED, 1);
	shift = reparameterize(&hard, kind);
	fits[2] = table_fit(&hard.table, &options, STORE_DENSE, 1);

	for (int i = 0; i < COUNT(fits); i++)
	{
		/* Firth's penalty is the log of a determinant, which has the terms' units. */
		losses[i] = comparable_loss(kind, &hard.table, fits[i]) +
					(i == 2 && options.firth ? shift / fits[i]->statistics.observations : 0);
		right &= fits[i]->status == fits[0]->status && fits[i]->status != FIT_ITERATION_LIMIT &&
				 fabs(losses[i] - losses[0]) <= LOSS_TOLERANCE;
	}
	if (!right)
		printf("# %s, seed %d: statuses %d %d %d, losses %.9f %.9f %.9f\n", kind->name, seed,
			   fits[0]->status, fits[1]->status, fits[2]->status, losses[0], losses[1], losses[2]);
	host_free_all();
	return right;
}

int
main(int argc, char **argv)
{
	const Family *binomial = family_named("binomial");
	const Family *gamma = family_named("gamma");
	const Family *negative_binomial = family_named("negative_binomial");
	const Family *tweedie = family_named("tweedie");
	const Kind kinds[] = {
		{"binary", 2, {&family_logistic, .standardize = true}},
		{"ridge", 2, {&family_logistic, .standardize = true, .l2 = 0.01}},
		{"raw ridge", 2, {&family_logistic, .l2 = 1}},
		{"lasso", 2, {&family_logistic, .standardize = true, .l1 = 0.01}},
		{"raw lasso", 2, {&family_logistic, .l1 = 0.5}},
		{"multinomial", 3, {&family_multinomial, .standardize = true}},
		{"raw multinomial ridge", 4, {&family_multinomial, .l2 = 1}},
		{"multinomial lasso", 3, {&family_multinomial, .standardize = true, .l1 = 0.1}},
		{"Firth", 2, {&family_logistic, .standardize = true, .firth = true}},
		{"linear lasso", 2, {&family_linear, .standardize = true, .l1 = 1e-6}},
		{"Poisson", 2, {&family_poisson, .standardize = true}, draw_count},
		{"Poisson ridge", 2, {&family_poisson, .standardize = true, .l2 = 0.01}, draw_count},
		{"Poisson lasso", 2, {&family_poisson, .standardize = true, .l1 = 0.01}, draw_count},
		{"quasi-Poisson", 2, {family_named("quasipoisson"), .standardize = true}, draw_claim},
		{"tiny theta", 2, {negative_binomial, 1e-3, .standardize = true}, draw_spread_count},
		{"estimated theta", 2, {negative_binomial, .standardize = true}, draw_spread_count},
		{"infinite theta", 2, {negative_binomial, .standardize = true}, draw_count},
		{"gamma", 2, {gamma, .standardize = true}, draw_amount},
		{"inverse gamma",
		 2,
		 {family_with_link("gamma", &link_inverse), .standardize = true},
		 draw_amount},
		{"Tweedie 1.1", 2, {tweedie, 1.1, .standardize = true}, draw_claim},
		{"Tweedie 1.9", 2, {tweedie, 1.9, .standardize = true}, draw_claim},
		{"logit", 2, {binomial, .standardize = true}, draw_proportion},
		{"probit",
		 2,
		 {family_with_link("binomial", &link_probit), .standardize = true},
		 draw_proportion},
		{"cloglog",
		 2,
		 {family_with_link("binomial", &link_cloglog), .standardize = true},
		 draw_proportion},
		{"gaussian log",
		 2,
		 {family_with_link("gaussian", &link_log), .standardize = true},
		 draw_measurement}};

	/* These need parts of the line search, the lasso and the losses that few tables do. */
	static const int rare_seeds[] = {95,	104,   255,	  460,	 572,  10548,
									 12447, 13494, 20656, 22776, 23958};
	int first = argc > 2 ? (int) strtol(argv[1], NULL, 10) : 1;
	int last = argc > 2 ? (int) strtol(argv[2], NULL, 10) : SEEDS;

	for (int i = 0; i < COUNT(kinds); i++)
	{
		int nwrong = 0;

		for (int seed = first; seed <= last; seed++)
			nwrong += !is_invariant(&kinds[i], seed);
		for (int j = 0; j < COUNT(rare_seeds); j++)
			nwrong += !is_invariant(&kinds[i], rare_seeds[j]);
		check(nwrong == 0, "%s: %d hard tables fail", kinds[i].name, nwrong);
	}
	return done_testing();
}
