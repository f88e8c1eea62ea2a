/*
 * margins.h
 *	  What a step does to each row's margins.
 */
#ifndef PGFIT_SOLVE_MARGINS_H
#define PGFIT_SOLVE_MARGINS_H

#include "solve/pass/share_state.h"

extern void margins_judge_step(Share *share);

#endif
