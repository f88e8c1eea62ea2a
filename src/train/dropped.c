/*
 * dropped.c
 *	  Taking out of a model the absorbed levels that its fit dropped.
 *
 * Such a level has no effect to score with.  Once it is gone from the design, whatever uses the
 * model treats it as any other level that training never saw.
 */
#include "postgres.h"

#include "base/notices.h"
#include "model/diagnosis.h"
#include "train/dropped.h"

/*
 * Keep only those of a category's levels that have an effect.  Its terms start at "first", and
 * those that are kept move to "next" and on.
 */
static void
keep_estimated_levels(Model *model, Learned *learned, int first, int next)
{
	int count = 0;
	double total = 0;

	for (int level = 0; level < learned->nlevels; level++)
	{
		if (isnan(model->coef[first + level]))
			continue;
		model->coef[next + count] = model->coef[first + level];
		learned->levels[count] = learned->levels[level];
		if (learned->shares)
			total += learned->shares[count] = learned->shares[level];
		count++;
	}
	learned->nlevels = count;
	for (int level = 0; learned->shares && level < count; level++)
		learned->shares[level] /= total;
}

static void
notify(const Model *model, const Fit *fit)
{
	if (fit->nsingletons > 0 && notice_count(NOTICE_SINGLETONS, fit->nsingletons))
		notice_detail(NOTICE_SINGLETONS,
					  "A level fits its only row exactly, which says nothing about the terms.");
	if (fit->nperfect_rows > 0 && notice_count(NOTICE_PERFECT_ROWS, fit->nperfect_rows))
		notice_detail(NOTICE_PERFECT_ROWS,
					  psprintf("Within each such level, \"%s\" is %s.",
							   formula_label(&model->design.spec->formula)->name,
							   describe_bound(model_family(model))));
}

/*
 * Remove the dropped levels from a model that has just taken a fit's coefficients, and count their
 * rows as skipped.  The design's Learned are changed in place.
 */
void
leave_out_dropped(Model *model, const Fit *fit)
{
	Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	int next = design_unabsorbed_terms(design);

	for (int e = formula->neffects - formula->nabsorbed; e < formula->neffects; e++)
	{
		Learned *learned = &design->learned[formula->effects[e].variables[0]];

		keep_estimated_levels(model, learned, design->first_term[e], next);
		next += learned->nlevels;
	}
	terms_lay_out(design);

	model->nsingletons = fit->nsingletons;
	model->nperfect_rows = fit->nperfect_rows;
	model->n -= fit->nsingletons + fit->nperfect_rows;
	model->n_skipped += fit->nsingletons + fit->nperfect_rows;
	notify(model, fit);

	/* Totals.saturated_excess includes the singletons, and their share of it is not known. */
	if (formula->has_counts && formula->weight >= 0 && fit->nsingletons > 0)
		model->statistics.log_likelihood = NAN;
}
