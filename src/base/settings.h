/*
 * settings.h
 *	  The extension's configuration parameters.
 */
#ifndef PGFIT_SETTINGS_H
#define PGFIT_SETTINGS_H

/* The most that pgfit.max_terms can be.  A square matrix of this order takes 3.2 GB. */
#define MAX_TERMS_LIMIT 20000

/* The most that pgfit.max_sparse_terms can be.  The levels of more might not fit in one jsonb. */
#define MAX_SPARSE_TERMS_LIMIT 4000000

extern int pgfit_work_mem;		   /* in kB */
extern int pgfit_model_cache_size; /* in kB */
extern int pgfit_max_terms;
extern int pgfit_max_sparse_terms;
extern int pgfit_progress_interval; /* in ms */
extern int pgfit_max_threads;		/* 0 leaves it to the other limits */
extern int pgfit_thread_limit;
extern bool pgfit_enable_scan;

extern void settings_define(void);

#endif
