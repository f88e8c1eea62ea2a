/*
 * pgfit.c
 *	  Loading the extension.  docs/internals.md describes how its parts fit together.
 */
#include "postgres.h"

#include "access/htup.h"
#include "fmgr.h"

#include "server/compat.h"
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

/*
 * Minor releases such as 15.20 turned this macro into a function, so a library built with their
 * headers would not load in an earlier release, which lacks the symbol.  This definition does what
 * the macro did.  The dynamic linker searches the server first, so its own is used if it has one.
 */
#ifndef DatumGetHeapTupleHeader
__attribute__((weak, visibility("default"))) HeapTupleHeader
DatumGetHeapTupleHeader(Datum value)
{
	return (HeapTupleHeader) PG_DETOAST_DATUM(value);
}
#endif
