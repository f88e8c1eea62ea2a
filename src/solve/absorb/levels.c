/*
 * levels.c
 *	  The levels that a fit eliminates, and the rows that they leave it.
 *
 * As in fixest, an absorbed level is dropped with its rows if they can tell nothing about the other
 * terms.  That is so if it has one row, which it fits exactly, or if its effect would be infinite,
 * as when all its counts are 0.  Dropping rows can do the same to other levels, so the survey is
 * repeated until it finds no more.
 *
 * The degrees of freedom follow fixest too.  The categories take one for each level, less one for
 * each category after the first, whether or not their levels are all connected.
 */
#include "solve/absorb/levels.h"

#include <string.h>

#include "solve/data/visit.h"
#include "solve/runtime/threads.h"

/*
 * A Tally has a flag for each separating direction that its rows have, and one for having a row
 * that stands for more than one observation.
 */
#define DIRECTION_FLAG(direction) (1 << ((direction) + 1))
#define DIRECTION_FLAGS 7
#define REPEATED_FLAG 8

/* About the nanoseconds that a survey takes for a row, and for each thread's tally of a level. */
#define ROW_COST 4
#define TALLY_COST 8

/* The totals of one thread's rows that remain. */
typedef struct RowTotals
{
	int64_t nrows;
	double weight;
	double log_weights;
	double successes;
	double failures;
	bool is_weighted;
} RowTotals;

typedef struct Survey
{
	Levels *levels;
	const FitOptions *options;
	double *class_weights;
	RowTotals totals[MAX_THREADS];
} Survey;

/* Sort the parts into the categories and the others, and number the others' terms. */
static void
divide_parts(Levels *levels, const FitData *data, uint8_t *category_of_term)
{
	Part *kept = ALLOCATE(Part, data->nparts);

	levels->data.parts = kept;
	levels->data.nparts = 0;
	levels->data.nterms = 1;
	for (const Part *part = data->parts; part < data->parts + data->nparts; part++)
	{
		if (part->is_eliminated)
		{
			levels->parts[levels->ncategories++] = part;
			memset(category_of_term + part->first, levels->ncategories, part->count);
		}
		else
		{
			kept[levels->data.nparts] = *part;
			kept[levels->data.nparts++].first = levels->data.nterms;
		}
		for (int term = part->first; term < part->first + part->count; term++)
			levels->kept_term_of[term] = part->is_eliminated ? -1 : levels->data.nterms++;
	}
}

/*
 * Divide the terms of a fit that has some eliminated parts.  Every term must have a feature.  The
 * arguments must outlast the result.
 */
Levels *
levels_create(const FitData *data, const LocalRows *rows)
{
	Levels *levels = ALLOCATE(Levels, 1);
	uint8_t *category_of_term = ALLOCATE(uint8_t, data->nterms);
	int *kept_term_of = ALLOCATE(int, rows->nfeatures);

	*levels = (Levels){.parts = ALLOCATE(const Part *, data->nparts),
					   .kept_term_of = ALLOCATE(int, data->nterms),
					   .term_of = rows->term_of,
					   .category_of = ALLOCATE(uint8_t, rows->nfeatures),
					   .rows = *rows,
					   .data = {.nrows = data->nrows,
								.weight = data->weight,
								.log_weights = data->log_weights,
								.saturated_excess = data->saturated_excess,
								.nclasses = data->nclasses,
								.class_weights = data->class_weights,
								.is_nested = data->is_nested}};
	divide_parts(levels, data, category_of_term);
	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		int term = rows->term_of[feature];

		kept_term_of[feature] = term < 0 ? -1 : levels->kept_term_of[term];
		levels->category_of[feature] = term < 0 ? 0 : category_of_term[term];
	}
	levels->rows.term_of = kept_term_of;
	levels->rows.nterms = levels->data.nterms;
	return levels;
}

static void
survey_span(const Span *span, int share, void *argument)
{
	Survey *survey = argument;
	const Levels levels = *survey->levels;
	const Family *family = survey->options->family;
	bool weights_repeat_rows = survey->options->weights_repeat_rows;
	const RowBlock block = *span->block;
	const double *record = block_record(span->block, span->first);
	Tally *tallies = levels.tallies[share];
	RowTotals totals = survey->totals[share];

	for (int i = 0; i < span->count; i++, record += block.stride)
	{
		const Feature *features = levels_of_record(span->block, record, levels.ncategories);
		double response = levels.rows.class_of ? levels.rows.class_of[(int) record[0]] : record[0];
		double weight = record_weight(&block, record);
		Tally flags = DIRECTION_FLAG(
			family->separating_direction ? family->separating_direction(response) : 0);

		if (levels_row_is_dropped(&levels, features))
			continue;
		if (weights_repeat_rows && weight > 1)
			flags |= REPEATED_FLAG;
		for (int j = 0; j < levels.ncategories; j++)
			tallies[features[j]] = (tallies[features[j]] + TALLY_ROW) | flags;
		totals.nrows++;
		totals.weight += weight;
		totals.is_weighted |= weight != 1;
		if (weight != 1)
			totals.log_weights += log(weight);
		if (levels.data.nclasses > 0)
		{
			totals.failures += weight * (1 - response);
			totals.successes += weight * response;
		}
	}
	survey->totals[share] = totals;
}

/* Tally and total the rows that remain, and return how many fewer they are than before. */
static int64_t
read_rows(Survey *survey)
{
	Levels *levels = survey->levels;
	FitData *data = &levels->data;
	int64_t before = data->nrows;

	memset(survey->totals, 0, sizeof(survey->totals));
	for (int share = 0; share < levels->nshares; share++)
		memset(levels->tallies[share], 0, levels->rows.nfeatures * sizeof(Tally));
	visit_in_shares(levels->rows.reader, levels->nshares, survey_span, survey);

	data->nrows = 0;
	data->weight = data->log_weights = survey->class_weights[0] = survey->class_weights[1] = 0;
	for (const RowTotals *part = survey->totals; part < survey->totals + levels->nshares; part++)
	{
		data->nrows += part->nrows;
		levels->is_weighted |= part->is_weighted;
		data->weight += part->weight;
		data->log_weights += part->log_weights;
		survey->class_weights[0] += part->failures;
		survey->class_weights[1] += part->successes;
	}
	return before - data->nrows;
}

/* A level's tally for all the threads' rows together. */
static inline Tally
whole_tally(const Levels *levels, int feature)
{
	Tally whole = 0;

	for (int share = 0; share < levels->nshares; share++)
	{
		Tally part = levels->tallies[share][feature];

		whole = (whole + part / TALLY_ROW * TALLY_ROW) | part % TALLY_ROW;
	}
	return whole;
}

static bool
is_perfect(Tally tally)
{
	return (tally & DIRECTION_FLAGS) == DIRECTION_FLAG(-1) ||
		   (tally & DIRECTION_FLAGS) == DIRECTION_FLAG(1);
}

static bool
is_singleton(Tally tally)
{
	return tally / TALLY_ROW == 1 && !(tally & REPEATED_FLAG);
}

/* Drop the levels that pass a test, and return whether there were any. */
static inline bool
drop_levels(Levels *levels, bool (*test)(Tally))
{
	bool found = false;

	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		if (!levels->category_of[feature] || !test(whole_tally(levels, feature)))
			continue;
		if (!levels->is_dropped)
			levels->is_dropped = ALLOCATE(bool, levels->rows.nfeatures);
		levels->is_dropped[feature] = found = true;
	}
	return found;
}

/* Count the degrees of freedom.  A level whose rows have all gone with others' is dropped too. */
static void
count_df(Levels *levels, const FitOptions *options)
{
	int *counts = ALLOCATE(int, levels->ncategories + 1);
	const bool *is_nested = levels->data.is_nested;

	if (fit_is_clustered(options) && !is_nested)
		is_nested = levels_find_nested(levels, options->ncluster_columns);
	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		bool has_rows = whole_tally(levels, feature) != 0;

		counts[levels->category_of[feature]] += has_rows;
		if (levels->is_dropped)
			levels->is_dropped[feature] = levels->category_of[feature] && !has_rows;
	}
	levels->data.absorbed_df = levels->data.robust_df = 1;
	for (int category = 1; category <= levels->ncategories; category++)
	{
		levels->data.absorbed_df += counts[category] - 1;
		if (!is_nested || !is_nested[category - 1])
			levels->data.robust_df += counts[category] - 1;
	}
}

/*
 * For absorbed levels: drop those that must go, and describe the rows that remain in levels->data.
 */
void
levels_survey(Levels *levels, const FitOptions *options)
{
	double cost = ROW_COST * (double) levels->data.nrows;
	Survey survey = {.levels = levels, .options = options, .class_weights = ALLOCATE(double, 2)};

	levels->nshares =
		(int) LESSER(threads_for(cost), 1 + cost / (TALLY_COST * levels->rows.nfeatures));
	levels->tallies = ALLOCATE(Tally *, levels->nshares);
	for (int share = 0; share < levels->nshares; share++)
		levels->tallies[share] = ALLOCATE(Tally, levels->rows.nfeatures);
	levels->data.class_weights = survey.class_weights;
	read_rows(&survey);
	for (;;)
	{
		if (drop_levels(levels, is_singleton))
			levels->nsingletons += read_rows(&survey);
		else if (drop_levels(levels, is_perfect))
			levels->nperfect_rows += read_rows(&survey);
		else
			break;
	}
	count_df(levels, options);
}
