/*
 * cores.c
 *	  How many threads the numerical core may use.
 */
#include "postgres.h"

#include <sched.h>
#include <unistd.h>

#include "access/parallel.h"
#include "optimizer/cost.h"

#include "base/settings.h"
#include "host/cores.h"
#include "solve/runtime/host.h"

int cores_lent = 0;

/* The cores that this process may run on, which in a container may be fewer than the machine's. */
static int
count_cores(void)
{
#ifdef CPU_COUNT
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return CPU_COUNT(&allowed);
#endif
	return (int) Max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

/*
 * The most threads that may work at once, the calling one included.  Any user can lower this, but
 * only a superuser can raise pgfit.thread_limit.
 */
int
host_thread_limit(void)
{
	static int cores;
	int limit = Min(pgfit_thread_limit, max_parallel_workers_per_gather + 1);

	/* A parallel query has spent its share of the cores on workers. */
	if (IsParallelWorker())
		return 1;
	if (cores == 0)
		cores = count_cores();
	if (pgfit_max_threads > 0)
		limit = Min(limit, pgfit_max_threads);
	return Max(Min(limit, cores) - cores_lent, 1);
}
