/*
 * pgfit.c
 *	  Loading the extension.  docs/internals.md describes how its parts fit together.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "fmgr.h"

#include "base/compat.h"
#include "base/settings.h"
#include "plan/executor.h"
#include "plan/model_join.h"
#include "plan/row_paths.h"
#include "scan/planner.h"
#include "scan/run.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
PGDLLEXPORT void pgfit_scan_worker(dsm_segment *segment, shm_toc *toc);

void
_PG_init(void)
{
	settings_define();
	executor_install();
	model_join_install();
	planner_install();
	row_paths_install();
}

/* The server starts a fit node's parallel workers here. */
void
pgfit_scan_worker(dsm_segment *segment, shm_toc *toc)
{
	run_worker(segment, toc);
}

/*
 * Minor releases such as 15.20 give composite values a version, and their macros and inline
 * functions call functions that earlier releases lack.  A library built with their headers would
 * not load in an earlier release, so these stand-ins do what such a release did.  The dynamic
 * linker searches the server first, so its own functions are used if it has them.
 */
#if defined(VersionedDatumOffsetNumber) && defined(__ELF__)
#define STAND_IN __attribute__((weak, visibility("default")))

STAND_IN HeapTupleHeader
DatumGetHeapTupleHeader(Datum value)
{
	return (HeapTupleHeader) PG_DETOAST_DATUM(value);
}

/* heap_getattr() calls this.  An earlier release has no version to compare a value's with. */
STAND_IN void
heap_datum_check(HeapTupleHeader value, TupleDesc descriptor)
{
}
#endif
