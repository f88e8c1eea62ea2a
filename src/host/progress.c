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
#include "solve/runtime/host.h"

static TimestampTz last_notice;
static TimestampTz fit_started;
static int64 fit_rows;
static SearchPlace search_place;

/*
 * Has pgfit.progress_interval passed, both since "started" and since the last notice?  If so, the
 * caller must send one.  Parallel workers send none, since each has a clock of its own.
 */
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

/*
 * Report how many rows have been read, if a notice is due.  "started" is when the query began to
 * feed the aggregate.
 */
void
progress_reading(TimestampTz started, int64 nrows)
{
	if (notice_is_due(started))
		ereport(NOTICE, errmsg("reading: %lld rows so far", (long long) nrows));
}

/* Record the starting time and the number of rows that host_progress() uses for the next fit. */
void
progress_begin_fit(TimestampTz started, int64 nrows)
{
	fit_started = started;
	fit_rows = nrows;
	search_place = (SearchPlace){0};
}

/* Record the fold and the penalty that host_progress() is to name. */
void
host_search_progress(SearchPlace place)
{
	search_place = place;
}

/* Report the solver's latest iteration, if a notice is due.  The loss is per unit of weight. */
void
host_progress(const char *phase, int iteration, double loss)
{
	if (!notice_is_due(fit_started))
		return;
	if (search_place.fold > 0)
		ereport(
			NOTICE,
			errmsg("%s: %lld rows, fold %d of %d, penalty %d of %d (%g), iteration %d, loss %.9g",
				   phase, (long long) fit_rows, search_place.fold, search_place.nfolds,
				   search_place.point, search_place.npoints, search_place.penalty, iteration,
				   loss));
	else
		ereport(NOTICE, errmsg("%s: %lld rows, iteration %d, loss %.9g", phase,
							   (long long) fit_rows, iteration, loss));
}
