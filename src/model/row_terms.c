/*
 * row_terms.c
 *	  The row that a scorer last read, as a row of the design matrix.
 */
#include "postgres.h"

#include "encode/smooth.h"
#include "model/scorer.h"
#include "transform/sets.h"

typedef struct TermCollector
{
	RowTerms terms;
	int capacity;
	const double *values; /* those of the effect whose cells are being visited */
	int width;
} TermCollector;

static void
add_term(TermCollector *collector, int term, double value)
{
	RowTerms *terms = &collector->terms;

	if (terms->count == collector->capacity)
	{
		collector->capacity *= 2;
		terms->items = repalloc(terms->items, collector->capacity * sizeof(TermValue));
	}
	terms->items[terms->count++] = (TermValue){term, value};
}

static void
add_cell(int first, double share, void *argument)
{
	TermCollector *collector = argument;

	for (int i = 0; i < collector->width; i++)
		add_term(collector, first + i, share * collector->values[i]);
}

static void
add_smooth_terms(TermCollector *collector, SmoothPlace place)
{
	if (place.term >= 0)
		add_term(collector, place.term, 1 - place.fraction);
	if (place.fraction > 0)
		add_term(collector, place.term + 1, place.fraction);
}

static void
add_members(TermCollector *collector, const Scorer *scorer, int e)
{
	int *levels;
	int count = set_find_levels(scorer->coder, scorer->formula->effects[e].variables[0], &levels);

	for (int i = 0; i < count; i++)
		add_term(collector, scorer->model->design.first_term[e] + levels[i], 1);
	pfree(levels);
}

static int
compare_terms(const void *a, const void *b)
{
	return ((const TermValue *) a)->term - ((const TermValue *) b)->term;
}

/* Return the terms of the row last read, in no particular order. */
static RowTerms
collect_terms(const Scorer *scorer)
{
	const Design *design = &scorer->model->design;
	const Formula *formula = scorer->formula;
	TermCollector collector = {.capacity = 1 + 2 * scorer->nvalues, .values = scorer->values};

	collector.terms.items = palloc(collector.capacity * sizeof(TermValue));
	add_term(&collector, 0, 1);
	for (int i = 0; i < formula->neffects; i++)
	{
		int e = formula->effect_order[i];

		collector.width = (int) effect_width(design, &formula->effects[e]);
		if (formula->effects[e].smooth)
			add_smooth_terms(&collector, smooth_place(design, scorer->coder, e));
		else if (effect_is_set(formula, &formula->effects[e]))
			add_members(&collector, scorer, e);
		else
			cells_visit(design, e, scorer->coder->levels, add_cell, &collector);
		collector.values += collector.width;
	}
	return collector.terms;
}

/*
 * List the row's terms in order, starting with the constant 1, in a palloc'd array.  A number's
 * term is listed even if it is 0.  The cost does not depend on how many other terms the model has.
 */
RowTerms
scorer_terms(const Scorer *scorer)
{
	RowTerms terms = collect_terms(scorer);

	qsort(terms.items, terms.count, sizeof(TermValue), compare_terms);
	return terms;
}

/*
 * Write the row into "by_term", which must have room for all the design's terms.  Also return the
 * list of scorer_terms(), though in no particular order.
 */
RowTerms
scorer_spread_terms(const Scorer *scorer, double *by_term)
{
	RowTerms terms = collect_terms(scorer);

	memset(by_term, 0, scorer->model->design.nterms * sizeof(double));
	for (int i = 0; i < terms.count; i++)
		by_term[terms.items[i].term] = terms.items[i].value;
	return terms;
}

/* Likewise, without the list. */
void
scorer_term_values(const Scorer *scorer, double *by_term)
{
	/* Without categories or s(), the row's values are already its terms. */
	if (scorer->formula->nnumeric_effects == scorer->formula->neffects)
	{
		by_term[0] = 1;
		memcpy(by_term + 1, scorer->values, scorer->nvalues * sizeof(double));
	}
	else
		pfree(scorer_spread_terms(scorer, by_term).items);
}
