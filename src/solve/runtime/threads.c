/*
 * threads.c
 *	  Fork and join, for short stretches of arithmetic.
 *
 * Helper threads work only inside threads_run(), which never calls the host.  So no error can
 * unwind past a working thread; the price is that callers must keep each run to some tens of
 * milliseconds, and check for interrupts in between.
 *
 * Starting a thread on a sleeping core can take a third as long as a whole pass.  So a helper
 * lingers for a moment, watching nothing but its own static slot, and then ends by itself.
 */
#include "solve/runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* The least work, in nanoseconds, that earns a thread. */
#define THREAD_TIME 2e5

#define LINGER_TIME 5e5

typedef enum HelperState
{
	HELPER_GONE,
	HELPER_WORKING,
	HELPER_LINGERING
} HelperState;

typedef struct Helper
{
	_Alignas(64) atomic_int state;
	pthread_t thread;
	bool joinable;
} Helper;

static Helper helpers[MAX_THREADS];

/* The current run. */
static ThreadTask run_task;
static void *run_argument;
static int run_shares;

static bool threads_running;

/* How many threads to give work that takes one about so many nanoseconds. */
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

static void *
help(void *slot)
{
	Helper *helper = slot;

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

/* Set a helper to work.  If no thread can be had for it, it is left not joinable. */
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

/* End the helpers now, rather than in a moment. */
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

/* Run every share of a task.  One that gets no thread is run here, with the same result. */
void
threads_run(int nshares, ThreadTask task, void *argument)
{
	if (nshares == 1)
	{
		task(argument, 0, 1);
		return;
	}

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

/* The interrupt check for code that may be running as a task. */
void
threads_check_interrupts(void)
{
	if (!threads_running)
		host_check_interrupts();
}
