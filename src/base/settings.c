/*
 * settings.c
 *	  The extension's configuration parameters.
 */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "base/settings.h"
#include "solve/linalg/kernels.h"
#include "solve/runtime/threads.h"

int pgfit_work_mem = 256 * 1024;
int pgfit_max_terms = 5000;
int pgfit_max_sparse_terms = 2000000;
int pgfit_progress_interval = 5000;
int pgfit_max_threads = 0;
bool pgfit_enable_scan = true;

/* Threads do not count against max_worker_processes, so their own cap has the same default. */
int pgfit_thread_limit = 8;

/* Every session may keep this much, so it is modest.  A model of 4,000 levels takes 2.4 MB. */
int pgfit_model_cache_size = 32 * 1024;

static int kernel_set = KERNELS_BEST;

static const struct config_enum_entry kernel_sets[] = {{"auto", KERNELS_BEST, false},
													   {"avx512", KERNELS_AVX512, false},
													   {"avx2", KERNELS_AVX2, false},
													   {"plain", KERNELS_PLAIN, false},
													   {NULL, 0, false}};

/* The check hook of pgfit.kernels, which refuses instructions that would crash the backend. */
static bool
check_kernel_set(int *value, void **extra pg_attribute_unused(),
				 GucSource source pg_attribute_unused())
{
	if (kernels_find(*value))
		return true;
	GUC_check_errdetail("This processor lacks those instructions.");
	return false;
}

static void
assign_kernel_set(int value, void *extra pg_attribute_unused())
{
	kernels = kernels_find(value);
}

/* Define the parameters, and reserve their prefix.  Call this once, when the library is loaded. */
void
settings_define(void)
{
	DefineCustomIntVariable(
		"pgfit.work_mem", "Sets the memory for the states of all fits in one process.",
		"Rows past this much go to temporary files.", &pgfit_work_mem, pgfit_work_mem, 64,
		MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pgfit.model_cache_size",
		"Sets the memory for decoded models that a session keeps between statements.",
		"0 keeps none.", &pgfit_model_cache_size, pgfit_model_cache_size, 0, MAX_KILOBYTES,
		PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pgfit.max_threads", "Sets the most threads that one fit may use.",
		"0 means as many as the cores and max_parallel_workers_per_gather allow.",
		&pgfit_max_threads, 0, 0, MAX_THREADS, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pgfit.thread_limit", "Caps the threads of one fit, whatever a user sets.", NULL,
		&pgfit_thread_limit, pgfit_thread_limit, 1, MAX_THREADS, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pgfit.max_terms",
							"Sets the most terms, times classes, that may need a square matrix.",
							NULL, &pgfit_max_terms, pgfit_max_terms, 1, MAX_TERMS_LIMIT, PGC_SUSET,
							0, NULL, NULL, NULL);
	DefineCustomIntVariable("pgfit.max_sparse_terms",
							"Sets the most terms, times classes, in one model.", NULL,
							&pgfit_max_sparse_terms, pgfit_max_sparse_terms, 1,
							MAX_SPARSE_TERMS_LIMIT, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pgfit.progress_interval",
							"Sets the time between progress notices of a long fit.",
							"0 turns them off.", &pgfit_progress_interval, pgfit_progress_interval,
							0, INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"pgfit.enable_scan", "Enables the planner's use of pgfit's scan nodes.", NULL,
		&pgfit_enable_scan, pgfit_enable_scan, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable("pgfit.kernels", "Sets the vector instructions used for fitting.",
							 "Anything but auto is for testing.", &kernel_set, KERNELS_BEST,
							 kernel_sets, PGC_USERSET, GUC_NOT_IN_SAMPLE, check_kernel_set,
							 assign_kernel_set, NULL);
	MarkGUCPrefixReserved("pgfit");
}
