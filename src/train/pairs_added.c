/*
 * pairs_added.c
 *	  A copy of a group's stored rows that has the terms of more pairs.
 *
 * A stored row already shows its position in each smooth predictor, so its cell in a new pair
 * follows from that, without going back to the columns.
 */
#include "postgres.h"

#include "encode/smooth.h"
#include "train/accumulator.h"

/* The smooth predictor and the position that a feature stands for. */
typedef struct Origin
{
	int variable; /* for any other feature, the number of predictors */
	int position;
} Origin;

typedef struct Copier
{
	const Encoder *encoder; /* the copy's */
	RowStore *store;		/* likewise */
	int first_pair;			/* the first of the new effects */
	Origin *origins;		/* by feature */
	int *positions;			/* the row's, by Origin.variable */
	Feature *ones;			/* the row's, and then those that it gains */
} Copier;

static Origin *
trace_features(const Encoder *encoder, const Ordering *ordering)
{
	const Design *design = &ordering->design;
	const Formula *formula = &design->spec->formula;
	Origin *origins = palloc(encoder->nfeatures * sizeof(Origin));

	for (int feature = 0; feature < encoder->nfeatures; feature++)
		origins[feature] = (Origin){formula->npredictors, 0};
	for (int e = 0; e < formula->neffects; e++)
	{
		if (!formula->effects[e].smooth || formula->effects[e].order > 1)
			continue;
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
			origins[term + encoder->feature_shifts[e]] =
				(Origin){formula->effects[e].variables[0], term - design->first_term[e]};
	}
	return origins;
}

static inline void
note_position(Copier *copier, Feature feature)
{
	copier->positions[copier->origins[feature].variable] = copier->origins[feature].position;
}

static bool
have_same_layout(const RowBlock *a, const RowBlock *b)
{
	return a->ndense == b->ndense &&
		   memcmp(a->dense_features, b->dense_features, a->ndense * sizeof(Feature)) == 0;
}

static void
copy_row(const RowBlock *block, const Row *original, void *argument)
{
	Copier *copier = argument;
	const Design *design = &copier->encoder->seen;
	const Formula *formula = &design->spec->formula;
	RowStore *store = copier->store;
	Row row = *original;

	/* A row between two knots has an entry for each, in order, so a tie goes to the later. */
	for (int i = 0; i < row.entries.nvalued; i++)
	{
		if (row.entries.values[i] >= HALFWAY)
			note_position(copier, row.entries.valued[i]);
	}
	for (int i = 0; i < row.entries.nones; i++)
		note_position(copier, copier->ones[i] = row.entries.ones[i]);
	row.entries.ones = copier->ones;
	for (int e = copier->first_pair; e < formula->neffects; e++)
	{
		const int *variables = formula->effects[e].variables;

		copier->ones[row.entries.nones++] =
			(Feature) (design->first_term[e] + copier->encoder->feature_shifts[e] +
					   grid_cell(&design->grids[e], copier->positions[variables[0]],
								 copier->positions[variables[1]]));
	}
	if (!store->open || !have_same_layout(store->open, block) || !store_append(store, &row))
		store_append_to_new_block(store, &(Layout){block->dense_features, block->ndense, true},
								  &row);
}

/*
 * Return a complete accumulator, in the current memory context, that has the rows of "complete" and
 * these pairs after its other effects.  The other terms keep the numbers that "ordering" gives
 * them.  Each variable must have an s() of its own that has terms.  It is an error if the pairs
 * take the model past pgfit.max_terms.
 *
 * If "complete" was itself returned by this function, its rows are released.
 */
Accumulator *
accumulator_with_pairs(Accumulator *complete, const Ordering *ordering, const int (*variables)[2],
					   const Grid *grids, int count)
{
	const Formula *formula = &complete->spec->formula;
	Accumulator *accumulator = accumulator_create(CurrentMemoryContext, complete->started);
	Encoder *encoder = encoder_with_pairs(complete->encoder, variables, grids, count);
	Copier copier = {.encoder = encoder,
					 .store = &accumulator->rows.store,
					 .first_pair = formula->neffects,
					 .origins = trace_features(complete->encoder, ordering),
					 .positions = palloc0((formula->npredictors + 1) * sizeof(int)),
					 .ones = palloc(encoder->nfeatures * sizeof(Feature))};

	Assert(!complete->backlog && complete->rows.store.nrows > 0);
	accumulator->spec = encoder->seen.spec;
	accumulator->encoder = encoder;
	accumulator->totals = complete->totals;
	accumulator->has_added_pairs = true;
	packer_init(&accumulator->rows, accumulator->pool, complete->rows.store.fields,
				encoder->nnumbers, true);
	store_visit(&complete->rows.store, copy_row, &copier);
	if (complete->has_added_pairs)
		store_clear(&complete->rows.store);
	return accumulator;
}
