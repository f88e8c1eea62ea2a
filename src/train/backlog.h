/*
 * backlog.h
 *	  Rows that are kept just as they were read, to be encoded later.
 */
#ifndef PGFIT_BACKLOG_H
#define PGFIT_BACKLOG_H

#include "formula/formula.h"
#include "rows/spool.h"

typedef struct Backlog Backlog;
typedef struct BacklogReader BacklogReader;

extern Backlog *backlog_create(Pool *pool, const Formula *formula, bool is_learned);
extern void backlog_add(Backlog *backlog, const Coder *coder);
extern int64 backlog_bytes(const Backlog *backlog);
extern void backlog_clear(Backlog *backlog);
extern BacklogReader *backlog_open(Backlog *backlog, Coder *coder);
extern bool backlog_next(BacklogReader *rows);

#endif
