/*
 * border.h
 *	  The part of a pass that concerns levels which have no terms.
 */
#ifndef PGFIT_SOLVE_BORDER_H
#define PGFIT_SOLVE_BORDER_H

#include "solve/pass/share_state.h"

extern void border_begin(Share *share, bool is_first);
extern void border_drop_rows(Share *share);
extern int border_project_rows(Share *share, int first, const double *multipliers);
extern void border_add_span(Share *share, const double *multipliers);
extern void border_end(Share *share);

#endif
