/*
 * summary.c
 *	  A model as text for a person to read: how it was fitted, its coefficients, how well it fits.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/coefficients.h"
#include "infer/dispersion.h"
#include "infer/importance.h"
#include "infer/statistics.h"
#include "model/diagnosis.h"
#include "report/summary.h"
#include "report/text_table.h"

/* Estimates and standard errors show at least this many significant digits, as R's summaries do. */
#define SIGNIFICANT_DIGITS 4

/* A column that would need more digits than this is hard to read, and is written with exponents. */
#define MAX_FIXED_DIGITS 11

/* In place of a number of decimals, this asks for an exponent. */
#define SCIENTIFIC (-1)

/* A smaller p-value is near to underflow, and may have become 0, so only this bound is shown. */
#define SMALLEST_P_VALUE 1e-300

/* A model without standard errors that has more terms than this shows only its largest few. */
#define MOST_UNTESTED_TERMS 1000
#define LARGEST_TERMS 20

/* Append the line "name: value".  The value may hold the user's text, so it is made printable. */
static void
append_fact(StringInfo out, const char *name, const char *value)
{
	appendStringInfo(out, "%s: ", name);
	append_printable(out, value);
	appendStringInfoChar(out, '\n');
}

static void
append_family(StringInfo out, const Model *model)
{
	const Family *family = model_family(model);

	appendStringInfo(out, "Family: %s", family->name);
	if (family->shape == SHAPE_POWER)
		appendStringInfo(out, " of power %g", model->shape);
	appendStringInfo(out, ", with the %s link\n", family->link->name);
}

/* Append the lines that name the absorbed categories, and count the rows dropped with levels. */
static void
append_absorbed(StringInfo out, const Model *model)
{
	const Formula *formula = &model->design.spec->formula;
	StringInfoData list;

	initStringInfo(&list);
	for (int v = formula->npredictors - formula->nabsorbed; v < formula->npredictors; v++)
	{
		int nlevels = model->design.learned[v].nlevels;

		appendStringInfo(&list, "%s%s (%d %s)", list.len > 0 ? ", " : "",
						 formula->variables[v].name, nlevels, nlevels == 1 ? "level" : "levels");
	}
	append_fact(out, "Absorbed", list.data);
	if (model->nsingletons > 0)
		appendStringInfo(out, "Skipped as singletons: %lld\n", (long long) model->nsingletons);
	if (model->nperfect_rows > 0)
		appendStringInfo(out, "Skipped in levels without a finite effect: %lld\n",
						 (long long) model->nperfect_rows);
}

/* Weights of an unstated type are counts, except with absorbed effects or cbind(). */
static const char *
describe_weights(const Options *options)
{
	if (options->weight_type == WEIGHTS_PRECISION)
		return "precisions";
	if (options->weight_type == WEIGHTS_SAMPLING)
		return "sampling weights";
	return options->fit.frequency_weights ? "counts" : "prior weights";
}

/* Append the lines that say what was fitted, and to which rows. */
static void
append_subject(StringInfo out, const Model *model)
{
	const Spec *spec = model->design.spec;

	append_fact(out, model_family(model)->title,
				spec->array_form ? "label ~ array of features" : spec->text);
	if (model_family(model)->is_generalized)
		append_family(out, model);
	if (model_has_base_class(model))
		append_fact(out, "Base class", model->classes[0]);
	else if (family_has_positive_class(model_family(model)) && model->nclasses == 2)
		append_fact(out, "Positive class",
					psprintf("%s (against %s)", model->classes[1], model->classes[0]));

	if (model->status == FIT_IMPORTED)
		return;
	appendStringInfo(out, "Rows: %lld", (long long) model->n);
	if (model->n_skipped > 0)
		appendStringInfo(out, " (%lld more skipped)", (long long) model->n_skipped);
	appendStringInfoChar(out, '\n');
	if (spec->formula.nabsorbed > 0)
		append_absorbed(out, model);
	if (spec->options.weights)
		append_fact(out, "Weights",
					psprintf("%s, as %s", spec->options.weights, describe_weights(&spec->options)));
}

/* Append a line for the L1 or L2 penalty, if the model has it.  "given" is the option's value. */
static void
append_penalty(StringInfo out, const Model *model, SearchedPenalty which, double given)
{
	const FitOptions *options = &model_options(model)->fit;
	bool searched = options->search == which && model->search;

	if (!searched && given == 0)
		return;
	appendStringInfo(out, "Penalty: %s = %g on %s terms", which == SEARCH_L1 ? "l1" : "l2",
					 searched ? model->search->chosen : given,
					 options->standardize ? "standardized" : "raw");
	if (options->standardize && model->design.spec->formula.nsets > 0)
		appendStringInfoString(out, " and raw sets");
	if (searched)
		appendStringInfo(out, ", chosen by %d-fold cross-validation", options->folds);
	appendStringInfoChar(out, '\n');
}

static char *
list_clusters(const List *names)
{
	StringInfoData list;
	ListCell *cell;

	initStringInfo(&list);
	foreach (cell, names)
	{
		if (cell != list_head(names))
			appendStringInfoString(&list, lnext(names, cell) ? ", " : " and ");
		appendStringInfoString(&list, lfirst(cell));
	}
	return list.data;
}

static char *
describe_errors(const Model *model)
{
	const Options *options = model_options(model);
	const char *kind = error_kind_names[options->fit.errors];

	if (model->status == FIT_IMPORTED)
		return pstrdup("none, for an imported model");
	if (!fit_is_exact(&options->fit))
		return psprintf("none, for a %s fit",
						fit_is_penalized(&options->fit) ? "penalized" : "gradient");
	if (model_has_smooth_terms(model) && options->fit.errors == ERRORS_CLASSICAL)
		return pstrdup("Bayesian");
	if (options->clusters != NIL)
		return psprintf("clustered by %s (%s)", list_clusters(options->clusters), kind);
	return fit_has_robust_errors(&options->fit) ? psprintf("robust (%s)", kind) : pstrdup(kind);
}

/* Append the lines that say how the model was fitted. */
static void
append_method(StringInfo out, const Model *model)
{
	const FitOptions *options = &model_options(model)->fit;

	append_penalty(out, model, SEARCH_L1, options->l1);
	append_penalty(out, model, SEARCH_L2, options->l2);
	if (options->firth)
		append_fact(out, "Bias reduction", "Firth");
	if (options->solver != SOLVER_AUTO)
		appendStringInfo(out, "Solver: %s, learning rate %g\n", solver_names[options->solver],
						 options->learning_rate);
	append_fact(out, "Standard errors", describe_errors(model));
}

static void
append_diagnosis(StringInfo out, Diagnosis diagnosis)
{
	if (!diagnosis.cause)
		return;
	appendStringInfoChar(out, '\n');
	append_printable(out, diagnosis.cause);
	appendStringInfoChar(out, '\n');
	append_printable(out, diagnosis.advice);
	appendStringInfoChar(out, '\n');
}

static void
append_status(StringInfo out, const Model *model)
{
	appendStringInfo(out, "Status: %s", fit_status_names[model->status]);
	if (model->iterations > 1)
		appendStringInfo(out, " after %d iterations", model->iterations);
	appendStringInfoChar(out, '\n');
	append_diagnosis(out, diagnose_status(model, false));

	/* The diagnosis of an underdetermined model has already named any key column. */
	if (model_has_estimates(model) && model->status != FIT_UNDERDETERMINED &&
		model->status != FIT_IMPORTED)
		append_diagnosis(out, diagnose_key_column(model));
}

/*
 * Return the number of decimals that gives every estimate and standard error enough digits, or
 * SCIENTIFIC.  They all use the same number, so that their decimal points line up.
 */
static int
choose_decimals(const Coefficient *rows, int count)
{
	int decimals = 0;
	int whole_digits = 1;

	for (int i = 0; i < 2 * count; i++)
	{
		double value = i < count ? rows[i].estimate : rows[i - count].std_err;
		int digits;

		if (value == 0 || !isfinite(value))
			continue;
		digits = (int) floor(log10(fabs(value))) + 1;
		whole_digits = Max(whole_digits, digits);
		decimals = Max(decimals, SIGNIFICANT_DIGITS - digits);
	}
	return whole_digits + decimals > MAX_FIXED_DIGITS ? SCIENTIFIC : decimals;
}

static char *
format_number(double value, int decimals)
{
	if (isnan(value))
		return "";
	if (decimals == SCIENTIFIC || fabs(value) >= pow(10, MAX_FIXED_DIGITS))
		return psprintf("%.*e", SIGNIFICANT_DIGITS - 1, value);
	return psprintf("%.*f", decimals, value);
}

static char *
format_p_value(double p)
{
	if (p < SMALLEST_P_VALUE)
		return psprintf("<%g", SMALLEST_P_VALUE);
	return p < 1e-4 ? psprintf("%.1e", p) : format_number(p, 4);
}

/* Return the text for a coefficient's last column: its note, or else R's stars for its p-value. */
static const char *
remark_on(const Coefficient *row)
{
	if (row->note)
		return row->note;
	if (row->p_value < 0.01)
		return row->p_value < 0.001 ? "***" : "**";
	if (row->p_value < 0.1)
		return row->p_value < 0.05 ? "*" : ".";
	return "";
}

static List *
test_headings(const Model *model)
{
	char letter = isinf(model->statistics.df_test) ? 'z' : 't';

	return list_make3("Std. Error", psprintf("%c value", letter), psprintf("Pr(>|%c|)", letter));
}

/*
 * Append the table of one class's coefficients.  "tested" says whether the model has any standard
 * errors; if not, only the estimates are shown.
 */
static void
append_coefficients(StringInfo out, const Model *model, const Coefficient *rows, int count,
					bool tested)
{
	int decimals = choose_decimals(rows, count);
	List *cells = list_make2("", "Estimate");

	appendStringInfoString(out, "\nCoefficients");
	if (family_scores_each_class(model_family(model)))
		append_printable(out, psprintf(" for class %s", rows->class));
	appendStringInfoString(out, ":\n");

	cells = lappend(list_concat(cells, tested ? test_headings(model) : NIL), "");
	for (const Coefficient *row = rows; row < rows + count; row++)
	{
		CHECK_FOR_INTERRUPTS();
		cells = lappend(cells, (char *) row->term);
		cells = lappend(cells, format_number(row->estimate, decimals));
		if (tested)
		{
			cells = lappend(cells, format_number(row->std_err, decimals));
			cells = lappend(cells, format_number(row->statistic, 3));
			cells = lappend(cells, format_p_value(row->p_value));
		}
		cells = lappend(cells, (char *) remark_on(row));
	}
	append_text_table(out, tested ? "lrrrrl" : "lrl", cells);
}

/*
 * Append a table of the intercept, if it is first, and of the largest of one class's other terms.
 */
static void
append_largest(StringInfo out, const Model *model, const Coefficient *rows, int count)
{
	int nfixed = model->design.spec->formula.intercept;
	Coefficient shown[1 + LARGEST_TERMS] = {rows[0]};
	int nshown = nfixed;
	int nonzero = 0;

	for (const Coefficient *row = rows + nfixed; row < rows + count; row++)
	{
		int place = nshown;

		if (!(fabs(row->estimate) > 0))
			continue;
		nonzero++;
		while (place > nfixed && fabs(shown[place - 1].estimate) < fabs(row->estimate))
			place--;
		if (place == nfixed + LARGEST_TERMS)
			continue;
		nshown = Min(nshown + 1, nfixed + LARGEST_TERMS);
		memmove(shown + place + 1, shown + place, (nshown - 1 - place) * sizeof(Coefficient));
		shown[place] = *row;
	}
	append_coefficients(out, model, shown, nshown, false);
	appendStringInfo(out, "These are the %d largest of %d terms, of which %d are not 0.\n",
					 nshown - nfixed, count - nfixed, nonzero);
}

static void
append_coefficient_tables(StringInfo out, const Model *model)
{
	CoefficientTable table = coefficient_table(model, DEFAULT_CONFIDENCE_LEVEL);
	int per_class = model_plain_terms(model) - design_first_shown(&model->design);
	bool tested = false, starred = false, aliased = false;

	for (int i = 0; i < table.nrows; i++)
	{
		tested |= !isnan(table.rows[i].std_err);
		starred |= table.rows[i].p_value < 0.1;
		aliased |= isnan(table.rows[i].estimate);
	}
	for (int first = 0; first < table.nrows; first += per_class)
	{
		if (per_class > MOST_UNTESTED_TERMS && !tested)
			append_largest(out, model, table.rows + first, per_class);
		else
			append_coefficients(out, model, table.rows + first, per_class, tested);
	}
	if (starred)
		appendStringInfoString(out, "---\nSignificance: *** 0.001, ** 0.01, * 0.05, . 0.1\n");
	if (aliased)
		appendStringInfoString(
			out, "An aliased term is constant or follows from earlier ones, and has no effect.\n");
}

/* Append a line for each s(), the most important first. */
static void
append_smooth_parts(StringInfo out, const Model *model)
{
	PartTable table = part_table(model);
	List *cells = list_make4("", "Effective df", "Importance", "");
	int decimals = 0;

	/* The greatest importance gets enough digits, and the others line up with it. */
	sort_by_importance(&table);
	if (table.nrows > 0)
		decimals = choose_decimals(&(Coefficient){.estimate = table.rows[0].fit.importance}, 1);
	for (const NamedPart *part = table.rows; part < table.rows + table.nrows; part++)
	{
		if (!part_is_smooth(&part->terms))
			continue;
		cells = lappend(cells, (char *) part->name);
		cells = lappend(cells, format_number(part->fit.df, 2));
		cells = lappend(cells, format_number(part->fit.importance, decimals));
		cells = lappend(cells, format_number(part->fit.sd, decimals));
		if (!isnan(part->fit.sd))
			lfourth(cells) = "SD of levels";
	}
	appendStringInfoString(out, "\nSmooth terms:\n");
	append_text_table(out, "lrrr", cells);
	appendStringInfoString(
		out, "Importance is the SD, over the training rows, of what a term adds to the score.\n");
}

/* Return the residual degrees of freedom, without the many decimals that smooth terms give them. */
static double
shown_df_residual(const Model *model)
{
	double df = model->statistics.df_residual;

	return model_has_smooth_terms(model) ? rint(100 * df) / 100 : df;
}

/* Add a statistic to the current line, unless it does not exist. */
static void
append_statistic(StringInfo out, const char *name, double value, int digits)
{
	if (!isnan(value))
		appendStringInfo(out, "%s%s: %.*g", out->data[out->len - 1] == '\n' ? "" : ",  ", name,
						 digits, value);
}

/* End the current line, if it has any statistic, with its degrees of freedom unless "df" is NaN. */
static void
end_statistics_line(StringInfo out, double df)
{
	if (out->data[out->len - 1] == '\n')
		return;
	if (!isnan(df))
		appendStringInfo(out, " on %.15g degrees of freedom", df);
	appendStringInfoChar(out, '\n');
}

static void
append_squares_statistics(StringInfo out, const Model *model, const Goodness *goodness)
{
	append_statistic(out, "Residual standard error", goodness->sigma, 4);
	end_statistics_line(out, shown_df_residual(model));
	append_statistic(out, "R-squared", goodness->r2, 4);
	append_statistic(out, "Adjusted R-squared", goodness->adjusted_r2, 4);
	append_statistic(out, "Within R-squared", goodness->within_r2, 4);
	end_statistics_line(out, NAN);
	if (!isnan(goodness->f_p_value))
		appendStringInfo(out,
						 "%s statistic: %.4g on %.15g and %.15g degrees of freedom,  p-value: %s\n",
						 model->has_robust_f ? "Robust F" : "F", goodness->f_statistic,
						 goodness->df_model, goodness->df_f, format_p_value(goodness->f_p_value));
}

static void
append_deviance_statistics(StringInfo out, const Model *model, const Goodness *goodness)
{
	const FitStatistics *statistics = &model->statistics;

	/*
	 * McFadden's measure is a ratio of log-likelihoods.  It equals the ratio of deviances only if a
	 * perfect fit has the log-likelihood 0, as it does when the label has classes.
	 */
	const char *pseudo_r2_name = family_has_classes(model_family(model))
									 ? "McFadden's pseudo R-squared"
									 : "Share of deviance explained";

	append_statistic(out, "Null deviance", statistics->null_deviance, 7);
	end_statistics_line(out, NAN);
	append_statistic(out, "Residual deviance", statistics->deviance, 7);
	end_statistics_line(out, shown_df_residual(model));
	append_statistic(out, pseudo_r2_name, goodness->pseudo_r2, 4);
	end_statistics_line(out, NAN);
}

/* Append the lines that say how widely a glm_model's labels vary about their means. */
static void
append_dispersion(StringInfo out, const Model *model)
{
	const Family *family = model_family(model);
	double pearson = pearson_dispersion(model);

	if (family->has_dispersion)
		append_statistic(out, "Dispersion", pearson, 4);
	else
	{
		appendStringInfoString(out, "Dispersion: taken as 1");
		append_statistic(out, "Pearson's estimate", pearson, 4);
	}
	end_statistics_line(out, NAN);
	if (theta_is_infinite(model))
		append_fact(out, "Theta", "infinite");
	else if (family->shape == SHAPE_THETA && !fit_estimates_shape(&model_options(model)->fit))
		append_fact(out, "Theta", psprintf("%g, as given", model->shape));
	else
	{
		append_statistic(out, "Theta", model_theta(model), 4);
		append_statistic(out, "Std. Error", model->shape_std_err, 4);
		end_statistics_line(out, NAN);
	}
}

static void
append_statistics(StringInfo out, const Model *model)
{
	Goodness goodness = model_goodness(model);

	appendStringInfoChar(out, '\n');
	if (model_family(model)->is_generalized)
		append_dispersion(out, model);
	if (model_family(model)->least_squares && !model_family(model)->is_generalized)
		append_squares_statistics(out, model, &goodness);
	else
		append_deviance_statistics(out, model, &goodness);
	append_statistic(out, "Log-likelihood", model->statistics.log_likelihood, 7);
	append_statistic(out, "AIC", goodness.aic, 7);
	append_statistic(out, "BIC", goodness.bic, 7);
	end_statistics_line(out, NAN);
	append_diagnosis(out, diagnose_dispersion(model));
}

/* Return a palloc'd summary of the model, with no final newline.  It must have been read whole. */
char *
model_summary(const Model *model)
{
	StringInfoData out;

	Assert(model->terms);
	initStringInfo(&out);
	append_subject(&out, model);
	append_method(&out, model);
	append_status(&out, model);
	if (model_has_estimates(model))
	{
		append_coefficient_tables(&out, model);
		if (model_has_smooth_terms(model))
			append_smooth_parts(&out, model);
		if (model->status != FIT_IMPORTED)
			append_statistics(&out, model);
	}
	while (out.data[out.len - 1] == '\n')
		out.data[--out.len] = '\0';
	return out.data;
}
