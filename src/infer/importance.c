/*
 * importance.c
 *	  A model's parts, with their names and with how much each one matters.
 *
 * A part's importance is the standard deviation, over the training rows, of what it adds to the
 * score.  That takes the rows, so training computes it and the model stores it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/importance.h"

/*
 * Return a palloc'd table of the model's parts, in the order of their terms.  The model must have
 * been read whole.  If it has no estimates, the table is empty.
 */
PartTable
part_table(const Model *model)
{
	const Design *design = &model->design;
	Parts parts = model_has_estimates(model) ? design_parts(design) : (Parts){0};
	PartTable table = {parts.count, palloc(parts.count * sizeof(NamedPart))};

	Assert(model->terms);
	for (int i = 0; i < parts.count; i++)
	{
		const Effect *effect = &design->spec->formula.effects[parts.effects[i]];
		const Variable *first = &design->spec->formula.variables[effect->variables[0]];
		bool is_element = effect->order == 1 && first->kind == KIND_ARRAY;

		CHECK_FOR_INTERRUPTS();
		table.rows[i] =
			(NamedPart){.name = is_element ? model->terms[parts.items[i].first]
										   : effect_name(design, parts.effects[i]),
						.effect = effect,
						.effect_number = parts.effects[i],
						.terms = parts.items[i],
						.fit = model->parts ? model->parts[i] : (PartFit){NAN, NAN, NAN}};
	}
	return table;
}

/* Compare two numbers for a sort that puts the greatest first and NaN last. */
int
compare_descending(double a, double b)
{
	return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a < b) - (a > b);
}

static int
compare_parts(const void *left, const void *right)
{
	const NamedPart *a = left, *b = right;
	int order = compare_descending(a->fit.importance, b->fit.importance);

	return order ? order : a->terms.first - b->terms.first;
}

/* Put the most important parts first.  Those that tie stay in the order of their terms. */
void
sort_by_importance(PartTable *table)
{
	qsort(table->rows, table->nrows, sizeof(NamedPart), compare_parts);
}

/* Return part_table(), sorted by importance.  It is an error if the model does not record that. */
PartTable
importance_table(const Model *model)
{
	PartTable table = part_table(model);

	refuse_imported(model, "record of its variables' importance");
	if (table.nrows > 0 && !model->parts)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not record the importance of its variables"),
				errdetail("Models of format 1, which pgfit 0.1.0 wrote, do not."),
				errhint("Train it again."));
	sort_by_importance(&table);
	return table;
}
