/*
 * totals.c
 *	  How many rows a group has used and skipped, and what they weigh.
 */
#include "postgres.h"

#include "base/notices.h"
#include "train/totals.h"

/*
 * As totals_add_row(), for a row of counts that has some trials.  "weight" is the row's own, which
 * does not include those.
 *
 * The solver sees only the product of the two, and takes it for the number of trials.  But the
 * log-likelihood is the weight times that of the true counts, so the difference is totalled here.
 */
void
totals_add_counts(Totals *totals, Counts counts, double weight, const Family *family)
{
	totals->nrows++;
	totals->weight += weight * counts_trials(counts);
	totals->class_weights[0] += weight * counts.failures;
	totals->class_weights[1] += weight * counts.successes;
	totals->has_fractional_weights |= weight != rint(weight);
	if (weight != 1 && family->saturated_counts)
		totals->saturated_excess +=
			weight * family->saturated_counts(counts.successes, counts.failures) -
			family->saturated_counts(weight * counts.successes, weight * counts.failures);
}

/* Return totals->nmissing, allocating it as zeros in the encoder's dictionary on first use. */
int64 *
totals_missing(Totals *totals, Encoder *encoder)
{
	if (!totals->nmissing)
		totals->nmissing = key_table_allocate(
			&encoder->dictionary.table, encoder->seen.spec->formula.nvariables * sizeof(int64));
	return totals->nmissing;
}

/*
 * Count the reader's row as skipped, and add one to the count of each variable that caused that:
 * one that is missing and is not imputed.
 */
void
totals_skip_row(Totals *totals, Encoder *encoder, const Reader *reader)
{
	const Spec *spec = encoder->seen.spec;
	int64 *nmissing = totals_missing(totals, encoder);

	totals->nskipped++;
	for (int v = 0; v < spec->formula.nvariables; v++)
		nmissing[v] +=
			reader->missing[v] && missing_rule(&spec->options, &spec->formula.variables[v],
											   v < spec->formula.npredictors) == NULLS_SKIP;
}

/* Return the variable that is missing in most of the skipped rows, or -1 if none is known to be. */
int
totals_most_missing(const Totals *totals, const Spec *spec)
{
	int most = 0;

	if (totals->nskipped == 0 || !totals->nmissing)
		return -1;
	for (int v = 1; v < spec->formula.nvariables; v++)
	{
		if (totals->nmissing[v] > totals->nmissing[most])
			most = v;
	}
	return most;
}

/*
 * Count the skipped rows towards the statement's notice, and name in it the column that is missing
 * most often.  The spec may be NULL if every row was a NULL record.
 */
void
totals_report_skipped(const Totals *totals, const Spec *spec)
{
	int most = totals_most_missing(totals, spec);

	if (totals->nskipped == 0 || !notice_count(NOTICE_SKIPPED_ROWS, totals->nskipped) || most < 0)
		return;
	notice_explain(
		NOTICE_SKIPPED_ROWS,
		psprintf("Column \"%s\" is missing most often.", spec->formula.variables[most].name),
		most < spec->formula.npredictors
			? "To use these rows, leave the column out, fill it in, or train with the option \"nulls\" set to \"impute\"."
			: "It is not a predictor, so it cannot be imputed. Fill it in, or filter these rows out.");
}
