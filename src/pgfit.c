/*
 * pgfit.c
 *	  Loading the extension.  docs/internals.md describes how its parts fit together.
 */
#include "postgres.h"

#include "fmgr.h"

#include "server/executor.h"
#include "server/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
	executor_install();
}
