/*
 * leverages.h
 *	  The rows' leverages, for HC3 errors and for Firth's penalty.
 */
#ifndef PGFIT_SOLVE_LEVERAGES_H
#define PGFIT_SOLVE_LEVERAGES_H

#include "solve/pass/share_state.h"

extern void leverages_inflate_residuals(Share *share);
extern void leverages_penalize(Share *share);

#endif
