/*
 * spec.c
 *	  What the user asked for: a formula and options, resolved against some columns.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "formula/absorbed.h"
#include "formula/counts.h"
#include "formula/spec.h"

/*
 * Parse a formula and options against some columns, into the current memory context.  A NULL
 * formula means the array form, and "given" is NULL for no options.  Those two are copied, but the
 * columns must last as long as the result.  Anything invalid is an error.
 */
Spec *
spec_create(const Family *family, const char *text, const Jsonb *given, Columns columns)
{
	Spec *spec = palloc0(sizeof(Spec));

	spec->array_form = text == NULL;
	spec->text = text ? pstrdup(text) : ARRAY_FORM_LABEL " ~ " ARRAY_FORM_FEATURES;
	if (given && !(JB_ROOT_IS_OBJECT(given) && JB_ROOT_COUNT(given) == 0))
		spec->given = DatumGetJsonbP(datumCopy(PointerGetDatum(given), false, -1));
	spec->columns = columns;
	options_parse(&spec->options, spec->given, family, spec->array_form);
	if (spec->array_form && columns.count > 2)
		spec->options.weights = ARRAY_FORM_WEIGHT;
	formula_build(&spec->formula, spec->text, &columns, &spec->options);
	counts_adapt_options(&spec->formula, &spec->options);
	absorbed_adapt_options(&spec->formula, &spec->options);
	spec->options.fit.intercept = spec->formula.intercept;
	if (spec->options.weights && spec->options.weight_type == WEIGHTS_UNSTATED)
		spec->as_sampling =
			spec_create(family, text, options_with_sampling_weights(spec->given), columns);
	return spec;
}

/* Return the name of a function in the formula that needs all the rows in one place, or NULL. */
const char *
spec_function_needing_rows(const Spec *spec)
{
	for (int v = 0; v < spec->formula.npredictors; v++)
	{
		const Variable *variable = &spec->formula.variables[v];

		if (variable->smooth)
			return "s";
		if (variable->function && variable->function->needs_all_rows)
			return variable->function->function;
	}
	return NULL;
}

/*
 * Return the name of a formula function, sign or option that needs all the rows in one place, or
 * NULL if cross-products or passes over shards are enough.
 */
const char *
spec_needing_rows(const Spec *spec)
{
	const char *function = spec_function_needing_rows(spec);

	if (spec->formula.nabsorbed > 0)
		return "|";
	return function ? function : options_needing_rows(&spec->options);
}

/* Return a coder, in the current memory context, that reads all the variables of a training row. */
Coder *
spec_create_coder(const Spec *spec)
{
	Coder *coder = coder_create(spec->formula.variables, spec->formula.nvariables, &spec->options);

	coder->reader->weight = spec->formula.weight;
	return coder;
}

/* Do the rows' cross-products determine this fit, so that the rows need not be kept? */
bool
spec_can_condense(const Spec *spec)
{
	return spec->options.fit.family->least_squares && !spec_needing_rows(spec);
}
