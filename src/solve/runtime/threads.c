/*
 * threads.c
 *	  Fork and join, for short stretches of arithmetic.
 *
 * Helper threads work only inside threads_run(), which never calls the host.  So no error can
 * unwind past a working thread; the price is that callers must keep each run to some tens of
 * milliseconds, and check for interrupts in between.
 *
 * Starting a thread on a sleeping core can take a third as long as a whole pass.  So a helper
 * lingers for a moment, in case more work comes, and then ends by itself.  Meanwhile it reads
 * only its own entry in a static array, so the backend is free to raise errors and free memory.
 */
#include "solve/runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* The least work, in nanoseconds, that repays handing it to another thread. */
#define THREAD_TIME 2e5

/*
 * How long an idle helper waits for more work, in nanoseconds.  That bridges the gap between two
 * passes of a fit, and soon leaves an idle backend with one thread.  Without the wait, the
 * benchmark's census fits, which make many short passes, take about 15% longer.
 */
#define LINGER_TIME 5e5

/* Only the main thread sets HELPER_WORKING, and only the helper itself leaves that state. */
typedef enum HelperState
{
	HELPER_GONE,
	HELPER_WORKING,
	HELPER_LINGERING
} HelperState;

typedef struct Helper
{
	_Alignas(64) atomic_int state; /* on a cache line of its own, since it is polled */
	pthread_t thread;
	bool joinable; /* "thread" was started, and has not been joined */
} Helper;

/* By share.  The main thread does share 0, so the first entry is unused. */
static Helper helpers[MAX_THREADS];

/* The arguments of the current threads_run(), which are set before any helper is engaged. */
static ThreadTask run_task;
static void *run_argument;
static int run_shares;

static bool threads_running;

/*
 * How many threads to use for work that would take one thread about "cost" nanoseconds.  Inside a
 * task the answer is always 1, since runs cannot nest.
 */
int
threads_for(double cost)
{
	if (threads_running || cost < 2 * THREAD_TIME)
		return 1;
	return (int) LESSER(cost / THREAD_TIME, LESSER(host_thread_limit(), MAX_THREADS));
}

static double
nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return 1e9 * (double) now.tv_sec + (double) now.tv_nsec;
}

static bool
change_state(Helper *helper, int from, int to)
{
	return atomic_compare_exchange_strong(&helper->state, &from, to);
}

/* A helper's main function: do a share, wait a moment for another, and end if none comes. */
static void *
help(void *argument)
{
	Helper *helper = argument;

	do
	{
		double deadline;

		run_task(run_argument, (int) (helper - helpers), run_shares);
		atomic_store(&helper->state, HELPER_LINGERING);
		deadline = nanoseconds() + LINGER_TIME;
		while (atomic_load(&helper->state) == HELPER_LINGERING && nanoseconds() < deadline)
			sched_yield();
		change_state(helper, HELPER_LINGERING, HELPER_GONE);
	} while (atomic_load(&helper->state) == HELPER_WORKING);
	return NULL;
}

static void
join(Helper *helper)
{
	if (helper->joinable)
		pthread_join(helper->thread, NULL);
	helper->joinable = false;
}

/*
 * Set a helper to work, starting a thread if it is not lingering.  The thread starts with every
 * signal blocked, so the server's handlers only ever run on the main thread.  If no thread can be
 * started, the helper is left not joinable.
 */
static void
engage(Helper *helper)
{
	sigset_t all_signals;
	sigset_t saved_signals;

	if (change_state(helper, HELPER_LINGERING, HELPER_WORKING))
		return;
	join(helper);
	atomic_store(&helper->state, HELPER_WORKING);

	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &saved_signals);
	helper->joinable = pthread_create(&helper->thread, NULL, help, helper) == 0;
	pthread_sigmask(SIG_SETMASK, &saved_signals, NULL);
	if (!helper->joinable)
		atomic_store(&helper->state, HELPER_GONE);
}

/* End any lingering helpers, and wait until they have gone.  No run may be in progress. */
void
threads_dismiss(void)
{
	for (int i = 1; i < MAX_THREADS; i++)
	{
		if (helpers[i].joinable)
			change_state(&helpers[i], HELPER_LINGERING, HELPER_GONE);
		join(&helpers[i]);
	}
}

/*
 * Run each of the nshares shares of a task, and return when all are done.  The calling thread does
 * share 0, and any share for which no thread could be started, so the result never depends on that.
 */
void
threads_run(int nshares, ThreadTask task, void *argument)
{
	if (nshares == 1)
	{
		task(argument, 0, 1);
		return;
	}

	INVARIANT(!threads_running && nshares > 1 && nshares <= MAX_THREADS);
	threads_running = true;
	run_task = task;
	run_argument = argument;
	run_shares = nshares;
	for (int i = 1; i < nshares; i++)
		engage(&helpers[i]);
	task(argument, 0, nshares);
	for (int i = 1; i < nshares; i++)
	{
		if (!helpers[i].joinable)
			task(argument, i, nshares);
		while (atomic_load(&helpers[i].state) == HELPER_WORKING)
			sched_yield();
	}
	threads_running = false;
}

/*
 * Check for interrupts in code that may be part of a task.  While helpers are at work this does
 * nothing, since an error must not unwind past them.
 */
void
threads_check_interrupts(void)
{
	if (!threads_running)
		host_check_interrupts();
}
