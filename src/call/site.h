/*
 * site.h
 *	  One call of a training aggregate in a query: its arguments, parsed once for all its groups.
 */
#ifndef PGFIT_SITE_H
#define PGFIT_SITE_H

#include "fmgr.h"

#include "call/window.h"

/* The state of a training aggregate for one group. */
typedef struct Training
{
	const struct Setup *setup; /* how its rows are read; NULL until a row tells its columns */
	Accumulator accumulator;
	Window *window; /* NULL unless the aggregate is a window function */
} Training;

/* How one training aggregate differs from the others. */
typedef struct SiteKind
{
	const Family *family; /* to be fitted, unless the options choose another */
	bool array_form;	  /* it takes a label and an array, rather than a row and a formula */
	bool formula_is_utf8; /* the formula is a bytea in UTF-8, rather than text */

	/* If not NULL, this is called for each group when its spec has been set. */
	void (*start)(Training *training, FunctionCallInfo fcinfo);
} SiteKind;

extern Training *training_create(Size size, MemoryContext context, TimestampTz started);
extern Accumulator *training_accumulator(Training *training);
extern Training *site_add_row(FunctionCallInfo fcinfo, const SiteKind *kind);

#endif
