/*
 * row_counts.c
 *	  The rows that an evaluation measured and skipped, and their weights.
 */
#include "postgres.h"

#include "evaluate/evaluation.h"
#include "evaluate/row_counts.h"

/* Does a row of this weight stand for that many equal rows? */
static bool
is_count(const Scorer *scorer, double weight)
{
	return weight == 1 || (model_options(scorer->model)->fit.frequency_weights && weight > 1 &&
						   weight < MAX_EXACT_COUNT && weight == floor(weight));
}

/*
 * Add up and return the weight of the row that the scorer has read, for a model that was trained
 * with weights.  A row without the column of weights weighs 1, and it is an error to mix such rows
 * with others.  This is the slow path of row_counts_measure().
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
		counts->weighted++;
		counts->weight = dd_add(counts->weight, dd_from(weight));
		counts->not_counts |= !is_count(scorer, weight);
	}
	else
		counts->lacked_weight = true;

	/*
	 * Some JSON objects may have the key and others not.  Taking the missing weights as 1 would be
	 * a guess, since the others may be on any scale.
	 */
	if (counts->lacked_weight && counts->weighted > 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("only some of the rows have the column of weights \"%s\"",
					   model_options(scorer->model)->weights),
				errhint("Give every row a weight, or remove the column to count each row once."));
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

	if (!scorer || !scorer->reader->has_weight)
	{
		counts->skipped++;
		return;
	}
	weight = scorer->reader->numbers[scorer->reader->weight];
	counts->skipped += weight != 0;
	if (is_count(scorer, weight))
		counts->skipped_copies += weight - 1;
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
