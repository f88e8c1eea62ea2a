/*
 * row_counts.c
 *	  The rows that an evaluation measured and skipped, and their weights.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "evaluate/evaluation.h"
#include "evaluate/row_counts.h"

/* Does a row of this weight stand for that many equal rows?  So do the trials of two classes. */
static bool
is_count(const Scorer *scorer, double weight)
{
	const FitOptions *fit = &model_options(scorer->model)->fit;
	bool weights_count = scorer->reads_counts
							 ? family_has_classes(fit->family) && !fit->sampling_weights
							 : fit->frequency_weights;

	return weight == 1 ||
		   (weights_count && weight > 1 && weight < MAX_EXACT_COUNT && weight == floor(weight));
}

/*
 * Raise an error if only some rows had weights, as JSON objects may.  Taking the missing weights as
 * 1 would be a guess, since the others may be on any scale.
 */
static void
check_weights(const RowCounts *counts)
{
	if (counts->some_lack_weight && counts->some_have_weight)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("only some of the rows have the column of weights \"%s\"",
					   NameStr(counts->weight_column)),
				errhint("Give every row a weight, or remove the column to count each row once."));
}

/*
 * Add up and return the weight of the row that the scorer has read, for a model that was trained
 * with weights or counts.  A row without the column of weights weighs 1, and it is an error to mix
 * such rows with others.  This is the slow path of row_counts_measure().
 */
double
row_counts_weigh(RowCounts *counts, const Scorer *scorer)
{
	const Reader *reader = scorer->reader;
	double weight = 1;

	if (reader->has_weight)
	{
		weight = reader_weight(reader);
		Assert(weight > 0);
		counts->some_have_weight = true;
		counts->not_counts |= !is_count(scorer, weight);
	}
	else if (reader->weight_is_optional && !counts->some_lack_weight)
	{
		const char *name = model_options(scorer->model)->weights;

		memcpy(NameStr(counts->weight_column), name,
			   pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1));
		counts->some_lack_weight = true;
	}
	check_weights(counts);
	if (scorer->reads_counts)
	{
		Counts row = scorer->counts;

		counts->not_counts |=
			!is_count(scorer, counts_trials(row)) || row.successes != floor(row.successes);
		weight *= counts_trials(row);
	}
	if (reader->has_weight || scorer->reads_counts)
	{
		counts->weighted++;
		counts->weight = dd_add(counts->weight, dd_from(weight));
	}
	return weight;
}

/*
 * Count a row that cannot be measured.  "scorer" has read the row, or is NULL if nothing has.  As
 * in training, a row of weight 0 is not counted at all, and the weight of a skipped row need not be
 * valid.
 */
void
row_counts_skip(RowCounts *counts, const Scorer *scorer)
{
	double weight;

	if (!scorer)
	{
		counts->skipped++;
		return;
	}
	weight = scorer->reader->has_weight ? scorer->reader->numbers[scorer->reader->weight] : 1;
	if (scorer->reads_counts && !isnan(counts_trials(scorer->counts)))
		weight *= counts_trials(scorer->counts);
	counts->skipped += weight != 0;
	if (is_count(scorer, weight))
		counts->skipped_copies += weight - 1;
}

/* Add the counts of other rows.  It is an error if only some of all the rows had weights. */
void
row_counts_merge(RowCounts *counts, const RowCounts *other)
{
	counts->measured += other->measured;
	counts->skipped += other->skipped;
	counts->weighted += other->weighted;
	counts->weight = dd_add(counts->weight, other->weight);
	counts->skipped_copies += other->skipped_copies;
	counts->not_counts |= other->not_counts;
	counts->some_have_weight |= other->some_have_weight;
	if (other->some_lack_weight)
	{
		counts->some_lack_weight = true;
		counts->weight_column = other->weight_column;
	}
	check_weights(counts);
}

/* Return the counts to report for the rows so far. */
RowTotals
row_counts_totals(const RowCounts *counts)
{
	DD weight = dd_add(counts->weight, dd_from((double) (counts->measured - counts->weighted)));
	double skipped = (double) counts->skipped + counts->skipped_copies;

	if (counts->not_counts || Max(weight.hi, skipped) >= MAX_EXACT_COUNT)
		return (RowTotals){counts->measured, counts->skipped, weight, false};
	return (RowTotals){(int64) weight.hi, (int64) skipped, weight, true};
}
