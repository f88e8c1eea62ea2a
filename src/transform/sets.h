/*
 * sets.h
 *	  The transform that turns an array or a tsvector into the levels that it contains.
 */
#ifndef PGFIT_SETS_H
#define PGFIT_SETS_H

#include "transform/transform.h"

/* The most elements that a set can have in SQL export, which tests for each one in turn. */
#define MAX_EXPORTED_ELEMENTS 1000

extern int set_find_levels(Coder *coder, int variable, int **levels);
extern char *set_sum_sql(const PredictorSql *sql, const double *coef);

#endif
