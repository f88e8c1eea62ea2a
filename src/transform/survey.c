/*
 * survey.c
 *	  All of a predictor's training values, in ascending order.
 *
 * A sketch of the quantiles would depend on the order of the rows, and so on the plan.  A full sort
 * does not, and it keeps to the memory budget by spilling.  The values are sorted once, and kept as
 * a list of the distinct ones, which a transform may read as often as it needs.
 */
#include "postgres.h"

#include "transform/survey.h"

/* The state of survey_sort(): the run of equal keys that it has reached. */
typedef struct Run
{
	Survey *survey;
	int64 key;
	int64 count;
} Run;

/* Create an empty survey.  It and its temporary file go with the current memory context. */
Survey *
survey_create(void)
{
	Survey *survey = palloc0(sizeof(Survey));
	Pool *pool = pool_for(CurrentMemoryContext);

	keys_init(&survey->values, pool);
	survey->ties = spool_create(pool);
	return survey;
}

static void
end_run(Run *run)
{
	Tie tie = {number_of_key(run->key), run->count};

	if (run->count == 0)
		return;
	spool_write(run->survey->ties, &tie, sizeof(tie));
	if (run->survey->ndistinct == 0)
		run->survey->least = tie.value;
	run->survey->greatest = tie.value;
	run->survey->nrows += run->count;
	run->survey->ndistinct++;
	run->count = 0;
}

static void
count_ties(Keys keys, void *argument)
{
	Run *run = argument;

	for (int64 i = 0; i < keys.count; i++)
	{
		int64 key = keys.words[i * keys.width];

		if (key != run->key)
			end_run(run);
		run->key = key;
		run->count += (int64) keys_weight(keys, i);
	}
}

/* Sort the values that have been added, and list the distinct ones.  No more can be added. */
void
survey_sort(Survey *survey)
{
	Run run = {.survey = survey};

	keys_visit_sorted(&survey->values, count_ties, &run);
	end_run(&run);
	store_clear(&survey->values.store);
}
