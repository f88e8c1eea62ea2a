/*
 * site.h
 *	  One call of a training aggregate in a query: its arguments, parsed once for all its groups.
 */
#ifndef PGFIT_SITE_H
#define PGFIT_SITE_H

#include "fmgr.h"

#include "train/accumulator.h"

/* The state of a training aggregate. */
typedef struct Training
{
	const struct Setup *setup; /* how its rows are read; NULL until one tells */
	Accumulator accumulator;
} Training;

typedef struct SiteKind
{
	const Family *family; /* unless the options choose another */
	bool array_form;
	bool formula_is_utf8; /* a bytea, rather than text */

	/* If not NULL, this is called for each group when its spec has been set. */
	void (*start)(Training *training, FunctionCallInfo fcinfo);
} SiteKind;

extern Training *training_create(Size size, MemoryContext context, TimestampTz started);
extern Training *site_add_row(FunctionCallInfo fcinfo, const SiteKind *kind);

#endif
