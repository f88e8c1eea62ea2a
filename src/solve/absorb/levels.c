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

/* What the rows that remain show about a level. */
typedef struct Tally
{
	float observations; /* only whether it is above 1 matters */
	uint8_t directions; /* a bit for each separating direction that its rows have */
} Tally;

#define DIRECTION_BIT(direction) (1 << ((direction) + 1))

typedef struct Survey
{
	Levels *levels;
	const FitOptions *options;
	Tally *tallies; /* by feature */
	bool is_first;	/* this is the first reading of the rows */
	double *class_weights;

	/* For clusters: each level's last keys, and a bit for each column in which it has had two. */
	uint64_t *keys;
	uint8_t *crossed_columns;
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
								.class_weights = data->class_weights}};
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

static inline bool
has_dropped_level(const Levels *levels, const Entries *entries)
{
	for (int j = 0; levels->is_dropped && j < entries->nones; j++)
	{
		if (levels->is_dropped[entries->ones[j]])
			return true;
	}
	return false;
}

static inline void
note_clusters(Survey *survey, Feature feature, const RowBlock *block, const double *record)
{
	uint64_t *keys = survey->keys + (size_t) feature * block->nkeys;
	bool is_first = survey->tallies[feature].directions == 0;
	int crossed = survey->crossed_columns[feature];

	for (int k = 0; k < block->nkeys; k++)
	{
		uint64_t key = record_key(block, record, k);

		crossed |= (keys[k] != key) << k;
		keys[k] = key;
	}
	survey->crossed_columns[feature] = is_first ? 0 : (uint8_t) crossed;
}

static void
survey_block(const RowBlock *block, void *argument)
{
	Survey *survey = argument;
	Levels *levels = survey->levels;
	const Family *family = survey->options->family;
	const double *record = block_record(block, 0);
	double total = 0;

	for (uint32_t i = 0; i < block->nrows; i++, record += block->stride)
	{
		Entries entries = record_entries(block, record);
		double response =
			levels->rows.class_of ? levels->rows.class_of[(int) record[0]] : record[0];
		double weight = record_weight(block, record);
		float observations = survey->options->weights_repeat_rows ? (float) LESSER(weight, 2) : 1;
		int bit = DIRECTION_BIT(
			family->separating_direction ? family->separating_direction(response) : 0);

		if (has_dropped_level(levels, &entries))
			continue;
		for (const Feature *one = entries.ones; one < entries.ones + entries.nones; one++)
		{
			if (survey->keys)
				note_clusters(survey, *one, block, record);
			survey->tallies[*one].observations += observations;
			survey->tallies[*one].directions |= bit;
			levels->nrows[*one] += survey->is_first;
		}
		levels->data.nrows++;
		total += weight;
		if (block->weight_at)
			levels->data.log_weights += log(weight);
		if (levels->data.nclasses > 0)
		{
			survey->class_weights[0] += weight * (1 - response);
			survey->class_weights[1] += weight * response;
		}
	}
	levels->data.weight += total;
}

/* Total the rows that remain, and return how many fewer they are than before. */
static int64_t
read_rows(Survey *survey)
{
	Levels *levels = survey->levels;
	int64_t before = levels->data.nrows;

	memset(survey->tallies, 0, levels->rows.nfeatures * sizeof(Tally));
	levels->data.nrows = 0;
	levels->data.weight = levels->data.log_weights = 0;
	survey->class_weights[0] = survey->class_weights[1] = 0;
	visit_blocks(levels->rows.reader, survey_block, survey);
	survey->is_first = false;
	return before - levels->data.nrows;
}

static bool
is_perfect(Tally tally)
{
	return tally.directions == DIRECTION_BIT(-1) || tally.directions == DIRECTION_BIT(1);
}

static bool
is_singleton(Tally tally)
{
	return tally.directions != 0 && tally.observations <= 1;
}

/* Drop the levels that pass a test, and return whether there were any. */
static bool
drop_levels(Survey *survey, bool (*test)(Tally))
{
	Levels *levels = survey->levels;
	bool found = false;

	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		if (!levels->category_of[feature] || !test(survey->tallies[feature]))
			continue;
		if (!levels->is_dropped)
			levels->is_dropped = ALLOCATE(bool, levels->rows.nfeatures);
		levels->is_dropped[feature] = found = true;
	}
	return found;
}

/* Count the degrees of freedom.  A level whose rows have all gone with others' is dropped too. */
static void
count_df(Survey *survey)
{
	Levels *levels = survey->levels;
	int *counts = ALLOCATE(int, levels->ncategories + 1);
	int *crossed = ALLOCATE(int, levels->ncategories + 1);

	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		bool has_rows = survey->tallies[feature].directions != 0;

		counts[levels->category_of[feature]] += has_rows;
		if (survey->keys && has_rows)
			crossed[levels->category_of[feature]] |= survey->crossed_columns[feature];
		if (levels->is_dropped)
			levels->is_dropped[feature] = levels->category_of[feature] && !has_rows;
	}
	levels->data.absorbed_df = 1;
	for (int category = 1; category <= levels->ncategories; category++)
	{
		levels->data.absorbed_df += counts[category] - 1;

		/* A category is nested if there is any cluster column that none of its levels crosses. */
		if (survey->keys && crossed[category] != (1 << survey->options->ncluster_columns) - 1)
			levels->data.nested_df += counts[category] - 1;
	}
}

/*
 * For absorbed levels: drop those that must go, and describe the rows that remain in levels->data.
 */
void
levels_survey(Levels *levels, const FitOptions *options)
{
	int nfeatures = levels->rows.nfeatures;
	Survey survey = {.levels = levels,
					 .options = options,
					 .tallies = ALLOCATE(Tally, nfeatures),
					 .is_first = true,
					 .class_weights = ALLOCATE(double, 2),
					 .keys = options->clustered ? ALLOCATE(uint64_t, (size_t) nfeatures *
																		 options->ncluster_columns)
												: NULL,
					 .crossed_columns = options->clustered ? ALLOCATE(uint8_t, nfeatures) : NULL};

	levels->nrows = ALLOCATE(int64_t, nfeatures);
	levels->data.class_weights = survey.class_weights;
	read_rows(&survey);
	for (;;)
	{
		if (drop_levels(&survey, is_singleton))
			levels->nsingletons += read_rows(&survey);
		else if (drop_levels(&survey, is_perfect))
			levels->nperfect_rows += read_rows(&survey);
		else
			break;
	}
	count_df(&survey);
	host_free(survey.tallies);
}
