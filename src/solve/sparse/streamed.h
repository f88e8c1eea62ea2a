/*
 * streamed.h
 *	  A sparse loss that makes a pass for everything.
 */
#ifndef PGFIT_SOLVE_STREAMED_H
#define PGFIT_SOLVE_STREAMED_H

#include "solve/sparse/loss.h"

extern SparseLoss *streamed_loss(Likelihood *likelihood, const Columns *columns);

#endif
