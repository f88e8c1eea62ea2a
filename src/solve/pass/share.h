/*
 * share.h
 *	  One thread's share of a pass over local rows.
 */
#ifndef PGFIT_SOLVE_SHARE_H
#define PGFIT_SOLVE_SHARE_H

#include "solve/pass/share_state.h"

extern Share *share_create(const LocalPass *local);
extern void share_begin(Share *share, int64_t nrows);
extern void share_add_span(Share *share, const Span *span);
extern PassResult *share_end(Share *share);

#endif
