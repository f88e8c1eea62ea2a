/*
 * threads.c
 *	  Fork and join, for short stretches of arithmetic.
 *
 * The solvers' threads exist only inside threads_run(), which never calls the host.  So no error
 * can unwind past a running thread and none is left when a fit ends; the price is that callers
 * must keep each run to some tens of milliseconds, and check for interrupts in between.
 */
#include "solve/threads.h"

#include <cblas.h>
#include <signal.h>

/* The least work, in nanoseconds, that earns a thread. */
#define THREAD_TIME 2e5

typedef struct Share
{
	Thread thread;
	ThreadTask task;
	void *argument;
	int share;
	int nshares;
} Share;

/* Exported by OpenBLAS's threaded builds only. */
extern int blas_thread_shutdown_(void) __attribute__((weak));

static bool threads_running;

/* End the pool that OpenBLAS starts on loading: its threads would take the host's signals. */
void
threads_tame_blas(void)
{
	openblas_set_num_threads(1);
	if (blas_thread_shutdown_)
		blas_thread_shutdown_();
}

/* Start a thread that takes no signals.  Whether that worked is in thread->started. */
void
thread_start(Thread *thread, void *(*run)(void *), void *argument)
{
	sigset_t all_signals;
	sigset_t saved_signals;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &saved_signals);
	thread->started = pthread_create(&thread->id, NULL, run, argument) == 0;
	pthread_sigmask(SIG_SETMASK, &saved_signals, NULL);
}

void
thread_join(Thread *thread)
{
	if (thread->started)
		pthread_join(thread->id, NULL);
	thread->started = false;
}

/* How many threads to give work that takes one about so many nanoseconds. */
int
threads_for(double cost)
{
	/* OpenBLAS's serial build returns wrong numbers when two threads call it. */
	if (threads_running || cost < 2 * THREAD_TIME || openblas_get_parallel() == 0)
		return 1;
	return (int) LESSER(cost / THREAD_TIME, LESSER(host_thread_limit(), MAX_THREADS));
}

static void *
run_share(void *pointer)
{
	Share *share = pointer;

	share->task(share->argument, share->share, share->nshares);
	return NULL;
}

/* Run every share of a task.  One that gets no thread is run here, with the same result. */
void
threads_run(int nshares, ThreadTask task, void *argument)
{
	Share shares[MAX_THREADS];

	if (nshares == 1)
	{
		task(argument, 0, 1);
		return;
	}

	threads_running = true;
	for (int i = 1; i < nshares; i++)
	{
		shares[i] = (Share){.task = task, .argument = argument, .share = i, .nshares = nshares};
		thread_start(&shares[i].thread, run_share, &shares[i]);
	}
	task(argument, 0, nshares);
	for (int i = 1; i < nshares; i++)
	{
		if (!shares[i].thread.started)
			task(argument, i, nshares);
		thread_join(&shares[i].thread);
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
