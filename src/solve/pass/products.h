/*
 * products.h
 *	  The cross-products that a pass takes: of the design, the Hessian or the meat.
 */
#ifndef PGFIT_SOLVE_PRODUCTS_H
#define PGFIT_SOLVE_PRODUCTS_H

#include "solve/pass/share_state.h"

extern void products_begin(Share *share, int64_t nrows);
extern void products_add_span(Share *share);
extern Symmetric products_end(Share *share);

#endif
