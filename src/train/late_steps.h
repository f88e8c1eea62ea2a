/*
 * late_steps.h
 *	  The transforms that are put off until they have seen all the rows.
 */
#ifndef PGFIT_LATE_STEPS_H
#define PGFIT_LATE_STEPS_H

#include "train/backlog.h"

extern List *find_steps_put_off(const Formula *formula, bool to_survey);
extern void survey_backlog(const Formula *formula, Backlog *backlog, Coder *coder, bool repeats);

static inline void
apply_steps(const List *steps, Coder *coder)
{
	ListCell *cell;

	foreach (cell, steps)
	{
		const Step *step = lfirst(cell);

		step->transform->apply(coder, step);
	}
}

#endif
