/*
 * snapshot.h
 *	  The values that a reader holds, as bytes that refer to nothing else.
 */
#ifndef PGFIT_SNAPSHOT_H
#define PGFIT_SNAPSHOT_H

#include "lib/stringinfo.h"

#include "input/sheet.h"

extern void snapshot_take(StringInfo snapshot, const Reader *reader);
extern const void *snapshot_restore(const void *snapshot, Reader *reader);
extern void snapshot_take_sheet(StringInfo snapshot, const Sheet *sheet);
extern const void *snapshot_restore_sheet(const void *snapshot, Sheet *sheet);

#endif
