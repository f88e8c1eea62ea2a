/*
 * progress.h
 *	  Notices from a fit that takes long.
 */
#ifndef PGFIT_PROGRESS_H
#define PGFIT_PROGRESS_H

#include "datatype/timestamp.h"

extern void progress_reading(TimestampTz started, int64 nrows);
extern void progress_begin_fit(TimestampTz started, int64 nrows);

#endif
