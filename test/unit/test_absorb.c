/*
 * test_absorb.c
 *	  A fit that eliminates levels agrees with one that has them as terms.
 */
#include <string.h>

#include "solve/absorb/absorb.h"
#include "support.h"

#define NUMBERS 4
#define MOST_CATEGORIES 3

typedef struct Panel
{
	const char *name;
	int nrows;
	int ncategories;
	int nlevels[MOST_CATEGORIES];
	bool is_chain; /* each level of the first category meets only neighbouring ones of the second */
} Panel;

static double
draw_response(const Family *family, double score)
{
	if (family->greatest_response == 1 || family_has_classes(family))
		return (uniform() + 1) / 2 < 1 / (1 + exp(-score));
	if (family->least_squares)
		return 1e6 + score + uniform();
	if (family->least_response > 0)
		return exp(score / 2) * (1.2 + uniform());
	return floor(exp(score + 1.5 * uniform()) * 3);
}

/*
 * The numbers come first, and then each category's levels.  The first number has a huge mean, and
 * the last is constant within the levels of the first category.
 */
static Table
draw_table(const Panel *panel, const Family *family, Part *parts)
{
	int nterms = 1 + NUMBERS;
	Table table;

	for (int j = 0; j < NUMBERS; j++)
		parts[j] = (Part){PART_EXCLUSIVE, 1 + j, 1};
	for (int c = 0; c < panel->ncategories; nterms += panel->nlevels[c++])
		parts[NUMBERS + c] =
			(Part){PART_ABSORBED, nterms, panel->nlevels[c], .is_eliminated = true};
	table = table_create(panel->nrows, nterms);
	for (int i = 0; i < table.nrows; i++)
	{
		int group = i * panel->nlevels[0] / table.nrows;
		double score = 0;

		for (int c = 0; c < panel->ncategories; c++)
		{
			int level = c == 0 ? group : (int) ((uniform() + 1) / 2 * panel->nlevels[c]);

			if (c == 1 && panel->is_chain)
				level = (group * panel->nlevels[1] / panel->nlevels[0] + i % 2) % panel->nlevels[1];
			X(&table, i, parts[NUMBERS + c].first + level) = 1;
			score += sin(level + c) / 2;
		}
		for (int j = 1; j < NUMBERS; j++)
			X(&table, i, j) = uniform() + score / 2;
		score += (X(&table, i, 1) - X(&table, i, 2)) / 2;
		X(&table, i, 0) = 1;
		X(&table, i, 1) += 1e6;
		X(&table, i, NUMBERS) = cos(group);
		table.y[i] = draw_response(family, score);
		table.weights[i] = 1.5 + uniform();
	}
	return table;
}

static Fit *
fit_eliminating(const Table *table, const FitOptions *options, const Part *parts, int nparts,
				size_t memory)
{
	static const int class_of[] = {0, 1};
	bool has_classes = family_has_classes(options->family);
	double class_weights[2] = {0};
	FitData data = {.nterms = table->nterms,
					.nrows = table->nrows,
					.nclasses = has_classes ? 2 : 0,
					.class_weights = class_weights,
					.nparts = nparts,
					.parts = parts};

	for (int i = 0; i < table->nrows; i++)
	{
		data.weight += table->weights[i];
		data.log_weights += log(table->weights[i]);
		class_weights[table->y[i] > 0] += table->weights[i];
	}
	return absorb_fit(options, &data,
					  (LocalRows){.reader = table_reader(table, STORE_SPARSE),
								  .nfeatures = table->nterms + 1,
								  .nterms = table->nterms,
								  .term_of = table_columns(table, false),
								  .class_of = has_classes ? class_of : NULL},
					  memory);
}

static Quad
score_of(const Table *table, int row, const Fit *fit)
{
	Quad score = 0;

	for (int j = 0; j < table->nterms; j++)
		score += isnan(fit->coef[j]) ? 0 : (Quad) fit->coef[j] * X(table, row, j);
	return score;
}

static void
test_against_dummies(const Panel *panel, const Family *family, ErrorKind errors, size_t memory)
{
	Part parts[NUMBERS + MOST_CATEGORIES];
	Table table = draw_table(panel, family, parts);
	FitOptions options = {.family = family,
						  .intercept = true,
						  .max_iter = 200,
						  .errors = errors,
						  .shape = family->shape == SHAPE_POWER ? 1.5 : 0};
	const Fit *want = table_fit(&table, &options, STORE_SPARSE, 2);
	double n = table.nrows;
	double adjustment = errors == ERRORS_CLASSICAL && !family->least_squares
							? sqrt((n - 1) / want->statistics.df_residual)
							: 1;
	const Fit *got;
	double worst = 0;

	options.intercept = false;
	got = fit_eliminating(&table, &options, parts, NUMBERS + panel->ncategories, memory);
	for (int j = 1; j < NUMBERS; j++)
	{
		track_error(&worst, got->coef[j], want->coef[j], want->std_err[j]);
		track_error(&worst, got->std_err[j], adjustment * want->std_err[j], want->std_err[j]);
	}
	for (int i = 0; i < table.nrows; i++)
		track_error(&worst, score_of(&table, i, got), score_of(&table, i, want), 1);
	track_error(&worst, got->statistics.deviance, want->statistics.deviance,
				want->statistics.deviance);
	track_error(&worst, got->statistics.null_deviance, want->statistics.null_deviance,
				want->statistics.null_deviance);
	track_error(&worst, got->statistics.df_residual, want->statistics.df_residual, 1);
	track_error(&worst, isnan(got->coef[NUMBERS]) && got->status == FIT_CONVERGED, true, 1);
	check_error(worst, 1e-6, "%s, %s with the %s link, errors %d, rows %s", panel->name,
				family->name, family->link->name, errors, memory ? "in memory" : "read again");
	host_free_all();
}

/* The rows that have a 1 in the second number all have the count 0, though no level does. */
static void
test_separation(const Panel *panel)
{
	Part parts[NUMBERS + MOST_CATEGORIES];
	Table table = draw_table(panel, &family_poisson, parts);
	FitOptions options = {.family = &family_poisson, .max_iter = 200};
	const Fit *fit;

	for (int i = 0; i < table.nrows; i++)
	{
		X(&table, i, 2) = i % 11 == 0;
		table.y[i] *= i % 11 != 0;
	}
	fit = fit_eliminating(&table, &options, parts, NUMBERS + panel->ncategories, SIZE_MAX);
	check(fit->status == FIT_SEPARATED && fit->separated[2] && !fit->separated[1] &&
			  !fit->separated[3] && fit->std_err[1] > 0,
		  "%s: a term that separates is found", panel->name);
}

int
main(void)
{
	static const Panel panels[] = {{"one category", 1200, 1, {20}},
								   {"three categories", 2000, 3, {12, 30, 4}},
								   {"a chain", 4000, 2, {80, 40}, true}};

	for (int p = 0; p < COUNT(panels); p++)
	{
		for (int f = 0; f < family_count(); f++)
		{
			const Family *family = family_numbered(f);

			if (family_scores_each_class(family) || (p > 0 && f % 3 == p && f > 3))
				continue;
			test_against_dummies(&panels[p], family, (f + p) % 2 ? ERRORS_HC1 : ERRORS_CLASSICAL,
								 SIZE_MAX);
		}
		test_against_dummies(&panels[p], &family_linear, ERRORS_CLASSICAL, 0);
		test_against_dummies(&panels[p], &family_poisson, ERRORS_HC1, 0);
		test_separation(&panels[p]);
	}
	return done_testing();
}
