/*
 * backlog.h
 *	  Rows that are kept just as they were read, to be encoded later.
 */
#ifndef PGFIT_BACKLOG_H
#define PGFIT_BACKLOG_H

#include "input/reader.h"
#include "rows/spool.h"

typedef void (*BacklogVisitor)(Reader *reader, void *argument);

extern void backlog_add(Spool *backlog, const Reader *reader);
extern void backlog_replay(Spool *backlog, Reader *reader, BacklogVisitor visit, void *argument);

#endif
