/*
 * ordering.c
 *	  Putting what an encoder met in an order that does not depend on the order of the rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "encode/limits.h"
#include "encode/ordering.h"
#include "encode/smooth.h"
#include "encode/terms.h"

/* Return an array that gives the term of each of the encoder's features, or -1 if it has none. */
static int *
map_features(const Encoder *encoder, const Design *design)
{
	const Formula *formula = &design->spec->formula;
	int *term_of = palloc(Max(encoder->nfeatures, FIRST_STORED_FEATURE) * sizeof(int));
	int *levels = palloc(formula->npredictors * sizeof(int));
	int feature = FIRST_STORED_FEATURE;

	term_of[FEATURE_CONSTANT] = 0;
	term_of[FEATURE_RESPONSE] = -1;
	for (int i = 0; i < formula->nnumeric_effects && encoder->nfeatures > 0; i++)
	{
		int e = formula->effect_order[i];

		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
			term_of[feature++] = term;
	}
	for (int e = 0; e < formula->neffects && encoder->feature_shifts; e++)
	{
		for (int term = design->first_term[e];
			 formula->effects[e].smooth && term < design->first_term[e + 1]; term++)
			term_of[term + encoder->feature_shifts[e]] = term;
	}
	for (const Cell *cell = NULL; (cell = encoder_next_cell(encoder, cell)) != NULL;)
	{
		const Effect *effect = &formula->effects[cell->effect];
		const int *code = cell->codes;
		int width = (int) effect_width(design, effect);
		int term;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < effect->order; i++)
		{
			int v = effect->variables[i];

			if (formula->variables[v].categorical)
				levels[v] = design->learned[v].level_of_code[*code++];
		}
		term = cell_first_term(design, cell->effect, levels);
		for (int i = 0; i < width; i++)
			term_of[cell->first_feature + i] = term < 0 ? -1 : term + i;
	}
	return term_of;
}

/*
 * Fill in *ordering from what the encoder has learned so far: sort the levels and the classes,
 * number the terms, and map the features to them.  The result is in the current memory context, and
 * the encoder can go on taking rows.  Notices about the levels are counted only if "gives_notices"
 * is set.
 */
void
ordering_settle(Ordering *ordering, Encoder *encoder, bool gives_notices)
{
	const Formula *formula = &encoder->seen.spec->formula;
	Coder coder = {.gives_notices = gives_notices};

	for (int i = 0; i < formula->ncategorical; i++)
		check_numbers_as_text(&encoder->seen, &encoder->dictionary, formula->categorical[i],
							  gives_notices);
	encoder_conclude(encoder, &coder);
	*ordering = (Ordering){.design = {.spec = encoder->seen.spec,
									  .learned = coder.learned,
									  .grids = encoder->seen.grids}};
	if (!ordering->design.grids)
		grids_choose(&ordering->design);
	terms_lay_out(&ordering->design);
	ordering->term_of = map_features(encoder, &ordering->design);
	if (formula_label(formula)->categorical)
		classes_settle(&ordering->classes, &coder, formula->ninputs);
	else if (family_has_classes(encoder->seen.spec->options.fit.family))
		classes_of_counts(&ordering->classes, formula);
}
