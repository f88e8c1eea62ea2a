/*
 * threads.c
 *	  Fork and join, for short stretches of arithmetic.
 *
 * Threads exist only inside threads_run(), which never calls the host.  So no error can unwind
 * past a running thread and none is left when a fit ends; the price is that callers must keep
 * each run to some tens of milliseconds, and check for interrupts in between.
 */
#include "solve/threads.h"

#include <cblas.h>
#include <pthread.h>
#include <signal.h>

typedef struct Share
{
	pthread_t thread;
	bool started;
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
	sigset_t all_signals;
	sigset_t saved_signals;

	/* OpenBLAS's serial build returns wrong numbers when two threads call it. */
	if (nshares == 1 || openblas_get_parallel() == 0)
	{
		for (int i = 0; i < nshares; i++)
			task(argument, i, nshares);
		return;
	}

	threads_running = true;
	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &saved_signals);
	for (int i = 1; i < nshares; i++)
	{
		shares[i] = (Share){.task = task, .argument = argument, .share = i, .nshares = nshares};
		shares[i].started = pthread_create(&shares[i].thread, NULL, run_share, &shares[i]) == 0;
	}
	pthread_sigmask(SIG_SETMASK, &saved_signals, NULL);

	task(argument, 0, nshares);
	for (int i = 1; i < nshares; i++)
	{
		if (shares[i].started)
			pthread_join(shares[i].thread, NULL);
		else
			task(argument, i, nshares);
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
