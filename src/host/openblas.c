/*
 * openblas.c
 *	  Loading OpenBLAS when a fit first needs it, and seeing that it never runs out of memory.
 *
 * Each call of OpenBLAS borrows a large buffer from a pool, and maps a new one if all are in use.
 * It has no way to report that the mapping failed: depending on its version, it tries again for
 * ever or ends the process.  But it never unmaps a buffer.  So we fill the pool ourselves, each
 * time just after checking that there is room, and admit no more callers at once than the pool has
 * buffers.  No call then maps anything, however little memory is left by the time that it runs.
 *
 * A buffer counts against the commit limit even while untouched, so the pool starts with one, and
 * grows only after threads have had to wait.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/compat.h"
#include "solve/runtime/blas.h"
#include "solve/runtime/threads.h"

#ifndef BLAS_LIBRARY
#ifdef __APPLE__
#define BLAS_LIBRARY "libopenblas.0.dylib"
#else
#define BLAS_LIBRARY "libopenblas.so.0"
#endif
#endif

#define MEGABYTE ((size_t) 1024 * 1024)

/* OpenBLAS's largest BUFFER_SIZE for the processor, and a margin for the page that it may add. */
#ifdef __powerpc__
#define BUFFER_BYTES (257 * MEGABYTE)
#else
#define BUFFER_BYTES (129 * MEGABYTE)
#endif

/* A build for every x86-64 processor maps about 40 MB, with the Fortran run-time library. */
#define LIBRARY_BYTES (64 * MEGABYTE)

/* The kernels for small matrices take up to 32 kB from malloc(), and do not check the result. */
#define SCRATCH_BYTES ((size_t) 64 * 1024)

/* Look up a function in the library, with the type that its declaration gives it. */
#define FIND(library, name) ((__typeof__(name) *) require(dlsym(library, #name)))

/* The library exports its pool's functions, but cblas.h does not declare them. */
extern void *blas_memory_alloc(int caller);
extern void blas_memory_free(void *buffer);

static struct
{
	__typeof__(blas_memory_alloc) *borrow;
	__typeof__(blas_memory_free) *give_back;
	__typeof__(cblas_dgemm) *dgemm;
	__typeof__(cblas_dsyrk) *dsyrk;
	__typeof__(cblas_dtrsm) *dtrsm;
} openblas;

/*
 * Our count of the buffers in OpenBLAS's pool, which has nothing to do with the Pool that holds
 * rows.  The lock guards the counts while helper threads are at work; at other times only the main
 * thread uses them.
 */
static struct
{
	pthread_mutex_t lock;
	pthread_cond_t buffer_returned;
	int nbuffers; /* known to be mapped */
	int nborrowed;
	int ncallers; /* those that have a buffer, and those that wait for one */
	int nwanted;  /* the most callers at once since the pool last tried to grow */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .buffer_returned = PTHREAD_COND_INITIALIZER};

static NORETURN void
report_no_room(size_t size)
{
	ereport(
		ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
		errdetail("This fit uses OpenBLAS, which needs %zu kB more address space.", size / 1024),
		errhint("Lower pgfit.work_mem, or raise the server's limit on virtual memory."));
}

/*
 * Test whether "size" bytes could be mapped now, by mapping them as OpenBLAS would and unmapping.
 */
static bool
has_room(size_t size)
{
	void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (trial == MAP_FAILED)
		return false;
	munmap(trial, size);
	return true;
}

/*
 * Grow the pool towards "count" buffers, as far as there is room, by borrowing that many at once.
 * The pool lends the buffers that it has before it maps another.
 */
static void
grow_pool(int count)
{
	void *buffers[MAX_THREADS];
	int nheld = 0;

	Assert(pool.ncallers == 0 && count <= MAX_THREADS);
	while (nheld < count && (nheld < pool.nbuffers || has_room(BUFFER_BYTES)))
		buffers[nheld++] = openblas.borrow(0);
	pool.nbuffers = Max(pool.nbuffers, nheld);
	while (nheld > 0)
		openblas.give_back(buffers[--nheld]);
}

/*
 * Reserve one of the pool's buffers for a call of OpenBLAS, waiting if all are in use.  The wait
 * cannot be cancelled, but it lasts only until another thread's call returns.
 */
static void
begin_call(void)
{
	Assert(pool.nbuffers > 0);
	pthread_mutex_lock(&pool.lock);
	pool.ncallers++;
	pool.nwanted = Max(pool.nwanted, pool.ncallers);
	while (pool.nborrowed == pool.nbuffers)
		pthread_cond_wait(&pool.buffer_returned, &pool.lock);
	pool.nborrowed++;
	pthread_mutex_unlock(&pool.lock);
}

static void
end_call(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.ncallers--;
	pool.nborrowed--;
	pthread_cond_signal(&pool.buffer_returned);
	pthread_mutex_unlock(&pool.lock);
}

static void
dgemm_in_turn(CBLAS_ORDER order, CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b,
			  blasint m, blasint n, blasint k, double alpha, const double *a, blasint lda,
			  const double *b, blasint ldb, double beta, double *c, blasint ldc)
{
	begin_call();
	openblas.dgemm(order, transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
	end_call();
}

static void
dsyrk_in_turn(CBLAS_ORDER order, CBLAS_UPLO half, CBLAS_TRANSPOSE transpose, blasint n, blasint k,
			  double alpha, const double *a, blasint lda, double beta, double *c, blasint ldc)
{
	begin_call();
	openblas.dsyrk(order, half, transpose, n, k, alpha, a, lda, beta, c, ldc);
	end_call();
}

static void
dtrsm_in_turn(CBLAS_ORDER order, CBLAS_SIDE side, CBLAS_UPLO half, CBLAS_TRANSPOSE transpose,
			  CBLAS_DIAG diagonal, blasint m, blasint n, double alpha, const double *a, blasint lda,
			  double *b, blasint ldb)
{
	begin_call();
	openblas.dtrsm(order, side, half, transpose, diagonal, m, n, alpha, a, lda, b, ldb);
	end_call();
}

/* Return a result of dlopen() or dlsym(), or report their error if it is NULL. */
static void *
require(void *found)
{
	if (!found)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
				errmsg("could not load library \"%s\": %s", BLAS_LIBRARY, dlerror()),
				errhint("Install OpenBLAS on the server."));
	return found;
}

/*
 * Load the library with its own threads turned off, and leave the environment as it was.
 *
 * By default OpenBLAS starts a thread and maps a buffer for each core as it loads, and those
 * threads would receive the server's signals.  Only the environment can prevent that.  The pthreads
 * build obeys OPENBLAS_NUM_THREADS, and the OpenMP build OMP_NUM_THREADS.
 */
static void *
open_without_threads(void)
{
	static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"};
	char *saved[lengthof(variables)];
	bool all_set = true;
	void *library;

	for (size_t i = 0; i < lengthof(variables); i++)
	{
		const char *setting = getenv(variables[i]);

		saved[i] = setting ? pstrdup(setting) : NULL;
	}
	for (size_t i = 0; i < lengthof(variables); i++)
		all_set &= setenv(variables[i], "1", true) == 0;
	library = all_set ? dlopen(BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL) : NULL;
	for (size_t i = 0; i < lengthof(variables); i++)
	{
		if (saved[i])
			setenv(variables[i], saved[i], true);
		else
			unsetenv(variables[i]);
	}
	if (!all_set)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return require(library);
}

/*
 * Load OpenBLAS and fill in its functions.  blas->dgemm is set last, so if an error interrupts
 * this, host_blas() finds it still NULL and tries again.
 */
static void
load(Blas *blas)
{
	void *library;

	/* Some builds map a buffer of their own while they are being loaded. */
	if (!has_room(LIBRARY_BYTES + BUFFER_BYTES))
		report_no_room(LIBRARY_BYTES + BUFFER_BYTES);
	library = open_without_threads();

	/* If another extension loaded the library first, our environment variables had no effect. */
	FIND(library, openblas_set_num_threads)(1);
	openblas.borrow = FIND(library, blas_memory_alloc);
	openblas.give_back = FIND(library, blas_memory_free);
	openblas.dgemm = FIND(library, cblas_dgemm);
	openblas.dsyrk = FIND(library, cblas_dsyrk);
	openblas.dtrsm = FIND(library, cblas_dtrsm);
	blas->dspmv = FIND(library, cblas_dspmv);
	blas->dnrm2 = FIND(library, cblas_dnrm2);
	blas->thread_safe = FIND(library, openblas_get_parallel)() != 0;
	blas->dtrsm = dtrsm_in_turn;
	blas->dsyrk = dsyrk_in_turn;
	blas->dgemm = dgemm_in_turn;
}

/*
 * Return OpenBLAS's functions, loading the library on first use.  This raises an error if it cannot
 * be loaded or would have no room to work; blas.h says how long that check holds.  Call it only
 * while no helper thread is at work.
 */
const Blas *
host_blas(void)
{
	static Blas blas;
	void *volatile scratch; /* volatile, or the compiler would remove the malloc() and free() */

	if (!blas.dgemm)
		load(&blas);

	/* Threads can take turns with one buffer, so only the lack of the first is an error. */
	if (pool.nbuffers < Max(pool.nwanted, 1))
		grow_pool(Max(pool.nwanted, 1));
	pool.nwanted = 0;
	if (pool.nbuffers == 0)
		report_no_room(BUFFER_BYTES);

	scratch = malloc(SCRATCH_BYTES);
	if (!scratch)
		report_no_room(SCRATCH_BYTES);
	free(scratch);
	return &blas;
}
