/*
 * pgfit.c
 *	  Loading the extension.  docs/internals.md describes how its parts fit together.
 */
#include "postgres.h"

#include "fmgr.h"

#include "server/notices.h"
#include "server/settings.h"
#include "solve/threads.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	threads_tame_blas();
	settings_define();
	notices_install();
}
