/*
 * cluster_meat.h
 *	  The meat of a clustered covariance, from rows in any order and in bounded memory.
 */
#ifndef PGFIT_SOLVE_CLUSTER_MEAT_H
#define PGFIT_SOLVE_CLUSTER_MEAT_H

#include "solve/pass/share_state.h"

extern void cluster_meat_begin(Share *share);
extern void cluster_meat_add_span(Share *share);
extern bool cluster_meat_end_reading(Share *share);

#endif
