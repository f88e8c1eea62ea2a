/*
 * worker.h
 *	  One thread's part of a pass over local rows.
 */
#ifndef PGFIT_SOLVE_WORKER_H
#define PGFIT_SOLVE_WORKER_H

#include "solve/gram.h"
#include "solve/local.h"

/* A pass, translated from terms to features.  All workers read it. */
typedef struct LocalPass
{
	const LocalRows *rows;
	Pass pass;
	int span_rows;
	double *center; /* by feature */
	double *coef;	/* by score and feature */
	double *step;
	int ncentered;
	int *centered; /* the features whose centre is not zero */
	GramPlan plan;
} LocalPass;

typedef struct Worker Worker;

extern Worker *worker_create(const LocalPass *local);
extern void worker_begin(Worker *worker, int64_t nrows);
extern void worker_run(Worker *worker, const Span *span);
extern void worker_end(Worker *worker, PassResult *result);

#endif
