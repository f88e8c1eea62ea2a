/*
 * coefficients.c
 *	  A model's coefficients, with their Wald tests and intervals.
 *
 * For an estimate b with the standard error s, the statistic is b / s, and the interval is b - q s
 * to b + q s.  The p-value and the quantile q are from Student's t distribution with the model's
 * df_test degrees of freedom.  If that is infinite, the distribution is the normal.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/coefficients.h"
#include "infer/distributions.h"

/* Raise an error unless the confidence level is strictly between 0 and 1. */
void
check_confidence_level(double level)
{
	if (!(level > 0 && level < 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("confidence level must be between 0 and 1"),
				errhint("For a 95%% interval, pass 0.95."));
}

/*
 * Are the first class's coefficients zero by convention, rather than estimated?  That is so in a
 * multinomial model, unless a penalty gives every class its own coefficients.
 */
bool
model_has_base_class(const Model *model)
{
	return family_scores_each_class(model_family(model)) && model->nclasses > 1 &&
		   !fit_is_penalized(&model_options(model)->fit);
}

/* Return the number of terms, counting the constant, that are neither smooth nor absorbed. */
int
model_plain_terms(const Model *model)
{
	const Formula *formula = &model->design.spec->formula;
	int e = formula->neffects - formula->nabsorbed;

	while (e > 0 && formula->effects[e - 1].smooth)
		e--;
	return model->design.first_term[e];
}

/* Does the model have any term that belongs to an s()? */
bool
model_has_smooth_terms(const Model *model)
{
	return model_plain_terms(model) < design_unabsorbed_terms(&model->design);
}

/*
 * Return a palloc'd array that says of each term whether it is separated.  The model lists those
 * terms by name, in term order, so one walk through both lists matches them.
 */
bool *
model_separated_terms(const Model *model)
{
	bool *separated = palloc0(model->design.nterms * sizeof(bool));
	int found = 0;

	for (int term = design_first_shown(&model->design);
		 term < model->design.nterms && found < list_length(model->separated); term++)
	{
		separated[term] = strcmp(model->terms[term], list_nth(model->separated, found)) == 0;
		found += separated[term];
	}
	return separated;
}

/* Return the class whose odds a score measures, or NULL if the label is a number. */
static const char *
class_of_score(const Model *model, int score)
{
	if (model->nclasses == 0)
		return NULL;
	return model
		->classes[family_scores_each_class(model_family(model)) ? score : model->nclasses - 1];
}

/* Return the reason why a coefficient lacks its estimate or standard error, or NULL. */
static const char *
note_on(const Model *model, const Coefficient *row, bool separated)
{
	if (!model_has_estimates(model))
		return "not estimated";
	if (isnan(row->estimate))
		return "aliased";
	return separated && isnan(row->std_err) ? "separated" : NULL;
}

/* Fill in the test and the interval of a row that has its estimate and standard error. */
void
coefficient_test(Coefficient *row, const Model *model, double critical_value)
{
	row->statistic = row->estimate / row->std_err;
	row->p_value = t_two_sided_p(row->statistic, model->statistics.df_test);
	row->conf_low = row->estimate - critical_value * row->std_err;
	row->conf_high = row->estimate + critical_value * row->std_err;
}

static Coefficient
describe_coefficient(const Model *model, int score, int term, double critical_value)
{
	Size at = (Size) score * model->design.nterms + term;
	Coefficient row = {.class = class_of_score(model, score),
					   .term = model->terms[term],
					   .position = at,
					   .is_intercept = term == 0,
					   .estimate = model->coef[at],
					   .std_err = model->std_err[at]};

	coefficient_test(&row, model, critical_value);
	return row;
}

/*
 * Return a palloc'd table of the plain terms' coefficients, with intervals at this confidence
 * level.  The model must have been read whole, and the table points to its names.  An invalid level
 * is an error.
 */
CoefficientTable
coefficient_table(const Model *model, double level)
{
	const Design *design = &model->design;
	int nplain = model_plain_terms(model);
	const bool *separated;
	CoefficientTable table = {0};
	double critical_value;

	Assert(model->terms);
	check_confidence_level(level);
	separated = model_separated_terms(model);
	critical_value = t_critical_value(level, model->statistics.df_test);
	table.rows = palloc((Size) model->nscores * nplain * sizeof(Coefficient));
	for (int score = model_has_base_class(model); score < model->nscores; score++)
	{
		for (int term = design_first_shown(design); term < nplain; term++)
		{
			Coefficient *row = &table.rows[table.nrows++];

			CHECK_FOR_INTERRUPTS();
			*row = describe_coefficient(model, score, term, critical_value);
			row->note = note_on(model, row, separated[term]);
		}
	}
	return table;
}
