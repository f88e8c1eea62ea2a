/*
 * host.h
 *	  What the numerical core asks of the program that embeds it.
 *
 * Any of these may leave by longjmp, so the core holds nothing but host memory, and calls them
 * only while none of its threads runs.  The host reclaims whatever a fit leaves allocated.
 */
#ifndef PGFIT_SOLVE_HOST_H
#define PGFIT_SOLVE_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns zeroed memory of any size.  It raises an error rather than return NULL. */
extern void *host_alloc(size_t size);
extern void host_free(void *pointer);

/* Raises an error if the user has cancelled.  Call it at least every few tens of milliseconds. */
extern void host_check_interrupts(void);

/* The most threads that may work at once, the calling one included. */
extern int host_thread_limit(void);

/* Called after each iteration; loss is per unit of weight. */
extern void host_progress(const char *phase, int iteration, double loss);

/* Where cross-validation has got to, counting from 1.  The fold is 0 once it is over. */
typedef struct SearchPlace
{
	int fold;
	int nfolds;
	int point;
	int npoints;
	double penalty;
} SearchPlace;

/* Called before each of the fits of cross-validation, and after the last. */
extern void host_search_progress(SearchPlace place);

/*
 * The core's counterpart of the server's Assert(), which it cannot include.  It is on in the unit
 * tests, under the fuzzer, and when building for a server that has assertions.
 */
#ifdef CHECK_INVARIANTS
#include <assert.h>
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void) 0)
#endif

/* A zeroed array of "count" elements. */
#define ALLOCATE(type, count) ((type *) host_alloc(sizeof(type) * (size_t) (count)))

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

#endif
