/*
 * averages.c
 *	  The shares and means that let a model take other rules for unseen levels and missing values.
 *
 * Training has both without a pass of their own.  It counts each level's weight as it reads the
 * rows, and the solver needs each term's mean.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/datums.h"
#include "input/given.h"
#include "model/averages.h"
#include "transform/categories.h"

/* How many averages a model keeps for one predictor. */
static int
count_for_predictor(const Design *design, int v)
{
	const Variable *variable = &design->spec->formula.variables[v];
	const Learned *learned = &design->learned[v];

	if (variable->categorical)
		return category_keeps_shares(variable, learned) ? learned->nlevels : 0;
	return variable->smooth ? 0 : learned->width;
}

/* Return how many averages a model of this design keeps. */
int
averages_count(const Design *design)
{
	int count = 0;

	for (int v = 0; v < design->spec->formula.npredictors; v++)
		count += count_for_predictor(design, v);
	return count;
}

/*
 * Return the numeric predictor that an effect's terms add up to, or -1.  They do if it is alone, or
 * is multiplied only by categories that have a term for every level.
 */
static int
summed_predictor(const Formula *formula, const Effect *effect)
{
	int found = -1;

	if (effect->smooth || effect->order - effect->ncategorical != 1)
		return -1;
	for (int i = 0; i < effect->order; i++)
	{
		const Variable *variable = &formula->variables[effect->variables[i]];

		if (variable->categorical ? !effect->all_levels[i] : variable->width > 0)
			return -1;
		if (!variable->categorical)
			found = effect->variables[i];
	}
	return found;
}

/* Write the averages_count() averages of a model that has just been fitted. */
void
averages_pack(const Model *model, double *packed)
{
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	double **places = palloc(formula->npredictors * sizeof(double *));

	for (int v = 0; v < formula->npredictors; v++)
	{
		const Learned *learned = &design->learned[v];
		const double *known = formula->variables[v].categorical ? learned->shares : learned->means;
		int count = count_for_predictor(design, v);

		places[v] = packed;
		for (int i = 0; i < count; i++)
			*packed++ = known ? known[i] : NAN;
	}
	for (int e = 0; model->term_means && e < formula->neffects; e++)
	{
		int v = summed_predictor(formula, &formula->effects[e]);
		int width = v < 0 ? 0 : design->learned[v].width;

		if (width == 0 || !isnan(places[v][0]))
			continue;
		memset(places[v], 0, width * sizeof(double));
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
			places[v][(term - design->first_term[e]) % width] += model->term_means[term];
	}
	pfree(places);
}

/*
 * Return a copy of a predictor's "count" averages.  It is an error if the model did not keep them.
 */
static double *
require_averages(const Model *model, const Variable *variable, const double *kept, int count)
{
	double *averages = palloc0(count * sizeof(double));
	const char *what = variable->categorical ? "shares of the levels" : "mean";

	/* Without estimates, no score depends on them. */
	for (int i = 0; i < count && model_has_estimates(model); i++)
	{
		if (kept && isfinite(averages[i] = kept[i]))
			continue;
		refuse_imported(model, psprintf("%s of column \"%s\"", what, variable->name));
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not record the %s of column \"%s\"", what, variable->name),
				!model->parts ? errdetail("Models of format 1, which pgfit 0.1.0 wrote, do not.")
				: variable->categorical
					? errdetail("They are kept for up to %d levels.", MAX_SPARE_SHARES)
					: errdetail("It is not kept for a number that is only in products."),
				errhint("Train it again with this option."));
	}
	return averages;
}

/* Give each predictor the averages that the model's options need, if its design lacks them. */
static void
supply_averages(Model *model)
{
	const Options *options = model_options(model);
	const Formula *formula = &model->design.spec->formula;
	int next = 0;

	for (int v = 0; v < formula->npredictors; v++)
	{
		const Variable *variable = &formula->variables[v];
		Learned *learned = &model->design.learned[v];
		int count = count_for_predictor(&model->design, v);
		const double *kept = model->averages && count > 0 ? model->averages + next : NULL;

		CHECK_FOR_INTERRUPTS();
		next += count;
		if (variable->smooth || variable->set)
			continue;
		learned->uses_shares = variable->categorical && category_needs_shares(options);
		if (learned->uses_shares && !learned->shares)
			learned->shares = require_averages(model, variable, kept, learned->nlevels);
		if (!variable->categorical && options->nulls == NULLS_IMPUTE && !learned->means)
			learned->means = require_averages(model, variable, kept, learned->width);
	}
}

/*
 * Return the field "design" of a model that was read whole, with the options "unseen" and "nulls"
 * that the JSON object "rules" gives.  The model is changed, and is of no further use.
 */
Jsonb *
design_with_rules(Model *model, Jsonb *rules)
{
	static const char *const names[] = {"unseen", "nulls", NULL};
	Spec *spec = unconstify(Spec *, model->design.spec);
	Jsonb *others = spec->given ? spec->given : json_parse("{}");
	Jsonb *unread = rules;
	Options options;

	given_check_names(rules, names, "after training");

	/* The old rule's name may be in another letter case, so it would not just be overwritten. */
	for (int i = 0; names[i]; i++)
	{
		if (given_take(&unread, names[i]))
			given_take(&others, names[i]);
	}
	spec->given = DatumGetJsonbP(
		DirectFunctionCall2(jsonb_concat, PointerGetDatum(others), PointerGetDatum(rules)));
	options_parse(&options, spec->given, model_family(model), spec->array_form);
	spec->options.unseen = options.unseen;
	spec->options.nulls = options.nulls;
	spec->formula.steps =
		transform_steps(spec->formula.variables, spec->formula.npredictors, &spec->options);
	supply_averages(model);
	return design_to_json(&model->design);
}
