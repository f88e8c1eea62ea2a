/*
 * comparable.c
 *	  Coefficients in units that let them share an axis.
 *
 * A level's coefficient is already the whole effect of having that level.  A number's is for one
 * unit, which may be a cent or a century, so it becomes the effect of one standard deviation.  A
 * model does not store the SD, but a lone term's importance is the SD times |coefficient|.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "draw/comparable.h"
#include "infer/importance.h"

/* Is a predictor's value an amount, rather than a level or a truth value? */
static bool
is_amount(const Variable *variable)
{
	return !variable->categorical && variable->kind != KIND_BOOLEAN;
}

/* Return the SD of a part's term if it has only one, and if the model shows it.  Otherwise NaN. */
static double
term_deviation(const Model *model, const NamedPart *part)
{
	double deviation = part->fit.importance / fabs(model->coef[part->terms.first]);

	return part->terms.count == 1 && model->nscores == 1 && isnormal(deviation) ? deviation : NAN;
}

/*
 * Return, by predictor, the step by which its terms are to be multiplied, or NaN if that is not
 * known.  The squares of a polynomial of poly() add up to 1 over the rows.  The splines of ns() lie
 * between -1 and 1, so they need no scaling.
 */
static double *
find_steps(const Model *model, const PartTable *parts)
{
	const Formula *formula = &model->design.spec->formula;
	double *steps = palloc(formula->npredictors * sizeof(double));

	for (int v = 0; v < formula->npredictors; v++)
	{
		const Variable *variable = &formula->variables[v];

		if (model->design.learned[v].norms && model->n > 0)
			steps[v] = 1 / sqrt((double) model->n);
		else
			steps[v] = is_amount(variable) && variable->width == 0 ? NAN : 1;
	}
	for (const NamedPart *part = parts->rows; part < parts->rows + parts->nrows; part++)
	{
		int v = part->effect->variables[0];

		if (part->effect->order == 1 && isnan(steps[v]) && formula->variables[v].kind != KIND_ARRAY)
			steps[v] = term_deviation(model, part);
	}
	return steps;
}

/* Return the step of a part's terms: the product of its predictors', or else its own SD. */
static double
part_step(const Model *model, const NamedPart *part, const double *steps)
{
	double step = 1;

	for (int i = 0; i < part->effect->order; i++)
		step *= steps[part->effect->variables[i]];
	return isnan(step) ? term_deviation(model, part) : step;
}

/* Return what follows the names of a part's terms: their reference levels, and their step. */
static const char *
describe_comparison(const Model *model, const Effect *effect, double step)
{
	const char *text = "";

	for (int i = 0; i < effect->order; i++)
	{
		const Variable *variable = &model->design.spec->formula.variables[effect->variables[i]];
		const Learned *learned = &model->design.learned[effect->variables[i]];

		if (variable->categorical && !variable->set && !effect->all_levels[i] &&
			learned->nlevels > 0)
			text = psprintf("%s%s%s", text, *text ? ", " : " vs ",
							learned->levels[learned->reference]);
	}
	if (isnan(step))
		return psprintf("%s, per unit", text);
	return step == 1 ? text : psprintf("%s, per %.4g", text, step);
}

/*
 * Rescale the table's estimates and intervals, and add to each term's name what it is compared
 * with.  A number whose deviation is not known, as in a model of format 1, stays per unit and says
 * so. Returns whether any row was rescaled.
 */
bool
coefficients_make_comparable(const Model *model, CoefficientTable *table)
{
	PartTable parts = part_table(model);
	const double *steps = find_steps(model, &parts);
	const NamedPart **part_of_term = palloc0(model->design.nterms * sizeof(NamedPart *));
	bool rescaled = false;

	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		for (int i = 0; i < part->terms.count; i++)
			part_of_term[part->terms.first + i] = part;
	}
	for (Coefficient *row = table->rows; row < table->rows + table->nrows; row++)
	{
		const NamedPart *part = part_of_term[row->position % model->design.nterms];
		double step;

		CHECK_FOR_INTERRUPTS();
		if (!part || row->note)
			continue;
		step = part_step(model, part, steps);
		row->term = psprintf("%s%s", row->term, describe_comparison(model, part->effect, step));
		if (isnan(step) || step == 1)
			continue;
		row->estimate *= step;
		row->conf_low *= step;
		row->conf_high *= step;
		rescaled = true;
	}
	return rescaled;
}
