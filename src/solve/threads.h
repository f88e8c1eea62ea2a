/*
 * threads.h
 *	  Fork and join, for short stretches of arithmetic.
 */
#ifndef PGFIT_SOLVE_THREADS_H
#define PGFIT_SOLVE_THREADS_H

#include <pthread.h>

#include "solve/host.h"

#define MAX_THREADS 64

typedef struct Thread
{
	pthread_t id;
	bool started;
} Thread;

typedef void (*ThreadTask)(void *argument, int share, int nshares);

extern void threads_tame_blas(void);
extern void thread_start(Thread *thread, void *(*run)(void *), void *argument);
extern void thread_join(Thread *thread);
extern int threads_for(double cost);
extern void threads_run(int nshares, ThreadTask task, void *argument);
extern void threads_dismiss(void);
extern void threads_check_interrupts(void);

#endif
