/*
 * blas.h
 *	  The parts of OpenBLAS that the numerical core uses.
 *
 * Loading the library takes longer than most small queries, and scoring and most small fits have
 * no use for it.  So the host provides it on demand.
 */
#ifndef PGFIT_BLAS_H
#define PGFIT_BLAS_H

#include <cblas.h>
#include <stdbool.h>

typedef struct Blas
{
	/* If thread_safe is set, these three may be called within threads_run(). */
	__typeof__(cblas_dgemm) *dgemm;
	__typeof__(cblas_dsyrk) *dsyrk;
	__typeof__(cblas_dtrsm) *dtrsm;

	/* These are for the main thread, outside threads_run(). */
	__typeof__(cblas_dspmv) *dspmv;
	__typeof__(cblas_dnrm2) *dnrm2;

	/* OpenBLAS's serial build returns wrong numbers when two threads call it. */
	bool thread_safe;
} Blas;

/*
 * The host provides this, as it does the functions of host.h.  It raises an error if the library
 * cannot be loaded or has no room to work.  Otherwise the functions returned cannot fail and start
 * no threads.  That promise lasts until the caller next allocates memory, after which it must call
 * this again.
 */
extern const Blas *host_blas(void);

#endif
