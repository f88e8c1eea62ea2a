/*
 * curvature.h
 *	  The stages of the passes that use the Hessian without forming it.
 */
#ifndef PGFIT_SOLVE_CURVATURE_H
#define PGFIT_SOLVE_CURVATURE_H

#include "solve/pass/share_state.h"

extern void curvature_replace_residuals(Share *share);
extern void curvature_scale_weights(Share *share);

#endif
