/*
 * openblas.c
 *	  Loading OpenBLAS when a fit first needs it.
 */
#include "postgres.h"

#include <dlfcn.h>

#include "solve/blas.h"

#ifndef BLAS_LIBRARY
#define BLAS_LIBRARY "libopenblas.so.0"
#endif

#define THREADS_VARIABLE "OPENBLAS_NUM_THREADS"

#define FIND(library, name) ((__typeof__(name) *) require(dlsym(library, #name)))

static void *
require(void *found)
{
	if (!found)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
				errmsg("could not load library \"%s\": %s", BLAS_LIBRARY, dlerror()),
				errhint("Install OpenBLAS on the server."));
	return found;
}

/* Left alone, it would start a thread for each core, and those would take the server's signals. */
static void *
open_without_threads(void)
{
	const char *setting = getenv(THREADS_VARIABLE);
	char *saved = setting ? pstrdup(setting) : NULL;
	void *library;

	if (setenv(THREADS_VARIABLE, "1", true) != 0)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	library = dlopen(BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	if (saved)
		setenv(THREADS_VARIABLE, saved, true);
	else
		unsetenv(THREADS_VARIABLE);
	return require(library);
}

const Blas *
host_blas(void)
{
	static Blas blas;

	if (!blas.dgemm)
	{
		void *library = open_without_threads();

		/* Another extension may have loaded it first. */
		FIND(library, openblas_set_num_threads)(1);
		blas.dsyrk = FIND(library, cblas_dsyrk);
		blas.dtrsm = FIND(library, cblas_dtrsm);
		blas.dspmv = FIND(library, cblas_dspmv);
		blas.dnrm2 = FIND(library, cblas_dnrm2);
		blas.thread_safe = FIND(library, openblas_get_parallel)() != 0;
		blas.dgemm = FIND(library, cblas_dgemm);
	}
	return &blas;
}
