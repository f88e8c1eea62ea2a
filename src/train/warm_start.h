/*
 * warm_start.h
 *	  The coefficients of a window's last fit, from which its next one starts.
 */
#ifndef PGFIT_WARM_START_H
#define PGFIT_WARM_START_H

#include "formula/spec.h"

/* Set "context", and initialise the rest to zeros. */
typedef struct WarmStart
{
	MemoryContext context; /* for "coef" */
	const Spec *spec;	   /* NULL if there is nothing to start from */
	int nterms;
	int nclasses;
	double *coef; /* as in Fit */
} WarmStart;

extern Fit *warm_start_run(WarmStart *start, const Spec *spec, const FitOptions *options,
						   FitData *data);

#endif
