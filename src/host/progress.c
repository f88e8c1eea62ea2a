/*
 * progress.c
 *	  Notices from a fit that takes long.
 *
 * One clock serves the whole process, so the number of notices depends on the time taken and not
 * on the number of groups or aggregates.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "host/progress.h"
#include "solve/host.h"

static TimestampTz last_notice;
static TimestampTz fit_started;
static int64 fit_rows;

static bool
notice_is_due(TimestampTz started)
{
	TimestampTz now;

	if (pgfit_progress_interval == 0 || IsParallelWorker())
		return false;
	now = GetCurrentTimestamp();
	if (!TimestampDifferenceExceeds(Max(started, last_notice), now, pgfit_progress_interval))
		return false;
	last_notice = now;
	return true;
}

void
progress_reading(TimestampTz started, int64 nrows)
{
	if (notice_is_due(started))
		ereport(NOTICE, errmsg("reading: %lld rows so far", (long long) nrows));
}

void
progress_begin_fit(TimestampTz started, int64 nrows)
{
	fit_started = started;
	fit_rows = nrows;
}

void
host_progress(const char *phase, int iteration, double loss)
{
	if (notice_is_due(fit_started))
		ereport(NOTICE, errmsg("%s: %lld rows, iteration %d, loss %.9g", phase,
							   (long long) fit_rows, iteration, loss));
}
