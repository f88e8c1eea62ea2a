/*
 * threads.h
 *	  Fork and join, for short stretches of arithmetic.
 */
#ifndef PGFIT_SOLVE_THREADS_H
#define PGFIT_SOLVE_THREADS_H

#include "solve/runtime/host.h"

/* The size of the static array of helpers.  The host usually sets a lower limit. */
#define MAX_THREADS 64

/* Does part number "share" of nshares.  It may not call the host. */
typedef void (*ThreadTask)(void *argument, int share, int nshares);

extern int threads_for(double cost);
extern void threads_run(int nshares, ThreadTask task, void *argument);
extern void threads_dismiss(void);
extern void threads_check_interrupts(void);

#endif
