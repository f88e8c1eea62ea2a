/*
 * export_smooth.c
 *	  The smooth effects of a model as SQL.
 *
 * Each is a few look-ups in constant tables, however many terms it has.
 */
#include "postgres.h"

#include "encode/smooth.h"
#include "input/sql_values.h"
#include "report/export_smooth.h"
#include "transform/categories.h"
#include "transform/sql_tables.h"

/*
 * Interpolate as the scorer does.  The tables are indexed by the number of knots that the value has
 * reached, and rise by 0 before the first knot and after the last.
 */
static char *
curve_sql(const PredictorSql *curve, const double *heights)
{
	const Learned *learned = curve->learned;
	const char *x = curve->values[0];
	const char *if_missing = sql_constant(learned->has_missing ? heights[learned->nknots] : 0);
	int count = learned->nknots + 1;
	double *bases = palloc((Size) 4 * count * sizeof(double));
	double *origins = bases + count, *spans = origins + count, *rises = spans + count;
	const char *reached = sql_bucket(x, learned->knots, learned->nknots);

	if (learned->nknots == 0)
		return psprintf("CASE WHEN %s IS NULL THEN %s ELSE 0 END", x, if_missing);
	for (int i = 0; i < count; i++)
	{
		int knot = Max(i - 1, 0);
		bool is_between = i > 0 && i < learned->nknots;

		bases[i] = heights[knot];
		origins[i] = learned->knots[knot];
		spans[i] = is_between ? learned->knots[i] - learned->knots[knot] : 1;
		rises[i] = is_between ? heights[i] - heights[knot] : 0;
	}
	return psprintf("COALESCE(%s + (%s - %s) / %s * %s, %s)", sql_table(bases, count, reached), x,
					sql_table(origins, count, reached), sql_table(spans, count, reached),
					sql_table(rises, count, reached), if_missing);
}

static char *
levels_sql(const PredictorSql *category, const double *heights)
{
	int count = category_count_slots(category);
	double *table = palloc(count * sizeof(double));

	for (int slot = 0; slot < count; slot++)
	{
		int position = category_slot_level(category, slot);

		table[slot] = position == NO_POSITION ? 0 : heights[position];
	}
	return sql_table(table, count, category_slot_sql(category));
}

/* Return the row's bin on one side of a pair, or the number of bins if it has none. */
static char *
bin_sql(const PredictorSql *predictor, const Bins *bins)
{
	const Learned *learned = predictor->learned;
	double *thresholds;

	if (predictor->variable->categorical)
	{
		int count = category_count_slots(predictor);
		int *table = palloc(count * sizeof(int));

		for (int slot = 0; slot < count; slot++)
		{
			int position = category_slot_level(predictor, slot);

			table[slot] = position == NO_POSITION ? bins->count : bins->of_position[position];
		}
		return sql_integer_table(table, count, category_slot_sql(predictor));
	}

	/* The bin after the ranges is that of a missing value or, if there is no such bin, none. */
	if (learned->nknots == 0)
		return psprintf("(%s IS NOT NULL)::integer * %d", predictor->values[0], bins->count);
	thresholds = palloc(bins->nranges * sizeof(double));
	for (int knot = 0; knot + 1 < learned->nknots; knot++)
	{
		if (bins->of_position[knot + 1] != bins->of_position[knot])
			thresholds[bins->of_position[knot]] = curve_halfway(learned, knot);
	}
	return psprintf("COALESCE(%s, %d)",
					sql_bucket(predictor->values[0], thresholds, bins->nranges - 1), bins->nranges);
}

/* The table has a row and a column of zeros more than the grid, for a side that has no bin. */
static char *
pair_sql(const PredictorSql *first, const PredictorSql *second, const Grid *grid,
		 const double *heights)
{
	int width = grid->sides[0].count;
	int count = (width + 1) * (grid->sides[1].count + 1);
	double *table = palloc0(count * sizeof(double));

	for (Size row = 0; row < (Size) grid->sides[1].count; row++)
		memcpy(table + row * (width + 1), heights + row * width, width * sizeof(double));
	return sql_table(table, count,
					 psprintf("%s + %d * %s", bin_sql(first, &grid->sides[0]), width + 1,
							  bin_sql(second, &grid->sides[1])));
}

/*
 * Return what a smooth effect adds to one score, as SQL in the current memory context.  It has the
 * scorer's bits.  "predictors" has each predictor's SQL after all its transforms.
 */
char *
smooth_effect_sql(const Model *model, int score, int effect_number, const PredictorSql *predictors)
{
	const Design *design = &model->design;
	const Effect *effect = &design->spec->formula.effects[effect_number];
	const PredictorSql *first = &predictors[effect->variables[0]];
	int count = design->first_term[effect_number + 1] - design->first_term[effect_number];
	double *heights = palloc(count * sizeof(double));

	for (int i = 0; i < count; i++)
		heights[i] = term_coefficient(model, score, design->first_term[effect_number] + i);
	if (effect->order == 2)
		return pair_sql(first, &predictors[effect->variables[1]], &design->grids[effect_number],
						heights);
	return first->variable->categorical ? levels_sql(first, heights) : curve_sql(first, heights);
}
