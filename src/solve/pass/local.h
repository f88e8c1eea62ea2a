/*
 * local.h
 *	  A source whose rows are blocks in this process.
 */
#ifndef PGFIT_SOLVE_LOCAL_H
#define PGFIT_SOLVE_LOCAL_H

#include "solve/pass/local_pass.h"

extern void local_add_absent_features(LocalRows *rows);
extern Source *local_source(const LocalRows *rows);

#endif
