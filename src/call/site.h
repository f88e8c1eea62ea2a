/*
 * site.h
 *	  One call of a training aggregate in a query: its arguments, parsed once for all its groups.
 */
#ifndef PGFIT_SITE_H
#define PGFIT_SITE_H

#include "fmgr.h"

#include "train/accumulator.h"

typedef struct SiteKind
{
	bool logistic;
	bool array_form;
	bool formula_is_utf8; /* a bytea, rather than text */

	/* If not NULL, called for each group when its spec has been set. */
	void (*start)(State *state, FunctionCallInfo fcinfo);
} SiteKind;

extern State *site_add_row(FunctionCallInfo fcinfo, const SiteKind *kind);

#endif
