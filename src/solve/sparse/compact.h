/*
 * compact.h
 *	  A sparse loss over a copy of the rows in memory.
 */
#ifndef PGFIT_SOLVE_COMPACT_H
#define PGFIT_SOLVE_COMPACT_H

#include "solve/sparse/loss.h"

extern SparseLoss *compact_loss(Likelihood *likelihood, const Columns *columns);

#endif
