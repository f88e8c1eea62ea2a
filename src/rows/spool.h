/*
 * spool.h
 *	  A stream of bytes that keeps to the memory budget, as rows do.
 */
#ifndef PGFIT_SPOOL_H
#define PGFIT_SPOOL_H

#include "rows/store.h"

typedef struct Spool
{
	RowStore words;
} Spool;

typedef struct SpoolReader SpoolReader;

extern Spool *spool_create(Pool *pool);
extern void spool_write(Spool *spool, const void *data, Size size);
extern SpoolReader *spool_open(Spool *spool);
extern bool spool_read(SpoolReader *reader, void *data, Size size);

#endif
