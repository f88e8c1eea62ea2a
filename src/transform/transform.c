/*
 * transform.c
 *	  The table of transforms, and finding those that a formula needs.
 */
#include "postgres.h"

#include "transform/transform.h"

/*
 * All the transforms, in the order in which they apply.  Categories come last, since a backlog does
 * not keep their result: it must be applied after any transform that needs all the rows.
 */
static const Transform *const transforms[] = {
	&array_transform,  &imputation_transform, &mean_transform,		  &polynomial_transform,
	&spline_transform, &curve_transform,	  &rare_levels_transform, &shrunk_levels_transform,
	&set_transform,	   &category_transform};

/*
 * Return the transform that a formula calls by this name, in any letter case, or NULL if there is
 * none.  The name need not be terminated.
 */
const Transform *
transform_of_function(const char *name, size_t length)
{
	for (size_t i = 0; i < lengthof(transforms); i++)
	{
		if (transforms[i]->function && names_match_loosely(transforms[i]->function, name, length))
			return transforms[i];
	}
	return NULL;
}

/* Return the names of the functions that a formula can call, with commas between, for a hint. */
char *
transform_list_functions(void)
{
	StringInfoData list;

	initStringInfo(&list);
	for (size_t i = 0; i < lengthof(transforms); i++)
	{
		if (transforms[i]->function)
			appendStringInfo(&list, "%s%s()", list.len > 0 ? ", " : "", transforms[i]->function);
	}
	return list.data;
}

/*
 * Return a new list with a Step for each transform that applies to any of these predictors, in the
 * order in which the transforms must run.
 */
List *
transform_steps(const Variable *predictors, int npredictors, const Options *options)
{
	List *steps = NIL;

	for (size_t i = 0; i < lengthof(transforms); i++)
	{
		const Transform *transform = transforms[i];
		Step step = {transform, 0, palloc(npredictors * sizeof(int))};

		for (int v = 0; v < npredictors; v++)
		{
			if (transform_applies(transform, &predictors[v], options))
				step.predictors[step.count++] = v;
		}
		if (step.count > 0)
			steps = lappend(steps, memcpy(palloc(sizeof(Step)), &step, sizeof(Step)));
		else
			pfree(step.predictors);
	}
	return steps;
}

/*
 * Return a predictor's name as its terms show it: the column's name, inside the call of its
 * function if it has one.  factor() is left out, since the term shows a level after the name.
 */
const char *
predictor_name(const Variable *variable)
{
	return variable->title ? variable->title : variable->name;
}

/*
 * Create a coder and its reader in the current memory context.  The variables and the options are
 * not copied.  The caller must set "learned" and "dictionary" before using it.
 */
Coder *
coder_create(const Variable *variables, int nvariables, const Options *options)
{
	Coder *coder = palloc0(sizeof(Coder));

	coder->variables = variables;
	coder->options = options;
	coder->reader = reader_create(variables, nvariables, &options->text);
	coder->spellings = palloc0(nvariables * sizeof(Spelling *));
	coder->members = palloc0(nvariables * sizeof(Members));
	coder->levels = palloc0(nvariables * sizeof(int));
	coder->fractions = palloc0(nvariables * sizeof(double));
	return coder;
}

/*
 * Apply missing_rule() to the first "nvariables" of the row, of which the predictors come first.
 * Returns false if the row is to be skipped, or raises an error if the options ask for one.
 */
bool
coder_accepts_missing(const Coder *coder, int npredictors, int nvariables)
{
	for (int v = 0; v < nvariables; v++)
	{
		NullRule rule;

		if (!coder->reader->missing[v])
			continue;
		rule = missing_rule(coder->options, &coder->variables[v], v < npredictors);
		if (rule == NULLS_IMPUTE)
			continue;
		if (rule == NULLS_ERROR)
			report_missing(coder->reader, v);
		return false;
	}
	return true;
}
