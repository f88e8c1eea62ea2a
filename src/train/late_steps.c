/*
 * late_steps.c
 *	  The transforms that are put off until they have seen all the rows.
 *
 * A mean to impute or the knots of a curve are known only after the last row.  Until then the rows
 * wait in a backlog, which is read once for the surveys, and once more to be encoded.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "train/late_steps.h"
#include "transform/survey.h"

/* A predictor whose values a transform wants to see in order. */
typedef struct Surveyed
{
	const Transform *transform;
	int variable;
	Survey *survey;
} Surveyed;

/*
 * Return the steps that are not applied as the rows arrive: the first that needs all the rows, and
 * those after it.  If "to_survey" is set, stop before the first that has a survey.
 */
List *
find_steps_put_off(const Formula *formula, bool to_survey)
{
	List *steps = NIL;
	ListCell *cell;

	foreach (cell, formula->steps)
	{
		Step *step = lfirst(cell);

		if (to_survey && step->transform->survey)
			break;
		if (steps != NIL || step->transform->needs_all_rows)
			steps = lappend(steps, step);
	}
	return steps;
}

/*
 * Show each transform that has a survey its predictors' values in the backlog.  The coder must have
 * been through encoder_conclude().  If "repeats" is set, a row counts as often as its weight says.
 */
void
survey_backlog(const Formula *formula, Backlog *backlog, Coder *coder, bool repeats)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit survey", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Surveyed *surveyed = palloc(formula->npredictors * sizeof(Surveyed));
	const List *earlier = find_steps_put_off(formula, true);
	int count = 0;
	ListCell *cell;

	foreach (cell, formula->steps)
	{
		const Step *step = lfirst(cell);

		for (int i = 0; i < step->count && step->transform->survey; i++)
			surveyed[count++] = (Surveyed){step->transform, step->predictors[i], survey_create()};
	}
	Assert(count <= formula->npredictors);
	if (count > 0)
	{
		BacklogReader *rows = backlog_open(backlog, coder);

		while (backlog_next(rows))
		{
			double repetitions = repeats ? reader_weight(coder->reader) : 1;

			apply_steps(earlier, coder);
			for (int i = 0; i < count; i++)
				survey_add(surveyed[i].survey, coder->reader->numbers[surveyed[i].variable],
						   repetitions);
		}
	}
	MemoryContextSwitchTo(caller);
	for (int i = 0; i < count; i++)
	{
		int v = surveyed[i].variable;

		survey_sort(surveyed[i].survey);
		surveyed[i].transform->survey(&formula->variables[v], &coder->learned[v],
									  surveyed[i].survey);
		store_clear(&surveyed[i].survey->ties->words);
	}
	MemoryContextDelete(scratch);
}
